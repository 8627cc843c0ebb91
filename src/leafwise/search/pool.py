"""One child's candidate parents, and the parent sets that could be its best in some order."""

from collections.abc import Callable, Iterable

import numpy as np

from leafwise.scoring.guide import Guide, guided
from leafwise.scoring.subject import Family
from leafwise.search import memo as compiled
from leafwise.search.memo import MAX_CANDIDATES

_FIRST_CAPACITY, _GROWTH = 512, 4  # of the memo
_SCAN_KEEPS = 8  # the best additions that become candidates
_NEARLY = 2.0  # nats; an addition that loses less may yet gain beside other parents
_SCAN_REACH = 5.0  # nats; an addition that loses more is forgotten


def guided_family(guide: Guide, family: Family) -> float:
    members = np.array(family, np.int64)
    return guided(guide, members[:-1], members[-1:])[0] if family else 0.0


class Pool:
    """The memo holds the guide's figure for each set, until `add` replaces it with the score."""

    def __init__(
        self, guide: Guide, score: Callable[[Family], float], required: Family, allowed: np.ndarray
    ) -> None:
        """`score` includes the structure prior. `allowed` is bool [variable]."""
        self.guide, self.score, self.required, self.allowed = guide, score, required, allowed
        self.variable = guide.child.variable
        self.scans: dict[Family, tuple[np.ndarray, np.ndarray]] = {}
        self.restart(required)

    def restart(self, candidates: Iterable[int]) -> None:
        self.slot = {parent: slot for slot, parent in enumerate(dict.fromkeys(candidates))}
        self.candidates = np.array(list(self.slot), np.int64)
        self.memo = compiled.empty_memo(_FIRST_CAPACITY)
        self.good = np.empty(0, np.int64)  # the entries that no subset beats, best first
        self.sifted = 0  # how many entries `good` has seen
        self.exact: set[Family] = set()
        self.add(self.required)

    def guided(self, family: Family) -> float:
        return guided_family(self.guide, family) if family else self.score(())

    def scan(self, family: Family) -> tuple[np.ndarray, np.ndarray]:
        """The best additions among all variables, best first, and what the guide says they gain."""
        if family not in self.scans:
            allowed = self.allowed.copy()
            allowed[list(family)] = False
            extras, base = np.flatnonzero(allowed), np.array(family, np.int64)
            gains = guided(self.guide, base, extras) - self.guided(family)
            best = np.argsort(-gains, kind="stable")[: max((gains > -_SCAN_REACH).sum(), 1)]
            self.scans[family] = extras[best], gains[best]
        return self.scans[family]

    def best_additions(self, family: Family, within: float = _NEARLY) -> list[int]:
        extras, gains = self.scan(family)
        return extras[: min(max((gains > -within).sum(), 1), _SCAN_KEEPS)].tolist()

    def widen(self, family: Family, blanket: Family) -> None:
        """Make candidates of the child's Markov blanket, and of the best additions."""
        self._admit([*family, *self.best_additions(family), *blanket])
        self.add(family)

    def offer(self, parent_sets: Iterable[Iterable[int]], to_beat: float = -np.inf) -> None:
        """Add each set that is allowed and scores well enough."""
        for parents in parent_sets:
            family = tuple(sorted({*parents, *self.required}))
            new = family not in self.exact and self.allowed[list(family)].all()
            if new and self.score(family) > to_beat:
                self.add(family)

    def add(self, family: Family) -> None:
        if family in self.exact:
            return
        if (mask := self._make_room(family)) is not None:
            if compiled.correct(self.memo, mask, self.score(family)):
                self.good, self.sifted = self.good[:0], 0  # the old figure may have hidden others
            self.exact.add(family)

    def suggest(self, candidates: np.ndarray, masks: np.ndarray, estimates: np.ndarray) -> None:
        """Let a chain try these families, which are masks over another pool's candidates.

        One is scored only if a chain ends with it.
        """
        members = (masks[:, None] >> np.arange(len(candidates)) & 1).astype(bool)
        best_first = members[np.argsort(-estimates, kind="stable")].nonzero()[1]
        self._admit(candidates[best_first].tolist(), most=MAX_CANDIDATES * 3 // 4)
        slots = np.array([self.slot.get(parent, -1) for parent in candidates.tolist()], np.int64)
        own = members @ (1 << slots.clip(0))
        is_new = ~np.isin(own, [self.mask(family) for family in self.exact])
        kept = is_new & ~members[:, slots < 0].any(axis=1)
        while self.memo.size[0] + len(own) > len(self.memo.masks):
            self._enlarge()
        compiled.raise_figures(self.memo, own[kept], estimates[kept])

    def _make_room(self, family: Family) -> int | None:
        """Returns its mask, unless it has too many members."""
        if not self.slot.keys() >= set(family):
            self._admit(family, most=MAX_CANDIDATES * 3 // 4)
        if not self.slot.keys() >= set(family):
            return None
        if self.memo.size[0] == len(self.memo.masks):
            self._enlarge()
        return self.mask(family)

    def explore(self, places: Iterable[np.ndarray]) -> np.ndarray:
        """Climb to the best set in each order next to these. Returns the masks of those sets."""
        own, candidates = self.variable, self.candidates
        nearby = [compiled.allowances_near(place[candidates], place[own]) for place in places]
        allowances = np.concatenate(nearby)
        winners, done = np.empty_like(allowances), 0
        while done < len(allowances):
            done += compiled.climb(
                self.guide,
                candidates,
                self.memo,
                self.good,
                self.sifted,
                allowances[done:],
                winners[done:],
            )
            if done < len(allowances):
                self._enlarge()
        self.sift()
        return winners

    def sift(self) -> None:
        size = int(self.memo.size[0])
        if size > self.sifted:
            entries = np.concatenate([self.good, np.arange(self.sifted, size)])
            ranked = entries[np.argsort(-self.memo.scores[entries], kind="stable")]
            self.good, self.sifted = compiled.undominated(self.memo, ranked, 0.0), size

    def plausible(self, margin: float) -> np.ndarray:
        """The entries that no subset of theirs beats by the margin."""
        ranked = np.argsort(-self.memo.scores[: self.memo.size[0]], kind="stable")
        return compiled.undominated(self.memo, ranked, margin)

    def exact_entries(self, margin: float | None) -> np.ndarray:
        """Those with their exact score that no such subset beats by the margin, if one is given."""
        entries = compiled.entries_of(self.memo, np.array(sorted(map(self.mask, self.exact))))
        ranked = entries[np.argsort(-self.memo.scores[entries], kind="stable")]
        return compiled.undominated(self.memo, ranked, np.inf if margin is None else margin)

    def mask(self, family: Family) -> int:
        return sum(1 << self.slot[parent] for parent in family)

    def family(self, mask: int) -> Family:
        return tuple(sorted(parent for parent, slot in self.slot.items() if mask >> slot & 1))

    def _admit(self, parents: Iterable[int], most: int = MAX_CANDIDATES // 2) -> None:
        """Make these candidates, the most wanted first. A full pool forgets its weakest quarter."""
        wanted = [parent for parent in dict.fromkeys(parents) if self.allowed[parent]]
        wanted = wanted[: max(most - len(self.required), 0)]
        new = [parent for parent in wanted if parent not in self.slot]
        if len(self.slot) + len(new) > MAX_CANDIDATES:
            best_first = [p for mask in self.memo.masks[self.good] for p in self.family(int(mask))]
            kept = list(dict.fromkeys([*self.required, *wanted, *best_first]))
            self.restart(kept[: MAX_CANDIDATES * 3 // 4])
        elif new:
            self.slot.update((parent, slot) for slot, parent in enumerate(new, len(self.slot)))
            self.candidates = np.array(list(self.slot), np.int64)

    def _enlarge(self) -> None:
        old, size = self.memo, int(self.memo.size[0])
        self.memo = compiled.empty_memo(_GROWTH * len(old.masks))
        compiled.remember(self.memo, old.masks[:size], old.scores[:size])
