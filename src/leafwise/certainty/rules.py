"""Zhang's (2008) orientation rules for a partial ancestral graph, without selection.

FCI takes every unshielded triple for a collider or for none. Here a triple may be neither, and a
rule fires only on premises that the `Witness` has seen and for a mark that it finds probable.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import combinations, permutations
from typing import NamedTuple, Protocol

import numpy as np

from leafwise.graph.dag import edges_of, parents_of

CIRCLE, HEAD, TAIL = 1, 2, 3
_MOST_STEPS = 2000  # of one search for a path


class Reason(NamedTuple):
    rule: str
    variables: tuple[int, ...] = ()


class Witness(Protocol):
    def is_collider(self, one: int, middle: int, other: int) -> bool:
        """The ends are independent given some set, and dependent once the middle joins it."""

    def screens_off(self, one: int, middle: int, other: int) -> bool:
        """The ends are independent given some set, and dependent once the middle leaves it."""

    def is_probable(self, source: int, target: int, mark: int) -> bool:
        """A HEAD at the target, or a TAIL at the source."""


class Marks:
    """at[a, b] is the mark at b's end of the edge between a and b, or 0."""

    def __init__(self, skeleton: np.ndarray, witness: Witness) -> None:
        self.at, self.witness = skeleton.astype(np.int8) * CIRCLE, witness
        self.around = parents_of(skeleton)
        self._screens_off = cache(witness.screens_off)
        self.reasons: dict[tuple[int, int], Reason] = {}
        self._edges = edges_of(skeleton)

    def settle(self, source: int, target: int, reason: Reason, tail: bool = False) -> bool:
        """A head at the target, and perhaps a tail at the source. Returns whether any is new."""
        # The data never contradict the knowledge: what it says comes first may still be a cause.
        against_knowledge = self.reasons.get((target, source)) == Reason("knowledge")
        if (
            against_knowledge
            or self.at[source, target] == TAIL
            or (tail and self.at[target, source] == HEAD)
        ):
            return False
        changed = False
        for end, mark in (((source, target), HEAD), ((target, source), TAIL))[: 1 + tail]:
            if self.at[end] == CIRCLE:
                self.at[end], self.reasons[end], changed = mark, reason, True
        return changed

    def complete(self) -> None:
        for middle, around in enumerate(self.around):
            for one, other in combinations(around, 2):
                ends = [end for end in (one, other) if self.at[end, middle] == CIRCLE]
                if ends and not self.at[one, other] and self._collides(one, middle, other):
                    self.settle(one, middle, Reason("collider", (one, other)))
                    self.settle(other, middle, Reason("collider", (other, one)))
        # Heads come first, since a tail is the bolder claim and a head can contradict it.
        rules = (self._through_cause, self._kite, self._screening, self._discriminating)
        while any(map(self._apply, (*rules, self._chain, self._detours))):
            pass

    def _apply(self, rule: Callable[[int, int], bool]) -> bool:
        return sum(rule(a, b) for a, b in self._edges) > 0

    def _collides(self, one: int, middle: int, other: int) -> bool:
        probable = all(
            self.at[end, middle] == HEAD or self._is_open(end, middle, HEAD) for end in (one, other)
        )
        return probable and self.witness.is_collider(one, middle, other)

    def _is_open(self, source: int, target: int, mark: int) -> bool:
        """Whether that mark is still to be had, and probable."""
        if mark == HEAD:
            free = self.at[source, target] == CIRCLE
        else:
            free = self.at[target, source] == CIRCLE and self.at[source, target] != TAIL
        return bool(free) and self.witness.is_probable(source, target, mark)

    def _causes(self, source: int, target: int) -> bool:
        return bool(self.at[target, source] == TAIL)

    def _screening(self, a: int, b: int) -> bool:
        """R1: w *-> a o-* b, where a screens w off from b."""
        if self._is_open(a, b, TAIL):
            for w in self.around[a]:
                apart = w != b and not self.at[w, b]
                if apart and self.at[w, a] == HEAD and self._screens_off(w, a, b):
                    return self.settle(a, b, Reason("screening", (w,)), tail=True)
        return False

    def _through_cause(self, a: int, b: int) -> bool:
        """R2: a -> m *-> b or a *-> m -> b, so b is no cause of a."""
        for m in self.around[a] if self._is_open(a, b, HEAD) else ():
            heads = self.at[a, m] == self.at[m, b] == HEAD
            if heads and (self._causes(a, m) or self._causes(m, b)):
                return self.settle(a, b, Reason("path", (m,)))
        return False

    def _kite(self, a: int, b: int) -> bool:
        """R3: a screens off two variables that collide at b."""
        if self._is_open(a, b, HEAD):
            sides = [v for v in self.around[a] if self.at[v, b] == HEAD and self.at[v, a] != HEAD]
            for one, other in combinations(sides, 2):
                if not self.at[one, other] and self._screens_off(one, a, other):
                    return self.settle(a, b, Reason("kite", (one, other)))
        return False

    def _discriminating(self, a: int, b: int) -> bool:
        """R4: w *-> ... <-> m <-* a o-* b, where every variable between w and a causes b."""
        if self.at[b, a] != CIRCLE:
            return False
        for m in self.around[a]:
            if self.at[a, m] == HEAD and self._causes(m, b):
                for w in self._discriminators(m, a, b):
                    if self._is_open(a, b, TAIL) and self._screens_off(w, a, b):
                        return self.settle(a, b, Reason("screening", (w,)), tail=True)
                    if self._is_open(b, a, HEAD) and self.witness.is_collider(w, a, b):
                        reason = Reason("collider", (w, b))
                        return any([self.settle(*e, reason) for e in ((m, a), (b, a), (a, b))])
        return False

    def _discriminators(self, first: int, a: int, b: int) -> Iterator[int]:
        waiting, seen = [first], {first, a, b}
        while waiting:
            collider = waiting.pop(0)
            for w in self.around[collider]:
                if w not in seen and self.at[w, collider] == HEAD:
                    if not self.at[w, b]:
                        seen.add(w)
                        yield w
                    elif self._causes(w, b) and self.at[collider, w] == HEAD:
                        seen.add(w)
                        waiting.append(w)

    def _chain(self, a: int, b: int) -> bool:
        """R8: a -> m -> b."""
        for m in self.around[a] if self._is_open(a, b, TAIL) else ():
            if self._causes(a, m) and self._causes(m, b):
                return self.settle(a, b, Reason("chain", (m,)), tail=True)
        return False

    def _detours(self, a: int, b: int) -> bool:
        """R9 and R10: a screens off two neighbours, each of which is b or may lead to b.

        A head at a from either side would make a a cause of the other, and so of b.
        """
        if self.at[a, b] != HEAD or not self._is_open(a, b, TAIL):
            return False
        firsts = [v for v in self.around[a] if v != b and self._may_lead(a, v)]
        leads = cache(lambda first: self._leads([a, first], b))
        for one, other in permutations([b, *firsts], 2):
            unshielded = other != b and (one == b or one < other) and not self.at[one, other]
            if unshielded and leads(one) and leads(other) and self._screens_off(one, a, other):
                return self.settle(a, b, Reason("detour", (one, other)), tail=True)
        return False

    def _may_lead(self, source: int, target: int) -> bool:
        return bool(self.at[target, source] != HEAD and self.at[source, target] != TAIL)

    def _leads(self, start: Sequence[int], goal: int) -> bool:
        """Whether a path of variables that screen off runs on to the goal, or to a cause of it."""
        paths = [list(start)]
        for _ in range(_MOST_STEPS):
            if not paths:
                break
            *_, before, last = path = paths.pop(0)
            if len(path) > 2 and not self._screens_off(*path[-3:]):
                continue
            if last == goal or self._causes(last, goal):
                return True
            onwards = (v for v in self.around[last] if v not in path and not self.at[before, v])
            paths += [[*path, v] for v in onwards if self._may_lead(last, v)]
        return False
