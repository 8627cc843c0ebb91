"""Causal discovery from categorical data."""

import importlib
from typing import TYPE_CHECKING, Any

from leafwise.errors import InputError

if TYPE_CHECKING:
    from leafwise.api import discover, load
    from leafwise.output.result import Result

__version__ = "0.4.0"
__all__ = ["InputError", "Result", "discover", "load"]


def __getattr__(name: str) -> Any:
    """pandas and numba load on first use, so that the scheduler and `--help` start quickly."""
    if name not in __all__:
        raise AttributeError(f"module 'leafwise' has no attribute {name!r}")
    return getattr(importlib.import_module("leafwise.api"), name)
