"""How strongly the observed data support each edge of a graph."""

from collections.abc import Sequence

import numpy as np

from leafwise.counting.sample import FIXED_POINT_TOTAL
from leafwise.counting.scores import COMPONENTS, edge_price, make_prior, table_score
from leafwise.counting.tables import Contingency, contingency, group_sums
from leafwise.graph.dag import parents_of
from leafwise.table.table import Table, rank_rows


def edge_strengths(table: Table, dag: np.ndarray) -> dict[tuple[int, int], float]:
    """Each edge's log Bayes factor, given its child's other parents."""
    strengths = {}
    for child, parents in enumerate(parents_of(dag)):
        if parents:
            counted = contingency(table, child, parents)
            for place, parent in enumerate(parents):
                strengths[parent, child] = log_bayes_factor(counted, place)
    return strengths


def log_bayes_factor(counted: Contingency, place: int) -> float:
    """For the child depending on the parent at `place`, against only on the others."""
    mass, squares = counted.mass, counted.squares
    if not len(mass):
        return 0.0
    stratum = rank_rows(np.delete(counted.parents, place, axis=0), len(mass))[0]
    unit = 1.0
    if squares is not mass:
        mass = _effective_counts(mass, squares, stratum)
        unit = mass.sum() / FIXED_POINT_TOTAL
    prior = make_prior("adaptive", mass.sum(axis=0))
    with_parent, without = (
        table_score(np.rint(cells / unit).astype(np.int32).ravel(), unit, 1.0, prior, room)
        for cells, room in zip(
            (mass, group_sums(mass, stratum)), np.empty((2, COMPONENTS)), strict=True
        )
    )
    return float(with_parent - without)


def _effective_counts(mass: np.ndarray, squares: np.ndarray, stratum: np.ndarray) -> np.ndarray:
    """Scale every margin of the table to its own effective sample size.

    One overall scale would overrate the cells where heavy rows gather. Scaling margins keeps a
    conditional independence exact.
    """
    for _ in range(4):
        scale = (group_sums(mass, stratum) / (group_sums(squares, stratum) + 1e-300))[stratum]
        mass, squares = mass * scale, squares * scale**2
        scale = mass.sum(axis=1, keepdims=True) / (squares.sum(axis=1, keepdims=True) + 1e-300)
        mass, squares = mass * scale, squares * scale**2
    return mass


def confirm(table: Table, completed: Table, dag: np.ndarray, required: np.ndarray) -> np.ndarray:
    """The graph without the edges that only imputed cells or heavy weights speak for.

    `completed` is the table with its blanks filled, row for row.
    """
    price, confirmed = edge_price(table.variables), dag.copy()

    def evidence(child: int, parents: Sequence[int], counted: Contingency, place: int) -> float:
        strict, parent = log_bayes_factor(counted, place), parents[place]
        if strict > price or len(parents) == 1 or not table.has_missing:
            return strict
        # Few rows have a large family complete. Then the other parents may be imputed, if the
        # observed pair is dependent without them too.
        pair = log_bayes_factor(contingency(table, child, [parent]), 0)
        wider = contingency(completed, child, parents, table.observed([child, parent]))
        lenient = min(pair, log_bayes_factor(wider, place))
        # But not if the complete rows were enough to show the edge, and they speak against it.
        due = lenient * counted.mass.sum() / max(wider.mass.sum(), 1)
        return strict if strict < min(due - 5, 0) else lenient

    for child, family in enumerate(parents_of(dag)):
        parents = list(family)
        while optional := [k for k, parent in enumerate(parents) if not required[parent, child]]:
            counted = contingency(table, child, parents)
            least, place = min((evidence(child, parents, counted, k), k) for k in optional)
            if least > price:
                break
            confirmed[parents.pop(place), child] = False
    return confirmed
