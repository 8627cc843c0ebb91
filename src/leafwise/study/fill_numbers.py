"""The values behind filled cells of a number.

A value drawn at random within its bin would blur the number, and it would no longer screen off.
"""

from collections.abc import Sequence

import numpy as np

from leafwise.scoring.basis import normal_scores
from leafwise.table.table import MISSING, Table

_RIDGE = 1e-3


def fill_number(
    completed: Table,
    observed: Table,
    variable: int,
    blanket: Sequence[int],
    rng: np.random.Generator,
) -> None:
    """In place: regress its normal scores on its Markov blanket, and add another row's residual.

    The cell then takes the observed value nearest to that. Cells that were given a word keep it.
    """
    name, codes = observed.names[variable], completed.codes[variable]
    values, blank = completed.values[name], observed.codes[variable] == MISSING
    values[blank] = np.nan
    rows = np.flatnonzero(blank & (codes < observed.scale(variable).ranked))
    seen = np.flatnonzero(np.isfinite(values))
    if not len(seen):
        return
    seen = seen[np.argsort(values[seen], kind="stable")]
    scores, mass = _scores(values[seen], observed.mass[seen]), observed.mass[seen]
    inputs = np.vstack([np.ones(len(codes)), *(_inputs(completed, other) for other in blanket)])
    known = inputs[:, seen]
    ridge = _RIDGE * np.eye(len(inputs))
    weights = np.linalg.solve((known * mass) @ known.T + ridge, known @ (mass * scores))
    residuals = rng.choice(scores - weights @ known, len(rows), p=mass / mass.sum())
    drawn = weights @ inputs[:, rows] + residuals
    donors = seen[np.searchsorted((scores[1:] + scores[:-1]) / 2, drawn)]
    values[rows], codes[rows] = values[donors], codes[donors]


def _scores(values: np.ndarray, mass: np.ndarray) -> np.ndarray:
    rank = np.unique(values, return_inverse=True)[1]
    return normal_scores(np.bincount(rank, mass))[rank]


def _inputs(table: Table, variable: int) -> np.ndarray:
    """[column, row]: dummies of its levels and, for a number, its normal scores."""
    dummies = table.codes[variable] == np.arange(1, table.levels[variable])[:, None]
    if (values := table.values.get(table.names[variable])) is None:
        return dummies
    scores, numeric = np.zeros(len(values)), np.isfinite(values)
    scores[numeric] = _scores(values[numeric], table.mass[numeric])
    return np.vstack([dummies, scores])
