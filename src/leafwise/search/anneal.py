"""Simulated annealing over orders, in which each variable takes its best pooled family.

A variable's place matters only relative to its *neighbours*: those that can be its parent or have
it as one. So a move weighs just the gaps between them, all in one pass, and places are real
numbers that fit into any gap. A move so costs the same however many variables there are.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from leafwise.runtime.compiled import in_place, kernel
from leafwise.search.pool import Pool

_FROZEN, _FROZEN_SWEEPS = 1e-3, 3  # the last temperature, at which only gains are taken
_NEGLIGIBLE = -20.0  # temperatures behind the best gap
_SWEEPS_PER_RANKING = 20  # ranking anew keeps the real-valued places apart
# A new place is within this share of one end of its gap, where a neighbour can hop over it and
# nothing else.
_NEAR_THE_END = 0.02


class Landscape(NamedTuple):
    """The pools' families, best first, and the links along which one can be another's parent."""

    first_family: np.ndarray  # [variable]
    masks: np.ndarray  # [family]; each variable's last is an empty one that scores -inf
    scores: np.ndarray
    first_link: np.ndarray  # [variable + 1]
    other: np.ndarray  # [link]: the variable at its far end
    bit_here: np.ndarray  # [link]: the far variable's bit in this one's masks, or 0
    bit_there: np.ndarray  # [link]: this variable's bit in the far one's masks, or 0


def build_landscape(
    pools: Sequence[Pool], own_masks: Sequence[np.ndarray], own_scores: Sequence[np.ndarray]
) -> Landscape:
    """From each pool's masks and their scores, best first."""
    count, sizes = len(pools), np.array([len(own) + 1 for own in own_masks])
    first_family = np.cumsum(sizes) - sizes
    masks, scores = np.zeros(sizes.sum(), np.int64), np.full(sizes.sum(), -np.inf)
    listed = np.delete(np.arange(sizes.sum()), first_family + sizes - 1)
    masks[listed], scores[listed] = np.concatenate(own_masks), np.concatenate(own_scores)
    widths = np.array([len(pool.candidates) for pool in pools])
    child = np.repeat(np.arange(count), widths)
    parent = np.concatenate([pool.candidates for pool in pools])
    bit = 1 << (np.arange(len(child)) - np.repeat(np.cumsum(widths) - widths, widths))
    used = (np.bitwise_or.reduceat(masks, first_family)[child] & bit) != 0
    child, parent, bit = child[used], parent[used], bit[used]
    links, link = np.unique([child * count + parent, parent * count + child], return_inverse=True)
    bits = np.zeros((2, len(links)), np.int64)
    bits[0, link[0]] = bits[1, link[1]] = bit
    first_link = np.searchsorted(links, np.arange(count + 1) * count)
    return Landscape(first_family, masks, scores, first_link, links % count, bits[0], bits[1])


@in_place
def _first_within(masks: np.ndarray, family: int, allowed: int) -> int:
    """The best family inside `allowed`, from this one on."""
    while masks[np.uint64(family)] & ~allowed:
        family += 1
    return family


@kernel
def best_families(land: Landscape, place: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each variable, the mask of the candidates before it and its best family among them.

    place  in  [variable]
    """
    allowed, chosen = np.zeros(len(place), np.int64), np.empty(len(place), np.int64)
    for node in range(len(place)):
        for link in range(land.first_link[node], land.first_link[node + 1]):
            if place[land.other[link]] < place[node]:
                allowed[node] |= land.bit_here[link]
        chosen[node] = _first_within(land.masks, land.first_family[node], allowed[node])
    return allowed, chosen


@in_place
def _sort_links(links: np.ndarray, other: np.ndarray, place: np.ndarray) -> None:
    """Insertion sort by the far end's place: the links are nearly sorted from the last sweep."""
    for end in range(1, len(links)):
        link, at = links[end], end
        while at and place[other[links[at - 1]]] > place[other[link]]:
            links[at] = links[at - 1]
            at -= 1
        links[at] = link


@in_place
def pick(gains: np.ndarray, temperature: float, chance: float) -> int:
    """A gap drawn with probability proportional to exp(gain / temperature). Overwrites `gains`."""
    top, total = -np.inf, 0.0
    for gain in gains:
        top = max(top, gain)
    for gap in range(len(gains)):
        exponent = (gains[gap] - top) / temperature
        total += math.exp(exponent) if exponent > _NEGLIGIBLE else 0.0
        gains[gap] = total
    gap = 0
    while gains[gap] <= chance * total:
        gap += 1
    return gap


class _State(NamedTuple):
    """What a sweep keeps up to date, and its notes on the move in hand."""

    allowed: np.ndarray  # [variable]: the mask of the candidates before it
    chosen: np.ndarray  # [variable]: its best family among them
    gains: np.ndarray  # [gap]: the score with the mover there, up to a constant
    own: np.ndarray  # [gap]: the mover's family there
    with_mover: np.ndarray  # [variable]: a neighbour's family if the mover comes before it
    without: np.ndarray  # [variable]: and if not


@kernel
def sweep(
    land: Landscape,
    place: np.ndarray,
    links: np.ndarray,
    temperatures: np.ndarray,
    chances: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Once per temperature, redraw each variable's place among the gaps between its neighbours.

    place         in/out  float [variable]
    links         in/out  [link]: each variable's own, kept nearly sorted by the far end's place
    temperatures  in      [sweep]
    chances       in      [sweep, variable, 2]: uniform, for the gap and for the place in it

    Returns what `best_families` would for the new places.
    """
    allowed, chosen = best_families(land, place)
    gains, own = np.empty(len(place) + 1), np.empty(len(place) + 1, np.int64)
    state = _State(allowed, chosen, gains, own, np.empty_like(chosen), np.empty_like(chosen))
    for turn, temperature in enumerate(temperatures):
        for node in range(len(place)):
            around = links[land.first_link[node] : land.first_link[node + 1]]
            if len(around):
                _sort_links(around, land.other, place)
                _weigh_gaps(land, state, node, around)
                gap = pick(gains[: len(around) + 1], temperature, chances[turn, node, 0])
                if move_into(land.other, place, node, around, gap, chances[turn, node, 1]):
                    _record_move(land, state, node, around, gap)
    return allowed, chosen


@in_place
def _weigh_gaps(land: Landscape, state: _State, node: int, around: np.ndarray) -> None:
    """From the last gap to the first, the node loses candidates and its neighbours gain it."""
    first_family, masks, scores, _, other, bit_here, bit_there = land
    allowed, chosen, gains, own, with_mover, without = state
    before = 0
    for link in around:
        before |= bit_here[link]
    family, elsewhere = first_family[node], 0.0
    for gap in range(len(around), -1, -1):
        own[gap] = family = _first_within(masks, family, before)
        gains[gap] = scores[family] + elsewhere
        if gap:
            link = around[gap - 1]
            far, bit = other[link], bit_there[link]
            before &= ~bit_here[link]
            with_mover[far] = without[far] = chosen[far]
            if bit & ~allowed[far]:
                with_mover[far] = _first_within(masks, first_family[far], allowed[far] | bit)
            elif bit & masks[chosen[far]]:
                without[far] = _first_within(masks, chosen[far], allowed[far] & ~bit)
            if scores[without[far]] == -np.inf:  # it requires the node: no later gap will do
                for later in range(gap, len(around) + 1):
                    gains[later] = -np.inf
            else:
                elsewhere += scores[with_mover[far]] - scores[without[far]]


@in_place
def move_into(
    other: np.ndarray, place: np.ndarray, node: int, around: np.ndarray, gap: int, chance: float
) -> bool:
    """Returns False if rounding has left the gap no room."""
    low = place[other[around[gap - 1]]] if gap else min(place[other[around[0]]], 0.0) - 1
    high = place[other[around[gap]]] if gap < len(around) else max(low, len(place)) + 1
    within = _NEAR_THE_END * chance + (1 - _NEAR_THE_END if chance > 0.5 else 0.0)
    new_place = low + (high - low) * within
    fits = low < new_place < high
    if fits:
        place[node] = new_place
    return fits


@in_place
def _record_move(land: Landscape, state: _State, node: int, around: np.ndarray, gap: int) -> None:
    allowed, chosen, _, own, with_mover, without = state
    chosen[node], allowed[node] = own[gap], 0
    for rank, link in enumerate(around):
        far = land.other[link]
        if rank < gap:
            allowed[node] |= land.bit_here[link]
            allowed[far], chosen[far] = allowed[far] & ~land.bit_there[link], without[far]
        else:
            allowed[far], chosen[far] = allowed[far] | land.bit_there[link], with_mover[far]


def cooling(first: float, sweeps: int) -> np.ndarray:
    return np.append(np.geomspace(first, 1.0, sweeps), [_FROZEN] * _FROZEN_SWEEPS)


def anneal(
    land: Landscape, place: np.ndarray, temperatures: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Each variable's rank after one sweep at each temperature."""
    links = np.arange(len(land.other))
    for start in range(0, len(temperatures), _SWEEPS_PER_RANKING):
        place, stretch = place.astype(np.float64), temperatures[start:][:_SWEEPS_PER_RANKING]
        sweep(land, place, links, stretch, rng.random((len(stretch), len(place), 2)))
        place = np.argsort(np.argsort(place, kind="stable"))
    return place
