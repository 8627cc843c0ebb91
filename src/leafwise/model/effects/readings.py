"""Which of the permitted variables an estimate can afford, and which readings bound it."""

import numpy as np

from leafwise.model.effects.adjustment import Graph, Roles
from leafwise.model.effects.design import Regressors
from leafwise.model.effects.estimate import Estimator
from leafwise.table.table import Table

_ROWS_PER_COLUMN, _FEWEST_COLUMNS, _MOST_COLUMNS = 10, 10, 150
_NEGLIGIBLE = 0.25  # standard errors, by which a reading must move the estimate to be one


def most_related(table: Table, ends: tuple[int, int], graph: Graph) -> list[int]:
    """The other variables: neighbours in the graph first, then by correlation with either end."""
    regressors, root = Regressors(table), np.sqrt(table.mass / table.mass.sum())[:, None]

    def scaled(variable: int) -> np.ndarray:
        columns, seen = regressors.columns(variable), table.observed([variable])
        columns = (
            np.where(seen[:, None], columns - columns[seen].sum(axis=0) / max(seen.sum(), 1), 0)
            * root
        )
        return columns / (np.linalg.norm(columns, axis=0) + 1e-300)

    targets, near = (
        np.hstack([scaled(end) for end in ends]),
        (graph.drawn | graph.drawn.T)[list(ends)].any(axis=0),
    )
    others = [v for v in range(table.variables) if v not in ends and table.observed([v]).any()]
    return sorted(others, key=lambda v: (not near[v], -np.abs(scaled(v).T @ targets).max()))


def affordable(table: Table, variables: list[int]) -> list[int]:
    """The first so many that the rows can support."""
    regressors, room = Regressors(table), table.mass.sum() / _ROWS_PER_COLUMN
    room, kept = min(max(room, _FEWEST_COLUMNS), _MOST_COLUMNS), list[int]()
    for variable in variables:
        if room >= 1 and (width := regressors.columns(variable, np.zeros(1)).shape[1]) <= room:
            kept, room = [*kept, variable], room - width
    return kept


def extreme_readings(estimator: Estimator, roles: Roles, usable: list[int]) -> list[list[int]]:
    """The drawn graph's adjustment set, then those that move the estimate furthest each way.

    Unsure variables are too many to try in every combination, so least squares tells which way
    each one moves it.
    """
    before, unsure = ([v for v in usable if v in own] for own in (roles.before, roles.unsure))
    main = [*before, *(v for v in unsure if v in roles.likely)]
    if not unsure:
        return [main]
    cells, question = estimator.completions[0], estimator.question
    arm, (treated, control) = cells[question.treatment], question.comparisons[0]
    dose = arm if question.is_dose else 1.0 * (arm == treated) - (arm == control)
    blocks = [estimator.regressors.columns(v, cells[v]) for v in usable]
    design = np.column_stack([estimator.rows(cells, []).outcome, dose, *blocks])
    owner = np.repeat([-1, -1, *usable], [1, 1, *(block.shape[1] for block in blocks)])
    design = design / (design.std(axis=0) + 1e-12)
    moments = np.cov(design.T, aweights=estimator.weights) + 1e-6 * np.eye(len(owner))

    def slope(adjusted: list[int]) -> tuple[float, float]:
        chosen = np.flatnonzero(np.isin(owner, [-1, *adjusted]))
        precision = np.linalg.inv(moments[np.ix_(chosen, chosen)])
        value = -precision[0, 1] / precision[0, 0]
        return value, np.sqrt(
            (precision[1, 1] / precision[0, 0] - value**2) / estimator.table.mass.sum()
        )

    (value, error), sets = slope(main), [main]
    for sign in (1, -1):
        best = list(main)
        for variable in unsure * 2:
            trial = [v for v in best if v != variable] if variable in best else [*best, variable]
            if sign * (slope(trial)[0] - slope(best)[0]) > _NEGLIGIBLE * error / len(unsure):
                best = trial
        sets += [best] * bool(abs(slope(best)[0] - value) > _NEGLIGIBLE * error)
    return sets
