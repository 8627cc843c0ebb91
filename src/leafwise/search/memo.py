"""Compiled local search over one child's parent sets.

A set is a bit mask over the child's candidates, so a subset test is one instruction. An
*allowance* is the mask of the candidates that some order puts before the child. Climbs within
different allowances meet the same sets again and again, so every set is kept in a hash table.
"""

from typing import NamedTuple

import numpy as np

from leafwise.counting.instructions import popcount
from leafwise.runtime.compiled import in_place, kernel, subroutine
from leafwise.scoring.guide import Guide, guided

MAX_CANDIDATES = 62  # the bits of a mask
_SCRAMBLE = 0x2545F4914F6CDD1D  # an odd multiplier whose high bits hash well
_SAME = 1e-6  # nats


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


@in_place
def _slot(masks: np.ndarray, slots: np.ndarray, mask: int) -> int:
    slot = ((mask * _SCRAMBLE) >> 33) & (len(slots) - 1)
    while slots[slot] and masks[slots[slot] - 1] != mask:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@kernel
def remember(memo: Memo, masks: np.ndarray, scores: np.ndarray) -> None:
    """Append these entries. Each takes over the index from any earlier one with its mask."""
    for entry in range(len(masks)):
        slot = _slot(memo.masks, memo.slots, masks[entry])
        memo.masks[memo.size[0]], memo.scores[memo.size[0]] = masks[entry], scores[entry]
        memo.size[0] += 1
        memo.slots[slot] = memo.size[0]


@kernel
def correct(memo: Memo, mask: int, score: float) -> bool:
    """Enter a set's exact score. Returns whether that lowered its figure."""
    entry = memo.slots[_slot(memo.masks, memo.slots, mask)] - 1
    if entry >= 0 and score < memo.scores[entry] + _SAME:
        too_high, memo.scores[entry] = score < memo.scores[entry] - _SAME, score
        return too_high
    remember(memo, np.full(1, mask), np.full(1, score))
    return False


@kernel
def raise_figures(memo: Memo, masks: np.ndarray, estimates: np.ndarray) -> None:
    """An estimate can only raise a set's figure."""
    for place, mask in enumerate(masks):
        entry = memo.slots[_slot(memo.masks, memo.slots, mask)] - 1
        if entry < 0 or estimates[place] >= memo.scores[entry] + _SAME:
            remember(memo, masks[place : place + 1], estimates[place : place + 1])


@subroutine
def _members(mask: int, values: np.ndarray) -> np.ndarray:
    members = np.empty(popcount(np.uint64(mask)), np.int64)
    for place in range(len(members)):
        members[place] = values[popcount(np.uint64((mask & -mask) - 1))]
        mask &= mask - 1
    return members


@in_place
def _unscored(memo: Memo, base: int, extras: int) -> int:
    """The extras whose union with the base is not in the memo."""
    unscored = 0
    while extras:
        bit = extras & -extras
        extras ^= bit
        if not memo.slots[_slot(memo.masks, memo.slots, base | bit)]:
            unscored |= bit
    return unscored


@in_place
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
    guide: Guide,
    candidates: np.ndarray,
    memo: Memo,
    good: np.ndarray,
    fresh: int,
    allowances: np.ndarray,
    winners: np.ndarray,
) -> int:
    """Within each allowance, add and drop parents until the best known set stays the best.

    candidates  in      [bit]: the variable that each stands for
    memo        in/out  entry 0 holds the required parents
    good        in      the entries before `fresh` that no subset beats, best first
    allowances  in      [allowance]
    winners     out     [allowance]: the mask of its best set

    Returns how many allowances the memo had room to finish.
    """
    for finished in range(len(allowances)):
        allowed, previous = allowances[finished] | memo.masks[0], -1
        while True:
            winners[finished] = current = memo.masks[_best_within(memo, good, fresh, allowed)]
            if current == previous:
                break
            if memo.size[0] + MAX_CANDIDATES > len(memo.masks):
                return finished
            previous = current
            _score_drops(guide, candidates, memo, current)
            _score_extensions(guide, candidates, memo, current, allowed & ~current)
    return len(allowances)


@subroutine
def _score_drops(guide: Guide, candidates: np.ndarray, memo: Memo, current: int) -> None:
    """Each smaller set is scored as an extension of one smaller still."""
    optional = current & ~memo.masks[0]
    while optional:
        smaller = current ^ (optional & -optional)
        optional &= optional - 1
        _score_extensions(guide, candidates, memo, smaller & (smaller - 1), smaller & -smaller)


@subroutine
def _score_extensions(
    guide: Guide, candidates: np.ndarray, memo: Memo, base: int, extras: int
) -> None:
    extras = _unscored(memo, base, extras)
    if extras:
        scores = guided(guide, _members(base, candidates), _members(extras, candidates))
        masks = np.empty(len(scores), np.int64)
        for place in range(len(masks)):
            masks[place], extras = base | (extras & -extras), extras & (extras - 1)
        remember(memo, masks, scores)


@kernel
def undominated(memo: Memo, ranked: np.ndarray, margin: float) -> np.ndarray:
    """Of entries ranked best first, those that no subset of theirs beats by the margin."""
    kept, kept_masks = np.empty(len(ranked), np.int64), np.empty(len(ranked), np.int64)
    count = ahead = 0
    for entry in ranked:
        while ahead < count and memo.scores[kept[ahead]] >= memo.scores[entry] + margin:
            ahead += 1
        outside, subsets = ~memo.masks[entry], 0
        for other in range(ahead):
            subsets += not kept_masks[other] & outside
        is_latest = memo.slots[_slot(memo.masks, memo.slots, memo.masks[entry])] == entry + 1
        if not subsets and is_latest:
            kept[count], kept_masks[count] = entry, memo.masks[entry]
            count += 1
    return kept[:count]


@kernel
def entries_of(memo: Memo, masks: np.ndarray) -> np.ndarray:
    entries = np.empty(len(masks), np.int64)
    for place, mask in enumerate(masks):
        entries[place] = memo.slots[_slot(memo.masks, memo.slots, mask)] - 1
    return entries


@kernel
def allowances_near(places: np.ndarray, own_place: int) -> np.ndarray:
    """The candidates that would precede the child after moving it, or any one of them.

    places  in  [candidate]: its rank in the order
    """
    count = len(places)
    allowances = np.zeros(2 * count + 1, np.int64)
    for one in range(count):
        allowances[0] |= np.int64(places[one] < own_place) << one
    for one in range(count):
        allowances[1 + one] = allowances[0] ^ (1 << one)
        for other in range(count):
            allowances[1 + count + one] |= np.int64(places[other] <= places[one]) << other
    return allowances
