"""A stand-in for the additive score that needs only pairs' counts: least squares on dummies."""

import math

import numpy as np

from leafwise.counting.sample import Child
from leafwise.runtime.compiled import subroutine
from leafwise.table.table import Table

_MOST_DUMMIES = 10_000
_MOST_OF_ONE = 12
_CELLS_AT_ONCE = 4_000_000
_RIDGE = 1e-3


def dummy_correlations(table: Table) -> tuple[np.ndarray, np.ndarray]:
    """float32 [dummy, dummy], and each variable's first dummy. A last, constant one has none.

    A variable's commonest levels get a dummy each, and at least one level is left over.
    """
    most, dummies, shares = min(_MOST_DUMMIES // table.variables, _MOST_OF_ONE), [], []
    for column in table.codes:
        totals = np.bincount(column, table.mass)
        levels = np.argsort(-totals, kind="stable")[: min(np.count_nonzero(totals) - 1, most)]
        dummies.append(levels.astype(np.uint8)[:, None])
        shares.append(totals[levels] / totals.sum())
    share = np.concatenate(shares).astype(np.float32)[:, None]
    correlations = np.zeros((len(share), len(share)), np.float32)
    scale = np.sqrt(table.mass / table.mass.sum(), dtype=np.float32)
    stride = max(_CELLS_AT_ONCE // max(len(share), 1), 2000)
    for start in range(0, len(scale), stride):
        columns = zip(table.codes[:, start : start + stride], dummies, strict=True)
        centred = np.vstack([column == levels for column, levels in columns]) - share
        centred *= scale[start : start + stride]
        correlations += centred @ centred.T
    deviations = np.sqrt(correlations.diagonal()) + 1e-12
    correlations /= deviations
    correlations /= deviations[:, None]
    return correlations, np.cumsum([0, *map(len, dummies), 0])


@subroutine
def linear_scores(
    correlations: np.ndarray,
    first_dummy: np.ndarray,
    child: Child,
    base: np.ndarray,
    extras: np.ndarray,
) -> np.ndarray:
    """The gain of base + extra over no parents, for each extra, less a price per coefficient."""
    size = 2 * _MOST_OF_ONE
    for parent in base:
        size += first_dummy[parent + 1] - first_dummy[parent]
    factor, members = np.empty((size, size)), np.empty(size, np.int64)
    shared = np.int64(0)
    alone = _append(correlations, first_dummy, child.variable, factor, members, shared)[1]
    for parent in base:
        shared = _append(correlations, first_dummy, parent, factor, members, shared)[0]
    scores = np.empty(len(extras))
    for place, extra in enumerate(extras):
        inputs = _append(correlations, first_dummy, extra, factor, members, shared)[0]
        end, left = _append(correlations, first_dummy, child.variable, factor, members, inputs)
        price = inputs * (end - inputs) * 0.2 * math.log(child.individuals + 1)
        scores[place] = child.individuals / 2 * math.log(alone / left) - price
    return scores


@subroutine
def _append(
    correlations: np.ndarray,
    first_dummy: np.ndarray,
    variable: int,
    factor: np.ndarray,
    members: np.ndarray,
    size: int,
) -> tuple[int, float]:
    """Grow a Cholesky factor by a variable's dummies. Returns its size, and their determinant."""
    determinant = 1.0
    for dummy in range(first_dummy[variable], first_dummy[variable + 1]):
        members[size], left = dummy, 1 + _RIDGE
        for column in range(size):
            value = np.float64(correlations[members[column], dummy])
            for earlier in range(column):
                value -= factor[size, earlier] * factor[column, earlier]
            factor[size, column] = value * factor[column, column]
            left -= factor[size, column] ** 2
        left = max(left, _RIDGE)
        factor[size, size] = 1 / math.sqrt(left)  # the diagonal is kept as its reciprocal
        determinant *= left
        size += 1
    return size, determinant
