"""Shared by the rules that ask whether an honest table could show a pattern by chance."""

import numpy as np

_SCREENED_ROWS = 2000


def screened_rows(rows: int, most: int = _SCREENED_ROWS) -> np.ndarray:
    """Scattered rows, since a sorted file would hide most differences."""
    return np.random.default_rng(0).choice(rows, min(rows, most), replace=False)
