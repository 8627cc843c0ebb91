"""Work shared between cores, with results in a fixed order."""

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

Item = TypeVar("Item")
Answer = TypeVar("Answer")
_FORKED: list[Callable[[Any], Any]] = []  # in a forked process: the function that it runs


def available_threads() -> int:
    """The cores that this process may use, which on a cluster is fewer than the node has."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, int(os.environ.get("SLURM_CPUS_PER_TASK", 1 << 20)))


def thread_map(
    function: Callable[[Item], Answer], items: Sequence[Item], threads: int
) -> list[Answer]:
    if threads == 1 or len(items) < 2:
        return [function(item) for item in items]
    answers: dict[int, Answer] = {}
    waiting = list(enumerate(items))[::-1]

    # One long task per thread: a future per item would cost as much as a small item.
    def work() -> None:
        while True:
            try:
                place, item = waiting.pop()
            except IndexError:
                return
            answers[place] = function(item)

    with ThreadPoolExecutor(threads - 1) as pool:
        others = [pool.submit(work) for _ in range(threads - 1)]
        try:
            work()
        finally:
            waiting.clear()
    for other in others:
        other.result()
    return [answers[place] for place in range(len(items))]


def process_map(
    function: Callable[[Item], Answer], items: Sequence[Item], processes: int, may_fork: bool
) -> Iterator[Answer]:
    """For work that holds the GIL much of the time.

    A fork needs no `__main__` guard and inherits the loaded kernels. Where forking is unsafe,
    threads do the work.
    """
    if processes == 1:
        yield from map(function, items)
        return
    pool: Executor = ThreadPoolExecutor(processes)
    if may_fork and _can_fork():
        context = multiprocessing.get_context("fork")
        pool, function = ProcessPoolExecutor(processes, context, _adopt, (function,)), _call_forked
    try:
        yield from pool.map(function, items)
    except BrokenProcessPool:
        raise ChildProcessError(
            "A worker process was killed; out of memory, perhaps. Try fewer threads."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _can_fork() -> bool:
    """A pool's worker may have no children, and CUDA does not survive a fork."""
    torch = sys.modules.get("torch")
    has_cuda = torch is not None and torch.cuda.is_initialized()
    return sys.platform == "linux" and not (multiprocessing.current_process().daemon or has_cuda)


def _adopt(function: Callable[[Any], Any]) -> None:
    def follow_the_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    _FORKED[:] = [function]
    threading.Thread(target=follow_the_parent, daemon=True).start()


def _call_forked(item: Any) -> Any:
    return _FORKED[0](item)
