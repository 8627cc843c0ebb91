"""Where torch runs."""

import os
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch

from leafwise.errors import InputError

_WARM_UP_CALLS = 3  # so that the libraries have made their workspaces before a capture
_LOCK = threading.Lock()
_THREADS_BEFORE: list[int] = []


def resolve_device(name: str, gains_from_gpu: bool = False) -> torch.device:
    """`cuda` is the first visible GPU, which on a cluster is the one that the job was given."""
    if name == "cpu" or (name == "auto" and not gains_from_gpu):
        return torch.device("cpu")
    if torch.cuda.is_available():
        return torch.device("cuda")
    build = f"torch {torch.__version__}, with CUDA {torch.version.cuda or 'left out'}"
    if name == "cuda":
        raise InputError(
            f"The device `cuda` was asked for, but torch sees no GPU here ({build}). "
            "Use the device `cpu` or `auto`."
        )
    if os.environ.get("SLURM_JOB_GPUS") or os.environ.get("SLURM_STEP_GPUS"):
        warnings.warn(
            f"This job holds a GPU that torch cannot use ({build}), so it trains on the CPU. "
            "Install a build that suits the driver, or set `cluster: {gpus: 0}`.",
            stacklevel=2,
        )
    return torch.device("cpu")


def captured(step: Callable[..., None], *inputs: torch.Tensor) -> Callable[..., None]:
    """`step` as one CUDA graph: launching its small kernels one by one would take most of the time.

    Later calls copy their arguments into `inputs`. Whatever `step` allocates, such as gradients,
    is overwritten by each call.
    """
    aside = torch.cuda.Stream()
    aside.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(aside):
        for _ in range(_WARM_UP_CALLS):
            step(*inputs)
    torch.cuda.current_stream().wait_stream(aside)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step(*inputs)

    def replay(*arguments: torch.Tensor) -> None:
        for fixed, argument in zip(inputs, arguments, strict=True):
            fixed.copy_(argument)
        graph.replay()

    return replay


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
