"""Shared by the searches for columns that repeat, exclude or explain each other."""

from collections.abc import Callable

import numpy as np

from leafwise.reading.column import Draft

BY_CHANCE = 5  # an agreement that rests on fewer rows than this may be a coincidence
_SCREENED_ROWS = 2000

# Told of each column that is absorbed, and of the variable that absorbs it
Absorb = Callable[[Draft, Draft], None]


def chance_coincidences(totals: np.ndarray, rows: int) -> float:
    """How often two marks would share a row, if marks with these totals were independent."""
    return float(totals.sum() ** 2 - (totals**2).sum()) / 2 / rows


def screened_rows(rows: int) -> np.ndarray:
    """Scattered rows, since a sorted file would hide most differences."""
    return np.random.default_rng(0).choice(rows, min(rows, _SCREENED_ROWS), replace=False)
