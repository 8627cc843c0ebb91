"""Work shared between threads, with results in a fixed order."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Answer = TypeVar("Answer")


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
