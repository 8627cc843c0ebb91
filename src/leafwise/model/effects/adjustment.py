"""Which variables may be adjusted for: every one that is no effect of the treatment or outcome.

The graph's price for an edge drops weak confounders, so a variable needs no edge to be included.
"""

from typing import NamedTuple

import numpy as np

from leafwise.graph.knowledge import Constraints


class Graph(NamedTuple):
    """Matrices over the measured variables."""

    drawn: np.ndarray
    causes: np.ndarray
    compelled: np.ndarray
    confounded: np.ndarray  # both ways


class Roles(NamedTuple):
    before: list[int]  # surely no effect of either
    unsure: list[int]  # before, under some reading
    likely: list[int]  # the unsure ones that the drawn graph puts before
    after: list[int]


def roles_of(graph: Graph, known: Constraints, treatment: int, outcome: int, is_set: bool) -> Roles:
    """A treatment that `is_set`, or is a root, needs no adjustment, so it gets none on a guess."""
    ends = [treatment, outcome]
    earlier = _reached((known.earlier | known.required).T, [treatment]) | known.roots
    later = _reached(known.earlier | known.required, ends) | known.outcomes
    forward = graph.drawn & ~graph.confounded
    may_lead = (forward | (forward & ~graph.compelled).T) & ~known.forbidden & ~earlier
    after = later | _reached(graph.causes, ends) | _reached(graph.compelled, [outcome])
    possible = _reached(may_lead, ends)
    collides = graph.confounded[treatment] & graph.confounded[outcome]
    after = (after & ~earlier) | collides
    if is_set or known.roots[treatment]:
        after |= ~earlier
    free = ~after
    free[ends] = after[ends] = False
    likely = ~_reached(forward & ~earlier, ends)
    masks = (free & ~possible, free & possible, free & possible & likely, after)
    return Roles(*(np.flatnonzero(mask).tolist() for mask in masks))


def _reached(arrows: np.ndarray, starts: list[int]) -> np.ndarray:
    seen, front = np.zeros(len(arrows), bool), arrows[starts].any(axis=0)
    while front.any():
        seen |= front
        front = arrows[front].any(axis=0) & ~seen
    return seen
