"""Skip patterns in a study: the user's knowledge outranks them, and a gate keeps its own edges."""

from dataclasses import replace

import numpy as np

from leafwise.graph.dag import reaches
from leafwise.graph.knowledge import Constraints
from leafwise.scoring.evidence import observed_evidence
from leafwise.scoring.score import Score
from leafwise.table.table import MISSING, Decision, Table

_LEAST_EVIDENCE = 1.0  # nats
_PROHIBITIVE = 1e6  # nats


def without_ruled_out_skips(table: Table, constraints: Constraints) -> Table:
    """Where the knowledge forbids a gate's arrow, the follow-up's cells are plain blanks again."""
    undone = {asked for gate, asked in table.skip_arrows if not constraints.required[gate, asked]}
    if not undone:
        return table
    codes, labels, names = table.codes.copy(), list(table.labels), table.names
    for variable in undone:
        codes[variable, ~table.asked(variable)] = MISSING
        labels[variable] = labels[variable][:-1]
    detail = "the knowledge rules out its gate, so its blanks are missing values after all"
    return replace(
        table,
        codes=codes,
        labels=tuple(labels),
        skips=tuple(skip for skip in table.skips if names.index(skip.follow_up) not in undone),
        audit=(*table.audit, *(Decision(names[v], "unrecorded", detail) for v in sorted(undone))),
    )


def hide_gates(table: Table, rng: np.random.Generator) -> Table:
    """Skipped cells get random answers, for a learner that cannot leave them out.

    Otherwise the follow-up reveals its gate, and a test given the one finds no edge of the other.
    """
    table = table.expanded()
    labels = list(table.labels)
    for variable in sorted({follow_up for _, follow_up in table.skip_arrows}):
        asked = table.asked(variable)
        donors = rng.choice(np.flatnonzero(asked), (~asked).sum())
        table.codes[variable, ~asked] = table.codes[variable, donors]
        if (values := table.values.get(table.names[variable])) is not None:
            values[~asked] = values[donors]
        labels[variable] = labels[variable][:-1]
    return replace(table, labels=tuple(labels), skips=()).distinct()


def stand_in_prices(table: Table, dag: np.ndarray) -> np.ndarray:
    """[source, target]: bars a follow-up from taking over an edge that is credited to its gate."""
    linked, barred = dag | dag.T, np.zeros_like(dag)
    for gate, follow_up in table.skip_arrows:
        barred[follow_up] |= linked[gate] & ~linked[follow_up]
    return barred * _PROHIBITIVE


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
