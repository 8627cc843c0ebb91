"""From a skeleton to a DAG, for the learners that find edges before directions."""

from collections.abc import Iterable

import numpy as np

from leafwise.graph.dag import edges_of, reaches
from leafwise.graph.equivalence import apply_meek_rules, extend_to_dag
from leafwise.learners.interface import Fit, Problem


def orient(
    problem: Problem, skeleton: np.ndarray, colliders: Iterable[tuple[int, int, int]] | None = None
) -> Fit:
    """The knowledge comes first, then each collider (end, middle, end) that still fits.

    Without `colliders` nothing is known about independences, so nothing more is inferred.
    """
    required = problem.constraints.required
    pattern = (skeleton & problem.allowed) | required
    if problem.order is not None:
        return Fit(pattern)
    arrows = required.copy()

    def add(source: int, target: int) -> bool:
        fits = pattern[source, target] and not reaches(arrows, target, source)
        if fits:
            arrows[source, target], pattern[target, source] = True, False
        return bool(fits)

    for source, target in edges_of(pattern & ~pattern.T):
        pattern[source, target] = add(source, target)
    for one, middle, other in colliders or ():
        if pattern[one, middle] and pattern[other, middle]:
            add(one, middle)
            add(other, middle)
    if colliders is not None:
        # On noisy data Meek's rules can close a cycle, so their arrows are checked too.
        implied = apply_meek_rules(pattern)
        for source, target in edges_of(implied & ~implied.T & ~arrows):
            add(source, target)
    place = np.argsort(problem.constraints.arrange(range(len(pattern)), arrows))
    dag = extend_to_dag(pattern, lambda sink, _: place[sink])
    return Fit(dag, undirected=dag & pattern.T)
