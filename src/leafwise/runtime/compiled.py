"""How hot loops are compiled and cached."""

import hashlib
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numba
import platformdirs
from llvmlite import binding as llvm
from numba.core import event
from numba.core.codegen import get_host_cpu_features

_KERNEL_FILES = (
    "counting/*.py",
    "scoring/*.py",
    "search/*.py",
    "regression/*.py",
    "certainty/gibbs.py",
)
_QUIET_SECONDS = 3600
_ANNOUNCEMENT = "leafwise: compiling inner loops for this computer (up to a minute; they are kept)."


def kernel_sources() -> list[Path]:
    """Every file that holds a kernel, or a constant or a type that one is compiled with."""
    package = Path(__file__).parents[1]
    return sorted(path for pattern in _KERNEL_FILES for path in package.glob(pattern))


def _cache_folder() -> Path:
    """One folder for each version of the kernels, and for each kind of processor.

    numba does not notice an edit to a callee's file, and a cluster's nodes may share a home.
    """
    sources = b"".join(path.read_bytes() for path in kernel_sources())
    processor = f"{llvm.get_host_cpu_name()} {get_host_cpu_features()} {numba.__version__}"
    digest = hashlib.sha256(sources + processor.encode()).hexdigest()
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
    compiled: Any = numba.njit(function, **_OPTIONS)
    shared, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_CACHE)  # type: ignore[attr-defined]
    try:
        compiled.enable_caching()
        compiled._cache.save_overload = partial(_save_in_turn, compiled._cache.save_overload)
    except RuntimeError:
        pass  # nowhere is writable, so each process compiles for itself
    finally:
        numba.config.CACHE_DIR = shared  # type: ignore[attr-defined]
    return compiled


def _save_in_turn(save: Callable[..., None], *entry: Any) -> None:
    """Two processes that extend numba's index at once could give two signatures one file."""
    from filelock import FileLock

    with suppress(OSError), FileLock(_CACHE / "lock"):
        save(*entry)


def subroutine(function: Callable[..., Any]) -> Any:
    """For what only kernels call. With no entry from Python it compiles sooner."""
    options: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True}
    return numba.njit(function, **options)


def in_place(function: Callable[..., Any]) -> Any:
    """A subroutine that allocates nothing, and so need not count references to its arrays.

    In a hot loop that counting would take longer than the work. Its sums may be reordered, which
    lets them vectorise.
    """
    options: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True, "_nrt": False}
    options["fastmath"] = {"reassoc", *_OPTIONS["fastmath"]}
    return numba.njit(function, **options)


def inlined(function: Callable[..., Any]) -> Any:
    """A step of a hot loop that is too small to be worth a call."""
    options: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True, "inline": "always"}
    return numba.njit(function, **options)


class _Announcer(event.Listener):
    """Says why the first run is slow: once, however many processes take part in it."""

    is_done = False

    def on_start(self, event: Any) -> None:
        if self.is_done or not event.data["dispatcher"].__module__.startswith("leafwise"):
            return
        self.is_done, mark = True, _CACHE / "announced"
        with suppress(OSError):
            if mark.exists() and time.time() - mark.stat().st_mtime > _QUIET_SECONDS:
                mark.unlink()
        try:
            mark.touch(exist_ok=False)
        except FileExistsError:
            return
        except OSError:
            pass
        print(_ANNOUNCEMENT, file=sys.stderr)

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
