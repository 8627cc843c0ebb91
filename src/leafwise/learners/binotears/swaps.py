"""Lowers the objective of program (2) by topological swaps (Deng, Bello, Aragam and Ravikumar).

At a solution under an order, ∇ℓ pulls on some zero entries Wᵢⱼ that the order forbids. Each such
entry proposes a move that puts i before j. What lies on a directed path between the two must
move with it. The paper reads those paths from ∇h(W); here they are followed through the parents.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from leafwise.learners.binotears.column import Column, Solution, Variables

# Equivalent DAGs have equal objectives, and better ones often lie beyond an extra edge or two. So
# each cycle starts from the best order so far, accepts rises of about this many nats, and
# cools to zero.
_HEAT = 9.0
_MOST_CYCLES = 6  # they end with the first that gains nothing
_MOVES_PER_VARIABLE, _LEAST_MOVES = 20, 600  # in a cycle


class Point(NamedTuple):
    """A feasible point: an order, and each column solved under it."""

    order: list[int]
    columns: list[Solution]
    cost: float


def descend(
    columns: Sequence[Column],
    order: list[int],
    precedes: np.ndarray,
    rng: np.random.Generator,
) -> list[int]:
    """The order of the lowest point found. `precedes` holds the pairs that no move may exchange."""
    solved = [column.after(order[: order.index(column.child)]) for column in columns]
    best, moves = (
        Point(order, solved, _total(solved)),
        max(_MOVES_PER_VARIABLE * len(order), _LEAST_MOVES),
    )
    bound = np.nonzero(precedes)
    for _ in range(_MOST_CYCLES):
        point = before = best
        for step, (which, pick, side, luck) in enumerate(rng.random((moves, 4)).tolist()):
            child = int(which * len(order))
            if not (blocked := _blocked(columns[child], point, child)):
                continue
            moved = _swapped(point, blocked[int(pick * len(blocked))], child, int(side * 4))
            place = np.argsort(moved)
            if (place[bound[0]] > place[bound[1]]).any():
                continue
            trial = _solve_changed(columns, point, moved)
            if trial.cost - point.cost <= -math.log1p(-luck) * _HEAT * (1 - step / moves):
                point = trial
                best = min(best, point, key=lambda point: point.cost)
        if before.cost - best.cost < 1:
            break
    return best.order


def _blocked(column: Column, point: Point, child: int) -> list[int]:
    """The later variables on whose entries in the child's column ∇ℓ pulls."""
    pulled: Variables = frozenset().union(
        *(term for _, term in column.pulls(point.columns[child].parents))
    )
    return [later for later in point.order[point.order.index(child) :] if later in pulled]


def _swapped(point: Point, source: int, target: int, kind: int) -> list[int]:
    """The order with `source` before `target`: one moves, alone or with its paths in between."""
    first, last = point.order.index(target), point.order.index(source)
    between, forward, alone = point.order[first + 1 : last], kind % 2, kind // 2
    group = {target if forward else source}
    for variable in () if alone else between if forward else reversed(between):
        parents = point.columns[variable].parents
        is_ancestor = any(variable in point.columns[member].parents for member in group)
        if (parents & group) if forward else is_ancestor:
            group.add(variable)
    span = sorted(point.order[first : last + 1], key=lambda v: (v in group) == bool(forward))
    return [*point.order[:first], *span, *point.order[last + 1 :]]


def _solve_changed(columns: Sequence[Column], point: Point, order: list[int]) -> Point:
    changed = [place for place, variable in enumerate(order) if variable != point.order[place]]
    solved = list(point.columns)
    for place in range(changed[0], changed[-1] + 1):
        solved[order[place]] = columns[order[place]].after(order[:place])
    return Point(order, solved, _total(solved))


def _total(columns: list[Solution]) -> float:
    return sum(solution.cost for solution in columns)
