"""A Gibbs sampler over DAGs that redraws the parents of two variables at once.

With both families taken away, the only cycle that two new ones could close runs through each
other's descendants. So the pairs of families fall into two blocks, each a product, and their total
weight is two products of sums. One move can add, drop or reverse an edge and adapt both ends to
it. Unlike a sampler over orders, it gives no extra weight to a graph for fitting many orders.
"""

import math

import numpy as np

from leafwise.runtime.compiled import in_place, inlined, kernel
from leafwise.search.anneal import Landscape

_NEGLIGIBLE = 12.0  # temperatures behind the best family that fits


@kernel
def sample_families(
    land: Landscape,
    pairs: np.ndarray,
    chosen: np.ndarray,
    temperatures: np.ndarray,
    chances: np.ndarray,
    visits: np.ndarray,
) -> None:
    """One sweep over the pairs at each temperature.

    pairs    in      [pair, 2]
    chosen   in/out  [variable]: its family
    chances  in      [sweep, pair, 2]: uniform
    visits   in/out  [family]: how many sweeps at the last temperature ended with it
    """
    # below[k, variable] equals the move's number if it descends from the pair's k-th member.
    below, stack = np.zeros((2, len(chosen)), np.int64), np.empty(len(chosen), np.int64)
    move, held = 0, np.zeros(len(chosen), np.int64)
    children, child_count = np.empty(len(land.other), np.int64), np.zeros(len(chosen), np.int64)
    for node in range(len(chosen)):
        _relink(land, node, land.masks[chosen[node]], held, children, child_count)
    for turn, temperature in enumerate(temperatures):
        for place in range(len(pairs)):
            one, other, move = pairs[place, 0], pairs[place, 1], move + 1
            _mark_descendants(land, children, child_count, one, other, below[0], move, stack)
            _mark_descendants(land, children, child_count, other, one, below[1], move, stack)
            own, across = _marked(land, one, below[0], move), _marked(land, one, below[1], move)
            others = _marked(land, other, below[1], move)
            back = _marked(land, other, below[0], move)
            # Either `one` keeps clear of the other's descendants, or it has a parent among them.
            clear = _weigh(land, one, own | across, 0, temperature)
            free = _weigh(land, other, others, 0, temperature)
            among = (
                _weigh(land, one, own, across, temperature) if across & ~own else (-np.inf, 0.0, 0)
            )
            wary = _weigh(land, other, others | back, 0, temperature) if back else free
            first = 1 / (1 + math.exp(min(among[0] + wary[0] - clear[0] - free[0], 700.0)))
            chance, second_chance = chances[turn, place, 0], chances[turn, place, 1]
            if chance < first:
                chosen[one] = _draw(land, clear, own | across, 0, temperature, chance / first)
                chosen[other] = _draw(land, free, others, 0, temperature, second_chance)
            else:
                chance = (chance - first) / (1 - first)
                chosen[one] = _draw(land, among, own, across, temperature, chance)
                chosen[other] = _draw(land, wary, others | back, 0, temperature, second_chance)
            for node in (one, other):
                if land.masks[chosen[node]] != held[node]:
                    _relink(land, node, land.masks[chosen[node]], held, children, child_count)
        if temperature == temperatures[-1]:
            for family in chosen:
                visits[family] += 1


@in_place
def _relink(
    land: Landscape,
    node: int,
    mask: int,
    held: np.ndarray,
    children: np.ndarray,
    child_count: np.ndarray,
) -> None:
    """Enter the node's new parents in the lists of children, which start at each first link."""
    for link in range(land.first_link[node], land.first_link[node + 1]):
        parent, bit = land.other[link], land.bit_here[link]
        place = land.first_link[parent]
        if bit & mask & ~held[node]:
            children[place + child_count[parent]] = node
            child_count[parent] += 1
        elif bit & held[node] & ~mask:
            child_count[parent] -= 1
            last = children[place + child_count[parent]]
            while children[place] != node:
                place += 1
            children[place] = last
    held[node] = mask


@in_place
def _mark_descendants(
    land: Landscape,
    children: np.ndarray,
    child_count: np.ndarray,
    start: int,
    orphan: int,
    marks: np.ndarray,
    move: int,
    stack: np.ndarray,
) -> None:
    """With `start` itself, and as if `orphan` had no parents."""
    stack[0], marks[start], size = start, move, 1
    while size:
        size -= 1
        node = stack[size]
        for place in range(land.first_link[node], land.first_link[node] + child_count[node]):
            child = children[place]
            if marks[child] != move and child != orphan:
                stack[size], marks[child] = child, move
                size += 1


@in_place
def _marked(land: Landscape, node: int, marks: np.ndarray, move: int) -> int:
    """The mask of the node's candidates that are marked."""
    mask = 0
    for link in range(land.first_link[node], land.first_link[node + 1]):
        mask |= land.bit_here[link] * (marks[land.other[link]] == move)
    return mask


@in_place
def _weigh(
    land: Landscape, node: int, banned: int, needed: int, temperature: float
) -> tuple[float, float, int]:
    """Of the families with no banned parent and, if any is needed, one of those.

    Returns the log of their total weight, that total over the best one's weight, and the best.
    """
    masks, scores, best = land.masks, land.scores, land.first_family[node]
    while scores[best] > -np.inf and not _fits(masks[best], banned, needed):
        best += 1
    total, family = 1.0, best + 1
    while scores[best] > -np.inf and scores[family] > scores[best] - _NEGLIGIBLE * temperature:
        if _fits(masks[family], banned, needed):
            total += math.exp((scores[family] - scores[best]) / temperature)
        family += 1
    return scores[best] / temperature + math.log(total), total, best


@in_place
def _draw(
    land: Landscape,
    weighed: tuple[float, float, int],
    banned: int,
    needed: int,
    temperature: float,
    chance: float,
) -> int:
    masks, scores, (_, total, best) = land.masks, land.scores, weighed
    left, family, drawn = chance * total - 1.0, best + 1, best
    while left > 0 and scores[family] > -np.inf:
        if _fits(masks[family], banned, needed):
            left, drawn = left - math.exp((scores[family] - scores[best]) / temperature), family
        family += 1
    return drawn


@inlined
def _fits(mask: int, banned: int, needed: int) -> bool:
    return (mask & banned) == 0 and (needed == 0 or (mask & needed) != 0)
