"""Drops the edges that the observed cells do not bear out."""

import numpy as np

from leafwise.counting.tables import contingency
from leafwise.graph.dag import parents_of
from leafwise.scoring.evidence import log_bayes_factors
from leafwise.scoring.scores import edge_price
from leafwise.table.table import Table


def confirm(table: Table, completed: Table, dag: np.ndarray, required: np.ndarray) -> np.ndarray:
    """The graph without the edges that only imputed cells or heavy weights speak for.

    `completed` is the table with its blanks filled, row for row.
    """
    price, confirmed = edge_price(table.variables), dag.copy()

    def evidence(child: int, parents: list[int], place: int, strict: float, rows: float) -> float:
        """`strict` is the evidence in the `rows` where the whole family is observed."""
        if strict > price or len(parents) == 1 or not table.has_missing:
            return strict
        # Few rows have a large family complete. Then the other parents may be imputed, if the
        # observed pair is dependent without them too.
        usable = table.asked(child) & table.observed([child, parents[place]])
        pair = contingency(table, child, [parents[place]], usable)
        wider = contingency(completed, child, parents, usable)
        lenient = min(log_bayes_factors(pair, [0]) + log_bayes_factors(wider, [place]))
        # But not if the complete rows were enough to show the edge, and they speak against it.
        due = lenient * rows / max(wider.mass.sum(), 1)
        return strict if strict < min(due - 5, 0) else lenient

    for child, family in enumerate(parents_of(dag)):
        parents = list(family)
        while optional := [k for k, parent in enumerate(parents) if not required[parent, child]]:
            counted = contingency(table, child, parents, table.asked(child))
            least, place = min(
                (evidence(child, parents, k, strict, counted.mass.sum()), k)
                for k, strict in zip(optional, log_bayes_factors(counted, optional), strict=True)
            )
            if least > price:
                break
            confirmed[parents.pop(place), child] = False
    return confirmed
