"""Rounds of the search: widen the pools around the best graph, then anneal orders over them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from leafwise.graph.dag import from_parents, moral_graph, parents_of, topological_order
from leafwise.runtime.deadline import Deadline
from leafwise.scoring.subject import Family
from leafwise.search.anneal import Landscape, anneal, best_families, build_landscape, cooling
from leafwise.search.crossover import Graph, cross
from leafwise.search.pool import Pool

# The first temperatures, in nats. One chain polishes. The other roams, as far as the scores' size
# allows. Their number is fixed, so threads cannot change the result.
_POLISHING = 15.0
_ROAMING_PER_ROW, _LEAST_ROAMING, _MOST_ROAMING = 1 / 16, 150.0, 5000.0
_WORTHWHILE = 1.0  # nats that a round must gain to count


class Pace(NamedTuple):
    rounds: int  # at most
    patience: int  # rounds without a gain that end them
    sweeps: int  # of one annealing chain


class Means(NamedTuple):
    rng: np.random.Generator
    threads: int
    deadline: Deadline


class Rounds:
    """`graph` is always the best found so far, under the pools' own score."""

    def __init__(self, pools: list[Pool], parents: list[Family], rows: float, means: Means) -> None:
        self.pools, self.means = pools, means
        self.graph = self.scored(parents)
        roaming = min(max(rows * _ROAMING_PER_ROW, _LEAST_ROAMING), _MOST_ROAMING)
        self.temperatures = (_POLISHING, roaming)
        self.places = [self.shuffled_places() for _ in self.temperatures]  # [order, variable]

    @property
    def dag(self) -> np.ndarray:
        return from_parents(self.graph.parents)

    def improve(self, pace: Pace, propose: Callable[[Pool, Family], None] | None = None) -> bool:
        """Returns whether the graph gained.

        `propose` may add families to a pool, given its variable's Markov blanket.
        """
        idle, gained = 0, False
        for _ in range(pace.rounds):
            if idle == pace.patience or self.means.deadline.passed():
                break
            before = self.graph.scores.sum()
            self._widen(propose)
            self._anneal(pace.sweeps)
            idle = 0 if self.graph.scores.sum() > before + _WORTHWHILE else idle + 1
            gained |= not idle
        return gained

    def scored(self, parents: list[Family]) -> Graph:
        """A family that there is no time to score gets -inf."""

        def score(pool: Pool) -> float:
            return pool.score(parents[pool.variable])

        scores = self.means.deadline.map(score, self.pools, self.means.threads)
        return Graph(parents, np.array([-np.inf if own is None else own for own in scores]))

    def consider(self, graph: Graph) -> None:
        if np.isfinite(graph.scores).all() and np.isfinite(self.graph.scores).all():
            self.graph = cross(self.graph, graph)

    def shuffled_places(self) -> np.ndarray:
        """Each variable's rank in a random order of the best graph."""
        shuffled = self.means.rng.permutation(len(self.pools)).tolist()
        return np.argsort(topological_order(self.dag, shuffled))

    def _widen(self, propose: Callable[[Pool, Family], None] | None) -> None:
        blankets = parents_of(moral_graph(self.dag))

        def widen(pool: Pool) -> None:
            pool.widen(self.graph.parents[pool.variable], blankets[pool.variable])
            if propose:
                propose(pool, blankets[pool.variable])
            else:
                pool.explore(self.places)

        self.means.deadline.map(widen, self.pools, self.means.threads)

    def landscape(self) -> Landscape:
        for pool in self.pools:
            pool.sift()
        masks = [pool.memo.masks[pool.good] for pool in self.pools]
        return build_landscape(
            self.pools, masks, [pool.memo.scores[pool.good] for pool in self.pools]
        )

    def _anneal(self, sweeps: int) -> None:
        land = self.landscape()

        def chain(start: tuple[float, np.random.Generator]) -> tuple[np.ndarray, list[Family]]:
            place = anneal(land, self.places[0], cooling(start[0], sweeps), start[1])
            chosen = best_families(land, place)[1]
            return place, list(map(Pool.family, self.pools, land.masks[chosen].tolist()))

        rng, threads, deadline = self.means
        starts = list(zip(self.temperatures, rng.spawn(len(self.temperatures)), strict=True))
        for place, parents in filter(None, deadline.map(chain, starts, threads)):
            graph = self.scored(parents)
            self.consider(graph)
            self.places[1] = place
            for pool, family in zip(self.pools, graph.parents, strict=True):
                if np.isfinite(graph.scores[pool.variable]):
                    pool.add(family)
        self.places[0] = self.shuffled_places()
