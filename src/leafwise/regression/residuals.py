"""Score tests: which interaction would explain a regression's residuals?"""

import math

import numpy as np

from leafwise.counting.counts import combine
from leafwise.counting.instructions import INT32_LANES, add_vector
from leafwise.runtime.compiled import kernel, subroutine


def pack_residuals(residuals: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """int32 [row, lane]: each level's residual, padding to whole vectors, and the count last."""
    packed = np.zeros((len(counts), (len(residuals) // INT32_LANES + 1) * INT32_LANES), np.int32)
    packed[:, : len(residuals)], packed[:, -1] = residuals.T, counts
    return packed


@kernel
def residual_evidence(
    base: np.ndarray,
    fitted: float,
    columns: np.ndarray,
    levels: np.ndarray,
    extras: np.ndarray,
    residuals: np.ndarray,
    unit: float,
    mean_probability: np.ndarray,
) -> np.ndarray:
    """An approximate log Bayes factor for crossing the base's configurations with each extra.

    `residuals` are packed, in fixed point; `mean_probability` is [level, base configuration].
    `fitted` is the share of the base's degrees of freedom that the regression has already spent.
    """
    evidence, cells = np.zeros(len(extras)), np.empty(len(base), np.uint32)
    child_levels, size = mean_probability.shape
    for place in range(len(extras)):
        extra = extras[place]
        combine(base, levels[extra], columns[extra], np.int64(1), cells)
        sums = _sums_by_cell(cells, size * levels[extra], residuals)
        chi_square = freedom = 0.0
        for cell in range(len(sums)):
            total, configuration = sums[cell, -1], cell // levels[extra]
            for level in range(child_levels if total else 0):
                p = mean_probability[level, configuration]
                damped = total * p + 0.5  # keeps one surprising row from deciding
                chi_square += (sums[cell, level] * unit) ** 2 / damped
                freedom += total * p * (1 - p) / damped
        freedom = max(freedom * (1 - fitted / levels[extra]), 1.0)
        share = max(chi_square / freedom - 1, 0.0)
        evidence[place] = freedom / 2 * (share - math.log1p(share))
    return evidence


@subroutine
def _sums_by_cell(cells: np.ndarray, size: int, values: np.ndarray) -> np.ndarray:
    lanes = values.shape[1]
    sums = np.zeros((size, lanes), np.int32)
    for lane in range(0, lanes, INT32_LANES):
        for row in range(len(cells)):
            add_vector(sums, cells[row] * lanes + lane, values, row * lanes + lane)
    return sums
