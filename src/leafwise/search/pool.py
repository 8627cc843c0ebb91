"""One child's candidate parents, and the parent sets that could be its best in some order."""

from collections.abc import Iterable

import numpy as np

from leafwise.scoring.families import FamilyScorer
from leafwise.search import memo as compiled
from leafwise.search.memo import MAX_CANDIDATES

Family = tuple[int, ...]


class Pool:
    def __init__(
        self, scorer: FamilyScorer, required: Family, allowed: np.ndarray, price: float
    ) -> None:
        """`price` is the log prior odds against each parent."""
        self.scorer, self.required, self.allowed, self.price = scorer, required, allowed, price
        self.variable = scorer.child.variable
        self.scans: dict[Family, list[int]] = {}
        self.scored: dict[Family, float] = {}
        self.tabled: dict[Family, float] = {}
        self.restart(required)

    def restart(self, candidates: Iterable[int]) -> None:
        self.slot = {parent: slot for slot, parent in enumerate(dict.fromkeys(candidates))}
        self.candidates = np.array(list(self.slot), np.int64)
        self.memo = compiled.empty_memo(512)
        self.good, self.fresh = np.empty(0, np.int64), 0
        self.pooled: set[Family] = set()
        self._add(self.required, self.score(self.required))

    def score(self, family: Family) -> float:
        """In the better of its two forms. The compiled climb knows only tables."""
        if family not in self.scored:
            table, price = self.table_score(family), self.price * len(family)
            additive = self.scorer.as_additive(family, table + price) - price
            self.scored[family] = max(table, additive)
        return self.scored[family]

    def table_score(self, family: Family) -> float:
        if family not in self.tabled:
            self.tabled[family] = self.scorer.as_table(family) - self.price * len(family)
        return self.tabled[family]

    def is_additive(self, family: Family) -> bool:
        return self.score(family) > self.table_score(family)

    def widen(self, family: Family, blanket: Family) -> None:
        """Admit the child's Markov blanket, and the best additions among all variables."""
        if family not in self.scans:
            allowed = self.allowed.copy()
            allowed[list(family)] = False
            extras = np.flatnonzero(allowed)
            needed = self.table_score(family) + self.price * (len(family) + 1)
            gains = self.scorer.extensions(family, extras) - needed
            best = np.argsort(-gains, kind="stable")[:8]
            self.scans[family] = extras[best[: max((gains[best] > -2).sum(), 1)]].tolist()
        self._admit([*family, *self.scans[family], *blanket])
        self._add(family, self.score(family))

    def offer(self, parent_sets: Iterable[Iterable[int]], to_beat: float = -np.inf) -> None:
        """Pool each set that is allowed and scores well enough."""
        for parents in parent_sets:
            family = tuple(sorted({*parents, *self.required}))
            new = family not in self.pooled and self.allowed[list(family)].all()
            if new and self.score(family) > to_beat:
                self._add(family, self.score(family))

    def _admit(self, parents: Iterable[int]) -> None:
        """Make these candidates, the most wanted first. A full pool forgets its weaker half."""
        wanted = [parent for parent in dict.fromkeys(parents) if self.allowed[parent]]
        wanted = wanted[: max(MAX_CANDIDATES // 2 - len(self.required), 0)]
        new = [parent for parent in wanted if parent not in self.slot]
        if len(self.slot) + len(new) > MAX_CANDIDATES:
            best_first = [p for mask in self.memo.masks[self.good] for p in self.family(int(mask))]
            kept = list(dict.fromkeys([*self.required, *wanted, *best_first]))
            self.restart(kept[: MAX_CANDIDATES * 3 // 4])
        elif new:
            self.slot.update((parent, slot) for slot, parent in enumerate(new, len(self.slot)))
            self.candidates = np.array(list(self.slot), np.int64)

    def _add(self, family: Family, score: float) -> None:
        if family in self.pooled:
            return
        if not self.slot.keys() >= set(family):
            self._admit(family)
        if self.slot.keys() >= set(family):
            if self.memo.size[0] == len(self.memo.masks):
                self._enlarge()
            mask = sum(1 << self.slot[parent] for parent in family)
            compiled.remember(self.memo, np.array([mask]), np.array([score]))
            self.pooled.add(family)

    def explore(self, places: Iterable[np.ndarray]) -> None:
        """Score the families that the orders next to these would give the child."""
        own, candidates = self.variable, self.candidates
        nearby = [compiled.allowances_near(place[candidates], place[own]) for place in places]
        allowances, scorer = np.concatenate(nearby), self.scorer
        while True:
            finished = compiled.climb(
                scorer.sample, scorer.child, scorer.prior, self.price, candidates,
                self.memo, self.good, self.fresh, allowances,
            )  # fmt: skip
            if finished == len(allowances):
                break
            allowances = allowances[finished:]
            self._enlarge()
        self.sift()

    def sift(self) -> None:
        size = int(self.memo.size[0])
        if size > self.fresh:
            entries = np.concatenate([self.good, np.arange(self.fresh, size)])
            ranked = entries[np.argsort(-self.memo.scores[entries], kind="stable")]
            self.good, self.fresh = compiled.undominated(self.memo.masks, ranked), size

    def family(self, mask: int) -> Family:
        return tuple(sorted(parent for parent, slot in self.slot.items() if mask >> slot & 1))

    def _enlarge(self) -> None:
        old, size = self.memo, int(self.memo.size[0])
        self.memo = compiled.empty_memo(4 * len(old.masks))
        compiled.remember(self.memo, old.masks[:size], old.scores[:size])
