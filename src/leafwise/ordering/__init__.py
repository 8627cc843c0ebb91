"""The orders. Each module defines one `ORDER`, and imports slow libraries only when it runs."""

import importlib

from leafwise.ordering.interface import Order

ORDERS = ("score", "random", "true")


def order_named(name: str) -> Order:
    return importlib.import_module(f"leafwise.ordering.{name}").ORDER
