"""Score tests: which interaction would explain a regression's residuals?"""

import math

import numpy as np

from leafwise.compiled import kernel
from leafwise.counting.counts import combine, scatter


@kernel
def residual_evidence(
    base: np.ndarray,
    size: int,
    fitted: float,
    columns: np.ndarray,
    levels: np.ndarray,
    extras: np.ndarray,
    counts: np.ndarray,
    residuals: np.ndarray,
    unit: float,
    mean_probability: np.ndarray,
) -> np.ndarray:
    """An approximate log Bayes factor for crossing the base's configurations with each extra.

    `residuals` [level, row] are in fixed point; `mean_probability` is [level, base configuration].
    `fitted` is the share of the base's degrees of freedom that the regression has already spent.
    """
    evidence, cells = np.zeros(len(extras)), np.empty(len(base), np.uint32)
    for place in range(len(extras)):
        extra = extras[place]
        combine(base, levels[extra], columns[extra], np.int64(1), cells)
        totals = np.empty(size * levels[extra], np.int32)
        sums = np.empty(len(totals), np.int32)
        scatter(cells, counts, totals)
        chi_square = freedom = 0.0
        for level in range(len(residuals)):
            scatter(cells, residuals[level], sums)
            for cell in range(len(totals)):
                p = mean_probability[level, cell // levels[extra]]
                damped = totals[cell] * p + 0.5  # keeps one surprising row from deciding
                chi_square += (sums[cell] * unit) ** 2 / damped
                freedom += totals[cell] * p * (1 - p) / damped
        freedom = max(freedom * (1 - fitted / levels[extra]), 1.0)
        share = max(chi_square / freedom - 1, 0.0)
        evidence[place] = freedom / 2 * (share - math.log1p(share))
    return evidence
