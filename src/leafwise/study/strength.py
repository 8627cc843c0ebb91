"""Each edge's log Bayes factor, given its target's other parents."""

import numpy as np

from leafwise.graph.dag import parents_of
from leafwise.runtime.deadline import Deadline
from leafwise.scoring.evidence import observed_evidence
from leafwise.scoring.score import Score
from leafwise.table.table import Table


def edge_strengths(
    observed: Table, score: Score, dag: np.ndarray, threads: int, deadline: Deadline
) -> np.ndarray:
    """[source, target], or NaN where time ran out. `score` is that of the filled table."""
    strengths, families = np.full(dag.shape, np.nan), parents_of(dag)

    def weigh(child: int) -> None:
        parents = families[child]
        if observed.weights is None and observed.observed([child, *parents]).all():
            for parent in parents:
                if not deadline.passed():
                    strengths[parent, child] = score.evidence(child, parents, parent)
        else:
            strengths[parents, child] = observed_evidence(
                observed, score.calibration, child, parents, parents, observed.asked(child)
            )

    deadline.map(weigh, np.flatnonzero(dag.any(axis=0)).tolist(), threads)
    for gate, follow_up in observed.skip_arrows:
        strengths[gate, follow_up] = observed_evidence(
            observed, score.calibration, follow_up, [gate], [gate]
        )[0]
    return strengths
