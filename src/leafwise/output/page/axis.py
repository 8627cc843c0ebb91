"""A numeric axis with round ticks."""

import math
from typing import NamedTuple

_MOST_INTERVALS = 4


class Axis(NamedTuple):
    ticks: list[float]  # the first and the last are its ends

    @classmethod
    def covering(cls, low: float, high: float) -> "Axis":
        high = high if high > low else low + 1
        least = (high - low) / _MOST_INTERVALS
        power = 10.0 ** math.floor(math.log10(least))
        step = next(power * own for own in (1, 2, 5, 10) if power * own >= least)
        return cls([step * k for k in range(math.floor(low / step), math.ceil(high / step) + 1)])

    def share(self, value: float) -> float:
        """From 0 at its low end to 1 at its high end."""
        return (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
