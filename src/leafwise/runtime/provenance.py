"""What a result was made from."""

import hashlib
import json
import platform
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from leafwise.errors import InputError

_LIBRARIES = ("numpy", "pandas", "numba", "scipy", "torch", "pgmpy")
_installed_version = cache(version)


def file_digest(path: str | Path) -> str:
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def fingerprint(*parts: Any) -> str:
    """A short name for these settings, which changes when any of them does."""
    text = json.dumps(parts, default=lambda settings: settings.model_dump(mode="json"))
    return hashlib.sha256(text.encode()).hexdigest()[:10]


def versions() -> dict[str, str]:
    from leafwise import __version__

    libraries = {name: _installed_version(name) for name in _LIBRARIES}
    return {"python": platform.python_version(), "leafwise": __version__, **libraries}
