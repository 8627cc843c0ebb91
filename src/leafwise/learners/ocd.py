"""Ordinal causal discovery (Ni and Mallick, 2022): probit regressions, BIC and greedy search."""

import math
from functools import cache

import numpy as np

from leafwise.graph.dag import descendants, edges_of, parents_of
from leafwise.learners.interface import Fit, Learner, LearnerSettings, Problem
from leafwise.runtime.threads import thread_map


class OcdSettings(LearnerSettings):
    pass


def learn(problem: Problem, settings: OcdSettings) -> Fit:
    """Make the best addition, deletion or reversal until none gains."""
    from leafwise.scoring.probit import Probit

    table, required, probit = problem.table, problem.constraints.required, Probit(problem.table)
    dag, optional = required.copy(), parents_of(problem.allowed & ~required)
    gain = np.full(dag.shape, -np.inf)  # [i, j]: from adding or deleting i -> j

    @cache
    def bic(child: int, parents: frozenset[int]) -> float:
        likelihood, parameters = probit.fit(child, sorted(parents))
        return likelihood - parameters / 2 * math.log(table.rows)

    def score_moves(child: int) -> None:
        parents = frozenset(np.flatnonzero(dag[:, child]).tolist())
        for other in optional[child]:
            gain[other, child] = bic(child, parents ^ {other}) - bic(child, parents)

    changed = list(range(table.variables))
    while True:
        thread_map(score_moves, changed, problem.threads)
        reach = descendants(dag)
        options = np.stack([np.where(reach.T, -np.inf, gain), np.full(dag.shape, -np.inf)])
        for i, j in edges_of(dag):
            if not reach[dag[i], j].any():  # with a detour, reversing would close a cycle
                options[1, i, j] = gain[i, j] + gain[j, i]
        reverse, i, j = map(int, np.unravel_index(options.argmax(), options.shape))
        if options[reverse, i, j] <= 1e-6:
            return Fit(dag)
        dag[i, j], dag[j, i] = not dag[i, j], reverse
        changed = [i, j] if reverse else [j]


LEARNER = Learner(OcdSettings, learn, max_variables=500)
