"""The learners. Each module defines one `LEARNER`, and imports slow libraries only when it runs."""

import importlib

from leafwise.learners.interface import Learner

LEARNERS = ("search", "pc", "gam", "binotears", "ocd")


def learner_named(name: str) -> Learner:
    return importlib.import_module(f"leafwise.learners.{name}").LEARNER
