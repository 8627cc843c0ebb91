"""A G-test of conditional independence that keeps its level on sparse tables."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, xlogy

from leafwise.counting.counts import combine, configurations, scatter
from leafwise.runtime.compiled import kernel, subroutine
from leafwise.table.table import MISSING, Table

_N_LOG_N = xlogy(np.arange(100), np.arange(100))  # a count that expects 10 or less stays far below


def g_tests(table: Table, tests: ArrayLike) -> np.ndarray:
    """The p-value of each test [x, y, *given], on the rows where its variables are observed."""
    statistics, means = g_statistics(table, tests)
    return chdtrc(np.maximum(means, 1.0), np.maximum(statistics, 0.0))


def g_statistics(table: Table, tests: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """G and its degrees of freedom, which are its mean over all tables with these margins.

    That is the textbook figure on a full table, and far from it on a sparse one.
    """
    counts, tests = table.counts.astype(np.int32), np.array(tests, np.int64, order="C", ndmin=2)
    return _statistics(table.codes, table.levels, counts, tests, table.has_missing)


@kernel
def _statistics(
    codes: np.ndarray, levels: np.ndarray, counts: np.ndarray, tests: np.ndarray, blanks: bool
) -> tuple[np.ndarray, np.ndarray]:
    statistics, means = np.empty(len(tests)), np.empty(len(tests))
    for place, test in enumerate(tests):
        usable, weights = _observed(codes, counts, test) if blanks else (codes, counts)
        strata, size = configurations(usable, levels, test[2:])
        x, y, cells = test[0], test[1], np.empty(len(weights), np.uint32)
        room = np.zeros((levels[x], levels[y]), np.int32)
        if size * room.size <= 8 * len(weights):
            combine(strata, levels[x], usable[x], np.int64(1), cells)
            combine(cells, levels[y], usable[y], np.int64(1), cells)
            found = _all_at_once(cells, weights, size, room)
        else:
            found = _one_at_a_time(strata, size, usable[x], usable[y], weights, room)
        statistics[place], means[place] = found
    return statistics, means


@subroutine
def _observed(
    codes: np.ndarray, counts: np.ndarray, variables: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """These variables' codes, with each blank made a level 0 in a row that weighs nothing."""
    usable, weights = np.empty_like(codes), counts.copy()
    for variable in variables:
        column, out = codes[variable], usable[variable]
        for row in range(len(weights)):
            seen = column[row] != MISSING
            out[row] = column[row] * seen
            weights[row] *= seen
    return usable, weights


@subroutine
def _all_at_once(
    cells: np.ndarray, weights: np.ndarray, strata: int, room: np.ndarray
) -> tuple[float, float]:
    flat = np.empty(strata * room.size, np.int32)
    scatter(cells, weights, flat)
    statistic = mean = 0.0
    across, down = np.empty(room.shape[0], np.int64), np.empty(room.shape[1], np.int64)
    for counts in flat.reshape(strata, len(across), len(down)):
        across[:], down[:] = 0, 0
        for a in range(len(across)):
            for b in range(len(down)):
                across[a] += counts[a, b]
                down[b] += counts[a, b]
        own = _stratum(counts, across, down)
        statistic, mean = statistic + own[0], mean + own[1]
    return statistic, mean


@subroutine
def _one_at_a_time(
    strata: np.ndarray,
    size: int,
    x: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    counts: np.ndarray,
) -> tuple[float, float]:
    """For a table with far more cells than rows. Each stratum's rows form a linked list."""
    first, following = np.zeros(size, np.int64), np.empty(len(strata) + 1, np.int64)
    for row in range(len(strata)):
        following[row + 1], first[strata[row]] = first[strata[row]], row + 1
    statistic = mean = 0.0
    across, down = np.zeros(counts.shape[0], np.int64), np.zeros(counts.shape[1], np.int64)
    for start in first:
        if start and following[start]:  # a single row says nothing
            for sign in (1, -1):  # the second pass leaves the counts empty again
                link = start
                while link:
                    a, b, weight = x[link - 1], y[link - 1], sign * weights[link - 1]
                    counts[a, b] += weight
                    across[a] += weight
                    down[b] += weight
                    link = following[link]
                if sign == 1:
                    own = _stratum(counts, across, down)
                    statistic, mean = statistic + own[0], mean + own[1]
    return statistic, mean


@subroutine
def _stratum(counts: np.ndarray, across: np.ndarray, down: np.ndarray) -> tuple[float, float]:
    """G, and its mean given the margins."""
    total = np.int64(0)
    for count in across:
        total += count
    statistic = mean = 0.0
    for a in range(len(across)):
        for b in range(len(down) if across[a] else 0):
            if counts[a, b]:
                ratio = counts[a, b] * total / (across[a] * down[b])
                statistic += 2 * counts[a, b] * math.log(ratio)
            if down[b]:
                mean += 2 * _mean_term(across[a], down[b], total)
    return statistic, mean


@subroutine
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
        mean += chance * _N_LOG_N[count]
        ahead = (across - count) * (down - count)
        count += 1
        chance *= ahead / (count * (total - across - down + count))
    return mean / norm - expected * math.log(expected)
