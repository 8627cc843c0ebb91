"""Improves the program's order by moving variables.

Every complete DAG has the same likelihood, so gradients say little about which order is sparsest.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from leafwise.learners.interface import Problem
from leafwise.regression.model import Selection
from leafwise.runtime.threads import thread_map
from leafwise.scoring.score import Score
from leafwise.search.engine import EFFORTS, Search
from leafwise.search.rounds import Means

Select = Callable[[int, tuple[int, ...]], Selection]  # from a child and its candidate inputs
_HUB = 7  # neighbours


def polish(problem: Problem, order: list[int], support: np.ndarray, select: Select) -> list[int]:
    """With all interactions the fit of a parent set is a matter of counts, as in `search`."""
    constraints = problem.constraints
    support = support | support.T | constraints.required
    within = replace(constraints, forbidden=constraints.forbidden | ~support)
    rng = np.random.default_rng(problem.seed)
    search = Search(Score(problem.table), within, Means(rng, problem.threads, problem.deadline))
    search.run(EFFORTS["default"], order)
    order = constraints.arrange(order, search.dag)
    return _move_hubs(problem, order, search.dag, ~within.forbidden, select)


def _move_hubs(
    problem: Problem, order: list[int], dag: np.ndarray, allowed: np.ndarray, select: Select
) -> list[int]:
    """Counts cannot afford a table on many parents, and make some of them children instead.

    So each hub is tried as late as it can go, and stays there if the regressions cost less.
    """

    def cost(order: list[int], variables: list[int]) -> float:
        def own(child: int) -> float:
            earlier = sorted(order[: order.index(child)])
            return select(child, tuple(v for v in earlier if allowed[v, child])).cost

        return sum(thread_map(own, variables, problem.threads))

    degrees = (dag | dag.T).sum(axis=0)
    moved: list[int] = []
    for hub in np.argsort(-degrees, kind="stable")[: (degrees >= _HUB).sum()].tolist():
        last = [hub, *moved]
        trial = problem.constraints.arrange([*(v for v in order if v not in last), *last])
        passed = [v for v in order[order.index(hub) : trial.index(hub) + 1] if dag[hub, v]]
        if passed and cost(trial, [hub, *passed]) < cost(order, [hub, *passed]):
            order, moved = trial, last
    return order
