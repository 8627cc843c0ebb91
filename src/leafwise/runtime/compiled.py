"""How hot loops are compiled and cached."""

import hashlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core import event

_KERNEL_FILES = (
    "counting/*.py",
    "scoring/*.py",
    "search/*.py",
    "regression/*.py",
    "certainty/gibbs.py",
)


def kernel_sources() -> list[Path]:
    """Every file that holds a kernel, or a constant or a type that one is compiled with."""
    package = Path(__file__).parents[1]
    return sorted(path for pattern in _KERNEL_FILES for path in package.glob(pattern))


def _cache_folder() -> Path:
    """One folder per version of the kernels: numba does not notice an edit to a callee's file."""
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in kernel_sources())).hexdigest()
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("leafwise")
    return Path(root) / digest[:16]


_CACHE = _cache_folder()
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract", "arcp"},
    "no_cfunc_wrapper": True,
}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile without the GIL, so that plain threads run kernels side by side."""
    compiled = numba.njit(function, **_OPTIONS)
    shared, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_CACHE)  # type: ignore[attr-defined]
    try:
        compiled.enable_caching()
    except RuntimeError:
        pass  # nowhere is writable, so each process compiles for itself
    finally:
        numba.config.CACHE_DIR = shared  # type: ignore[attr-defined]
    return compiled


def subroutine(function: Callable[..., Any]) -> Any:
    """For what only kernels call. With no entry from Python it compiles sooner."""
    options: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True}
    return numba.njit(function, **options)


def inlined(function: Callable[..., Any]) -> Any:
    """A step of a hot loop, where a call would spend its time on counting references to arrays."""
    options: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True, "inline": "always"}
    return numba.njit(function, **options)


def summing(function: Callable[..., Any]) -> Any:
    """A subroutine whose sums may be reordered, which lets them vectorise."""
    options: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True}
    options["fastmath"] = {"reassoc", *_OPTIONS["fastmath"]}
    return numba.njit(function, **options)


class _Announcer(event.Listener):
    announced = False

    def on_start(self, event: Any) -> None:
        if not self.announced and event.data["dispatcher"].__module__.startswith("leafwise"):
            self.announced = True
            print("leafwise: compiling its inner loops, once (about 40 s).", file=sys.stderr)

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
