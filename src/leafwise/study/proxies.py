"""Arrows from a follow-up question that only stands in for its gate."""

import numpy as np

from leafwise.graph.dag import reaches
from leafwise.graph.knowledge import Constraints
from leafwise.scoring.evidence import observed_evidence
from leafwise.scoring.score import Score

_LEAST_EVIDENCE = 1.0  # nats


def credit_gates(score: Score, dag: np.ndarray, constraints: Constraints) -> np.ndarray:
    """Having been asked reveals the gate's answer, and so can fit the gate's effects as well.

    An arrow stays with the follow-up only if its own answers matter.
    """
    table = score.table
    dag, gates = dag.copy(), np.zeros_like(dag)
    for arrow in table.skip_arrows:
        gates[arrow] = True
    # Latest first, since a gate may be a follow-up too.
    for question in reversed(constraints.arrange(range(table.variables), dag)):
        if not gates[:, question].any():
            continue
        for child in np.flatnonzero(dag[question] & ~constraints.required[question]).tolist():
            parents = np.flatnonzero(dag[:, child]).tolist()
            asked = table.asked(question) & table.asked(child)
            own = observed_evidence(table, score.calibration, child, parents, [question], asked)
            if own[0] < _LEAST_EVIDENCE:
                dag[question, child] = False
                allowed = gates[:, question] & ~constraints.forbidden[:, child]
                for gate in np.flatnonzero(allowed).tolist():
                    dag[gate, child] |= not reaches(dag, child, gate)
    return dag
