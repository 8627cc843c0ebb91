"""Compiled local search over one child's parent sets, each a bit mask over its candidates."""

from typing import NamedTuple

import numpy as np

from leafwise.counting.instructions import popcount
from leafwise.counting.sample import Child, Sample
from leafwise.runtime.compiled import kernel, subroutine
from leafwise.scoring.families import extension_scores
from leafwise.scoring.scores import COMPONENTS, Prior

MAX_CANDIDATES = 62


class Memo(NamedTuple):
    """Every parent set scored so far, in the order of scoring, with a hash index."""

    masks: np.ndarray  # int64 [entry]
    scores: np.ndarray  # float64 [entry], structure prior included
    slots: np.ndarray  # int32: 1 + an entry, or 0
    size: np.ndarray  # int64 [1]


def empty_memo(capacity: int) -> Memo:
    """`capacity` is a power of two."""
    masks, slots = np.empty(capacity, np.int64), np.zeros(2 * capacity, np.int32)
    return Memo(masks, np.empty(capacity), slots, np.zeros(1, np.int64))


@subroutine
def _slot(masks: np.ndarray, slots: np.ndarray, mask: int) -> int:
    slot = ((mask * 0x2545F4914F6CDD1D) >> 33) & (len(slots) - 1)
    while slots[slot] and masks[slots[slot] - 1] != mask:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@kernel
def remember(memo: Memo, masks: np.ndarray, scores: np.ndarray) -> None:
    for entry in range(len(masks)):
        slot = _slot(memo.masks, memo.slots, masks[entry])
        if not memo.slots[slot] or scores[entry] > memo.scores[memo.slots[slot] - 1] + 1e-6:
            memo.masks[memo.size[0]], memo.scores[memo.size[0]] = masks[entry], scores[entry]
            memo.size[0] += 1
            memo.slots[slot] = memo.size[0]


@subroutine
def _members(mask: int, values: np.ndarray) -> np.ndarray:
    members = np.empty(popcount(np.uint64(mask)), np.int64)
    for place in range(len(members)):
        members[place] = values[popcount(np.uint64((mask & -mask) - 1))]
        mask &= mask - 1
    return members


@subroutine
def _unscored(memo: Memo, base: int, extras: int) -> int:
    """The extras whose union with the base is not in the memo."""
    unscored = 0
    while extras:
        bit = extras & -extras
        extras ^= bit
        if not memo.slots[_slot(memo.masks, memo.slots, base | bit)]:
            unscored |= bit
    return unscored


@subroutine
def _best_within(memo: Memo, good: np.ndarray, fresh: int, allowed: int) -> int:
    """The best entry inside `allowed`, among the `good` ones (best first) and the fresh ones."""
    masks, scores = memo.masks, memo.scores
    best = 0
    for entry in good:
        if not masks[entry] & ~allowed:
            best = entry
            break
    for entry in range(fresh, memo.size[0]):
        if not masks[entry] & ~allowed and scores[entry] > scores[best]:
            best = entry
    return best


@kernel
def climb(
    sample: Sample,
    child: Child,
    prior: Prior,
    price: float,
    candidates: np.ndarray,
    memo: Memo,
    good: np.ndarray,
    fresh: int,
    allowances: np.ndarray,
) -> int:
    """Within each allowance, add and drop parents until the best known set stays the best.

    Entry 0 holds the required parents. Returns how many allowances there was room to finish.
    """
    required, components = memo.masks[0], np.empty(COMPONENTS)
    powers = np.empty(len(candidates), np.int64)
    for place in range(len(candidates)):
        powers[place] = 1 << place
    for finished in range(len(allowances)):
        allowed, previous = allowances[finished] | required, -1
        while True:
            current = memo.masks[_best_within(memo, good, fresh, allowed)]
            if current == previous:
                break
            if memo.size[0] + MAX_CANDIDATES > len(memo.masks):
                return finished
            previous = current
            optional = _members(current & ~required, powers)
            for move in range(len(optional) + 1):
                base, extras = current, allowed & ~current
                if move < len(optional):  # a smaller set, as an extension of one smaller still
                    smaller = current ^ optional[move]
                    extras = smaller & -smaller
                    base = smaller ^ extras
                extras = _unscored(memo, base, extras)
                if extras:
                    parents, added = _members(base, candidates), _members(extras, candidates)
                    scores = extension_scores(sample, child, prior, parents, added, components)
                    masks = _members(extras, powers)
                    for place in range(len(masks)):
                        masks[place] |= base
                        scores[place] -= price * (len(parents) + 1)
                    remember(memo, masks, scores)
    return len(allowances)


@kernel
def undominated(masks: np.ndarray, ranked: np.ndarray) -> np.ndarray:
    """Of entries ranked best first, those that no subset of theirs outranks."""
    kept, kept_masks = np.empty(len(ranked), np.int64), np.empty(len(ranked), np.int64)
    count = 0
    for entry in ranked:
        outside, subsets = ~masks[entry], 0
        for other in range(count):
            subsets += not kept_masks[other] & outside
        if not subsets:
            kept[count], kept_masks[count] = entry, masks[entry]
            count += 1
    return kept[:count]


@kernel
def allowances_near(places: np.ndarray, own_place: int) -> np.ndarray:
    """The candidates that would precede the child after moving it, or any one of them."""
    count = len(places)
    allowances = np.zeros(2 * count + 1, np.int64)
    for one in range(count):
        allowances[0] |= np.int64(places[one] < own_place) << one
    for one in range(count):
        allowances[1 + one] = allowances[0] ^ (1 << one)
        for other in range(count):
            allowances[1 + count + one] |= np.int64(places[other] <= places[one]) << other
    return allowances
