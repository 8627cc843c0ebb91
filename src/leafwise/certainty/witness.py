"""The independences that the data show directly, around a learned DAG.

A missing edge is no witness, since a search also drops an edge to save parameters. A pair counts
as independent only beside a second test, with one variable more or fewer, that finds it dependent.
That shows that the rows had the power to tell.
"""

import math
from collections.abc import Callable, Iterator
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from leafwise.graph.dag import descendants, edges_of, parents_of
from leafwise.graph.knowledge import Constraints

Given = frozenset[int]
_DENSE = 0.25  # of all pairs; real tables of a dozen columns usually link more


class Standards(NamedTuple):
    """All but the last two are z-scores.

    A false collider starts an absurd arrow, and real tables offer many by chance cancellation. A
    false screening only extends one. So colliders are held to more.
    """

    unrelated: float = 1.8  # at most, for a collider's ends
    colliding: float = 3.0  # at least, for them given the middle
    screened: float = 3.0  # at most, for two variables given the one between
    unscreened: float = 1.5  # at least, for them without it
    contrast: float = 1.0  # at least, between the tests with and without the middle
    separated: float = 1.3  # at most, for an edge to be dropped
    induced: float = 3.5  # at least, for its ends given the collider
    glaring: float = 7.0  # at least, for a collider's ends given it, to rule out a cancellation
    probable: float = 0.9
    most_dropped: int = 2  # from a family, in the search for a set that separates an edge


def standards_for(dag: np.ndarray) -> Standards:
    """Where many pairs are linked, a missing edge is more often a weak one than none.

    A screening must then be as clear as a collider.
    """
    usual = Standards()
    if dag.sum() <= _DENSE * math.comb(len(dag), 2):
        return usual
    return usual._replace(screened=usual.unrelated, unscreened=usual.induced)


class DagWitness:
    def __init__(
        self,
        dag: np.ndarray,
        dependence: Callable[[int, int, list[int]], float],
        arrows: np.ndarray,
        measured: int,
        standards: Standards = Standards(),  # noqa: B008 (it is immutable)
    ) -> None:
        """`arrows` are posterior probabilities. Variables from `measured` on are drawn factors."""
        self.dag, self.dependence, self.arrows = dag, dependence, arrows
        self.measured, self.standards = measured, standards
        self.parents = list(map(frozenset, parents_of(dag)))
        self.lineage = descendants(dag).T | np.eye(len(dag), dtype=bool)  # [variable, ancestor]
        self._relevant = cache(self._relevant_parents)
        self.separators: dict[frozenset[int], Given] = {}  # of the edges that were dropped
        self.in_doubt = np.zeros_like(dag)  # edges whose direction a hidden cause may have forced

    def rule_out_cancellations(self) -> None:
        """Gives a glaring collider's arrows the probability of the graphs that link its ends.

        Those graphs can point anywhere, but fit only if two strong paths cancel exactly. In a
        narrow table, where an edge is cheap, they would keep the plainest collider from its marks.
        """
        sampled, standards = self.arrows, self.standards
        self.arrows, joined = sampled.copy(), sampled + sampled.T
        for middle, parents in enumerate(self.parents):
            for one, other in combinations(sorted(parents), 2):
                unsure = sampled[[one, other], middle].min() < standards.probable
                if not unsure or self.dag[one, other] or self.dag[other, one]:
                    continue
                if self.is_collider(one, middle, other, standards.glaring):
                    children = np.flatnonzero(self.dag[middle]).tolist()
                    for edge in [(one, middle), (other, middle), *((middle, v) for v in children)]:
                        credited = min(sampled[edge] + joined[one, other], joined[edge])
                        self.arrows[edge] = max(self.arrows[edge], credited)

    def drop_separable(
        self, known: Constraints, spared: np.ndarray, stop: Callable[[], bool]
    ) -> np.ndarray:
        """The skeleton without the edges that only make up for a hidden cause.

        A DAG must direct an edge between two effects of a hidden cause, and then needs further
        edges for what conditioning on a collider adds. Their ends are independent without it.
        The edges out of `spared` variables stay.
        """
        linked = self.dag | self.dag.T
        skeleton = linked.copy()
        for source, target in edges_of(self.dag & ~known.required & ~spared[:, None]):
            if max(source, target) >= self.measured or stop():
                continue
            may_follow = ~(known.forbidden[source] & known.forbidden[target])
            corners = frozenset(
                np.flatnonzero(linked[source] & linked[target] & may_follow).tolist()
            )
            if corners and (found := self._separate(source, target, corners)) is not None:
                self.separators[frozenset((source, target))] = found
                skeleton[source, target] = skeleton[target, source] = False
                around = [source, target, *(corners - found)]
                self.in_doubt[around] = self.in_doubt[:, around] = True
        return skeleton

    def _separate(self, source: int, target: int, corners: Given) -> Given | None:
        others, test = self.parents[target] - {source}, self.dependence
        for size in range(1, self.standards.most_dropped + 1):
            for dropped in map(frozenset, combinations(sorted(others & corners), size)):
                # A corner's own parents may have to stand in for it.
                stand_ins = frozenset().union(*(self.parents[v] for v in dropped)) - dropped
                for given in dict.fromkeys(
                    (others - dropped, (others | stand_ins) - dropped - {source})
                ):
                    without = test(source, target, sorted(given))
                    if without < self.standards.separated:
                        beside = test(source, target, sorted(given | dropped))
                        if beside > self.standards.induced:
                            return given
        return None

    def is_collider(self, one: int, middle: int, other: int, least: float = 0.0) -> bool:
        test, standards = self.dependence, self.standards
        for given in self._separating(one, middle, other):
            without = test(one, other, sorted(given))
            if middle in given or not without <= standards.unrelated:
                return False
            if test(one, other, sorted(given | {middle})) > max(
                least, standards.colliding, without + standards.contrast
            ):
                # In a parity any of the three could be the middle, and no two are dependent.
                return any(
                    test(end, middle, sorted(given)) > standards.colliding for end in (one, other)
                )
        return False

    def screens_off(self, one: int, middle: int, other: int) -> bool:
        test, standards = self.dependence, self.standards
        for given in self._separating(one, middle, other):
            within = test(one, other, sorted(given))
            if middle not in given or not within <= standards.screened:
                return False
            if test(one, other, sorted(given - {middle})) > max(
                standards.unscreened, within + standards.contrast
            ):
                return True
        return False

    def is_probable(self, source: int, target: int, mark: int) -> bool:
        either_way = self.in_doubt[source, target]
        chance = self.arrows[source, target] + self.arrows[target, source] * either_way
        return max(source, target) < self.measured and chance >= self.standards.probable

    def _separating(self, one: int, middle: int, other: int) -> Iterator[Given]:
        """Sets that should separate the pair: a small one, then those that reveal interactions."""
        if max(one, middle, other) >= self.measured:  # a factor is drawn to fit, and is no witness
            return
        if (pair := frozenset((one, other))) in self.separators:
            yield self.separators[pair]
            return
        ends = [(a, b) for a, b in ((one, other), (other, one)) if not self.lineage[a, b]]
        earlier, later = min(ends, key=lambda own: len(self._relevant(*own)))
        given = self._relevant(earlier, later)
        sets = [given, given | self.parents[middle] - pair]
        if middle in given:
            sets += [self.parents[later], self.parents[later] | self.parents[middle] - pair]
        yield from dict.fromkeys(sets)

    def _relevant_parents(self, earlier: int, later: int) -> Given:
        """The later one's parents that share ancestors with the earlier, or with such a parent."""
        reach, given = self.lineage[earlier].copy(), frozenset[int]()
        while more := {p for p in self.parents[later] - given if (self.lineage[p] & reach).any()}:
            given, reach = given | more, reach | self.lineage[sorted(more)].any(axis=0)
        return given
