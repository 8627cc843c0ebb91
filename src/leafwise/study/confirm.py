"""Drops the edges that the observed cells do not bear out."""

import numpy as np

from leafwise.runtime.deadline import Deadline
from leafwise.scoring.evidence import observed_evidence
from leafwise.scoring.score import Score
from leafwise.table.table import Table

_SHORTFALL = 5.0  # nats under the evidence that a true edge was due in the complete rows


def confirm(
    table: Table,
    score: Score,
    dag: np.ndarray,
    required: np.ndarray,
    threads: int,
    deadline: Deadline,
) -> np.ndarray:
    """The graph without the edges that only imputed cells or heavy weights speak for.

    `score` is that of the table with its blanks filled, row for row.
    """
    price, confirmed = max(score.prior.price, 0.0), dag.copy()
    completed, calibration = score.table, score.calibration

    def evidence(child: int, parents: list[int], parent: int, strict: float) -> float:
        """`strict` is the evidence in the rows where the whole family is observed."""
        if strict > price or len(parents) == 1 or not table.has_missing:
            return strict
        # Few rows have a large family complete. Then the other parents may be imputed, if the
        # observed pair is dependent without them too.
        usable = table.asked(child) & table.observed([child, parent])
        lenient = observed_evidence(table, calibration, child, [parent], [parent], usable)[0]
        if lenient > price:
            wider = observed_evidence(completed, calibration, child, parents, [parent], usable)
            lenient = min(lenient, wider[0])
        # But not if the complete rows were enough to show the edge, and they speak against it.
        complete = table.mass[usable & table.observed(parents)].sum()
        due = lenient * complete / max(table.mass[usable].sum(), 1)
        return strict if strict < min(due - _SHORTFALL, 0) else lenient

    def prune(child: int) -> None:
        parents = np.flatnonzero(dag[:, child]).tolist()
        while optional := [parent for parent in parents if not required[parent, child]]:
            if deadline.passed():
                return
            if table.weights is None and table.observed([child, *parents]).all():
                strict = [score.evidence(child, tuple(parents), parent) for parent in optional]
            else:
                asked = table.asked(child)
                strict = observed_evidence(table, calibration, child, parents, optional, asked)
            least, weakest = min(
                (evidence(child, parents, parent, own), parent)
                for parent, own in zip(optional, strict, strict=True)
            )
            if least > price:
                break
            parents.remove(weakest)
            confirmed[weakest, child] = False

    deadline.map(prune, range(len(dag)), threads)
    return confirmed
