"""A time limit that several steps share."""

import math
import time
from collections.abc import Callable, Sequence
from typing import TypeVar

from leafwise.runtime.threads import thread_map

Item = TypeVar("Item")
Answer = TypeVar("Answer")


class Deadline:
    def __init__(self, seconds: float | None = None) -> None:
        self._end = time.monotonic() + (math.inf if seconds is None else seconds)
        self._parts: list[Deadline] = []
        self._noticed = False

    def part(self, share: float) -> "Deadline":
        """An earlier deadline, which leaves the rest of the time to later steps."""
        self._parts.append(Deadline(share * (self._end - time.monotonic())))
        return self._parts[-1]

    def passed(self) -> bool:
        """Whoever asks, and hears yes, is taken to have left work undone."""
        self._noticed = self._noticed or time.monotonic() > self._end
        return self._noticed

    @property
    def cut_short(self) -> bool:
        return self._noticed or any(part.cut_short for part in self._parts)

    def map(
        self, function: Callable[[Item], Answer], items: Sequence[Item], threads: int
    ) -> list[Answer | None]:
        """None for each item that there was no time to start."""
        return thread_map(lambda item: None if self.passed() else function(item), items, threads)
