"""Work shared between cores, with results in a fixed order."""

import multiprocessing
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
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
    if processes == 1 or not may_fork or sys.platform != "linux":
        with ThreadPoolExecutor(processes) as threads:
            yield from threads.map(function, items)
        return
    context = multiprocessing.get_context("fork")
    with context.Pool(processes, _FORKED.append, (function,)) as pool:
        yield from pool.imap(_call_forked, items)


def _call_forked(item: Any) -> Any:
    return _FORKED[0](item)
