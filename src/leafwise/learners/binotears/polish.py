"""Moves single variables in an order while the penalised regressions gain.

Every complete DAG has the same likelihood, so gradients say little about which order is sparsest.
"""

from collections.abc import Callable, Sequence

import numpy as np

# A variable and those of its neighbours that precede it -> its regression's cost
Cost = Callable[[int, frozenset[int]], float]


def polish(
    order: Sequence[int], neighbours: Sequence[set[int]], cost: Cost, rng: np.random.Generator
) -> list[int]:
    """Ties are broken at random, which lets the order drift inside an equivalence class."""
    order = list(order)

    def total(order: list[int]) -> float:
        return sum(cost(v, frozenset(neighbours[v] & {*order[:k]})) for k, v in enumerate(order))

    best, lowest, idle = list(order), total(order), 0
    while idle < 12:
        for node in rng.permutation(len(order)).tolist():
            order.remove(node)
            gaps, costs = _insertions(order, node, neighbours, cost)
            temperature = 2.0 + 6.0 * (idle % 4 == 2)
            low, high = gaps[int(np.argmin(costs - temperature * rng.gumbel(size=len(costs))))]
            order.insert(low if rng.random() < 0.5 else high, node)
        idle += 1
        if (found := total(order)) < lowest:
            best, lowest, idle = list(order), found, 0 if found < lowest - 3 else idle
    return best


def _insertions(
    order: list[int], node: int, neighbours: Sequence[set[int]], cost: Cost
) -> tuple[list[tuple[int, int]], np.ndarray]:
    """The gaps between the node's neighbours, and the cost of each up to a constant."""
    places = [place for place, other in enumerate(order) if other in neighbours[node]]
    costs, elsewhere = [cost(node, frozenset())], 0.0
    for place in places:
        other = order[place]
        before = frozenset(neighbours[other] & {*order[:place]})
        elsewhere += cost(other, before) - cost(other, before | {node})
        costs.append(elsewhere + cost(node, frozenset(neighbours[node] & {*order[: place + 1]})))
    gaps = zip([0, *(place + 1 for place in places)], [*places, len(order)], strict=True)
    return list(gaps), np.array(costs)
