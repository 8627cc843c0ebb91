"""A G-test of conditional independence that keeps its level on sparse tables."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc

from leafwise.compiled import kernel
from leafwise.counting.counts import combine, configurations, scatter
from leafwise.table.table import Table


def g_test(table: Table, x: int, y: int, given: Sequence[int]) -> float:
    """The p-value, on the rows where all these variables are observed.

    The degrees of freedom are G's mean over all tables with these margins. That is the textbook
    figure on a full table, and far from it on a sparse one.
    """
    variables = [x, y, *given]
    codes, weights = table.codes[variables], table.counts.astype(np.int32)
    if table.has_missing:
        rows = np.flatnonzero(table.observed(variables))
        codes, weights = codes.take(rows, axis=1), weights[rows]
    statistic, mean = _statistic(codes, table.levels[variables], weights)
    return float(chdtrc(max(mean, 1.0), max(statistic, 0.0)))


@kernel
def _statistic(codes: np.ndarray, levels: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    cells, strata = configurations(codes, levels, np.arange(2, len(codes)))
    for variable in range(2):
        combine(cells, levels[variable], codes[variable], np.int64(1), cells)
    flat = np.empty(strata * levels[0] * levels[1], np.int32)
    scatter(cells, weights, flat)
    statistic = mean = 0.0
    across, down = np.empty(levels[0], np.int64), np.empty(levels[1], np.int64)
    for counts in flat.reshape(strata, levels[0], levels[1]):
        across[:], down[:], total = 0, 0, 0
        for a in range(levels[0]):
            for b in range(levels[1]):
                across[a] += counts[a, b]
                down[b] += counts[a, b]
                total += counts[a, b]
        for a in range(levels[0]):
            for b in range(levels[1]):
                if counts[a, b]:
                    ratio = counts[a, b] * total / (across[a] * down[b])
                    statistic += 2 * counts[a, b] * math.log(ratio)
                if across[a] and down[b]:
                    mean += 2 * _mean_term(across[a], down[b], total)
    return statistic, mean


@kernel
def _mean_term(across: int, down: int, total: int) -> float:
    """The mean of n log(n / expected) for a hypergeometric cell count n."""
    expected = across * down / total
    variance = expected * (1 - across / total) * (total - down) / max(total - 1, 1)
    if expected > 10:
        skew = (1 - 2 * across / total) * (1 - 2 * down / total)
        return (
            variance / (2 * expected) * (1 - skew / (3 * expected) + variance / (2 * expected**2))
        )
    count = max(across + down - total, 0)
    chance, norm, mean = 1.0, 0.0, 0.0  # chances are relative to the smallest count's
    while chance > 1e-7 * norm:
        norm += chance
        mean += chance * count * math.log(max(count, 1) / expected)
        chance *= (across - count) * (down - count)
        count += 1
        chance /= count * (total - across - down + count)
    return mean / norm
