"""Where torch runs."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from leafwise.errors import InputError

_LOCK = threading.Lock()
_THREADS_BEFORE: list[int] = []


def resolve_device(name: str) -> torch.device:
    """`cuda` is the first visible GPU, which on a cluster is the one that the job was given."""
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError(
            "The device `cuda` was asked for, but torch sees no GPU here "
            f"(torch {torch.__version__}). Use the device `cpu` or `auto`."
        )
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """Sums then round alike whatever the core count; the parallelism is across variables."""
    with _LOCK:
        _THREADS_BEFORE.append(torch.get_num_threads())
        torch.set_num_threads(1)
    try:
        yield
    finally:
        with _LOCK:
            before = _THREADS_BEFORE.pop()
            if not _THREADS_BEFORE:
                torch.set_num_threads(before)
