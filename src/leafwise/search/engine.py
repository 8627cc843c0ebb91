"""The search's rounds: widen the pools around the best graph, then anneal orders over them."""

import math
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from leafwise.counting.sample import lay_out
from leafwise.graph.dag import descendants, from_parents, moral_graph, parents_of, topological_order
from leafwise.graph.knowledge import Constraints
from leafwise.runtime.threads import thread_map
from leafwise.scoring.families import FamilyScorer
from leafwise.scoring.linear import dummy_correlations
from leafwise.scoring.scores import COMPONENTS, edge_price, fit_mixture
from leafwise.search.anneal import anneal, best_families, build_landscape
from leafwise.search.beam import beam, beam_widths
from leafwise.search.crossover import Graph, cross
from leafwise.search.parity import ParityScreen
from leafwise.search.pool import Family, Pool
from leafwise.search.screen import Screen
from leafwise.table.table import Table


class Effort(NamedTuple):
    rounds: int  # in each phase, at most
    patience: int  # rounds without a gain that end a phase
    sweeps: int  # of one annealing chain
    beam_width: int  # for the least explained variable, among 40 or more
    seconds: float  # for interactions in a modest table; modelled, so no clock changes a result


EFFORTS = {
    "fast": Effort(2, 1, 40, 0, 0.0),
    "default": Effort(6, 2, 100, 128, 1.0),
    "thorough": Effort(20, 5, 400, 800, 30.0),
}
_LEAST_SQUARES = Effort(4, 1, 40, 0, 0.0)
_PARITIES_PER_SECOND = 3e7


class Search:
    """A search on a complete table. `graph` is always the best found so far."""

    def __init__(
        self,
        table: Table,
        constraints: Constraints,
        score: str,
        rng: np.random.Generator,
        threads: int = 1,
        deadline: float = math.inf,
        start: np.ndarray | None = None,
    ) -> None:
        self.table, self.constraints, self.score = table, constraints, score
        self.rng, self.threads, self.deadline = rng, threads, deadline
        self.sample, self.children = lay_out(table)
        self.pools = self._new_pools(score)
        self.linear_pools: list[Pool] = []
        self.graph = self._scored(parents_of(constraints.required if start is None else start))
        # One chain polishes, and one roams as far as the scores' size allows. Their number is
        # fixed, so threads cannot change the result.
        self.heats = (15.0, min(max(table.mass.sum() / 16, 150.0), 5000.0))
        self.places = [self._shuffled_places() for _ in self.heats]
        self.cut_short = False

    @property
    def dag(self) -> np.ndarray:
        return from_parents(self.graph.parents)

    def start_from_order(self, order: Sequence[int]) -> None:
        self.places[0] = np.argsort(self.constraints.arrange(order))

    def start_from_least_squares(self) -> None:
        """A whole search under the linear score, whose cost does not grow with the rows.

        It finds the many-parent additive families that no sequence of tables leads to.
        """
        pools, graph = self.pools, self.graph
        correlations, first_dummy = dummy_correlations(self.table)
        self.sample = self.sample._replace(correlations=correlations, first_dummy=first_dummy)
        self.pools = self._new_pools("linear")
        self.graph = self._scored(graph.parents)
        self.improve(_LEAST_SQUARES)
        self.linear_pools, self.pools = self.pools, pools
        self.graph = self._scored(self.graph.parents)
        if any(graph.parents):
            self.graph = cross(self.graph, graph)

    def run(self, effort: Effort, advance: Callable[[], None] = lambda: None) -> None:
        """Three phases, with a call to `advance` after each."""
        self.start_from_least_squares()
        self._round(effort.sweeps)
        advance()
        if self.score == "adaptive" and not self._out_of_time():
            self._adapt_prior()
        self.improve(effort)
        advance()
        if effort.seconds and self._find_interactions(effort) and self._round(effort.sweeps):
            self.improve(effort)
        advance()

    def improve(self, effort: Effort) -> None:
        idle = 0
        for _ in range(effort.rounds):
            idle = 0 if self._round(effort.sweeps) else idle + 1
            if idle == effort.patience or self._out_of_time():
                break

    def _round(self, sweeps: int) -> bool:
        """Returns whether the graph gained."""
        dag, before = self.dag, self.graph.scores.sum()
        blankets, children = parents_of(moral_graph(dag)), parents_of(dag.T)

        def widen(pool: Pool) -> None:
            node, parents = pool.variable, self.graph.parents
            pool.widen(parents[node], blankets[node])
            # Any member of a family could be its child, and in a parity no climb would tell.
            tabled = [c for c in children[node] if not self.pools[c].is_additive(parents[c])]
            pool.offer([{child, *parents[child]} - {node} for child in tabled])
            pool.explore(self.places)

        self._each(widen, self.pools)
        for pool in self.pools:
            pool.sift()
        land = build_landscape(self.pools)

        def chain(start: tuple[float, np.random.Generator]) -> tuple[np.ndarray, Graph]:
            heats = np.append(np.geomspace(start[0], 1.0, sweeps), [1e-3] * 3)
            place = anneal(land, self.places[0], heats, start[1])
            chosen = best_families(land, place)[1]
            parents = list(map(Pool.family, self.pools, land.masks[chosen].tolist()))
            return place, self._scored(parents)

        starts = list(zip(self.heats, self.rng.spawn(len(self.heats)), strict=True))
        ends = thread_map(chain, starts, self.threads)
        for _, graph in ends:
            self.graph = cross(self.graph, graph)
        self.places = [self._shuffled_places(), ends[-1][0]]
        return bool(self.graph.scores.sum() > before + 1)

    def _adapt_prior(self) -> None:
        """Weigh the score's components by how well they explain the families found so far."""
        components = np.empty((len(self.pools), COMPONENTS))
        for pool, family in zip(self.pools, self.graph.parents, strict=True):
            pool.scorer.as_table(family, components[pool.variable])
        mixture = fit_mixture(components[[bool(family) for family in self.graph.parents]])
        old, self.pools = self.pools, self._new_pools(self.score, mixture)
        for pool, previous in zip(self.pools, old, strict=True):
            pool.restart(previous.slot)
            pool.scans = previous.scans
        self.graph = self._scored(self.graph.parents)

    def _find_interactions(self, effort: Effort) -> bool:
        """Look for families that no single step leads to. Returns whether any was pooled."""
        possible = ~descendants(self.dag)
        screen = Screen(self.sample, self.table.counts, self.rng)
        count, rows = len(self.pools), len(screen.rows)
        seconds = effort.seconds * max(count / 200, 1) * math.sqrt(max(rows / 10_000, 1))
        widest = effort.beam_width * min(count / 40, 1)
        widths = beam_widths(self.pools, self.graph.scores, screen, widest, seconds)
        parity = ParityScreen(self.sample, self.table.counts, self.rng)
        # The variables with the widest beams are the likeliest parities too.
        parities = seconds * _PARITIES_PER_SECOND * (widths + 1) / (widths + 1).sum()
        pooled = sum(int(pool.memo.size[0]) for pool in self.pools)

        def find(pool: Pool) -> None:
            node = pool.variable
            family, among = self.graph.parents[node], possible[node] & pool.allowed
            beam(pool, screen, self.graph.scores[node], among, widths[node])
            among[list(family)] = False
            for members in parity.suspects(pool.scorer.child, family, among, parities[node]):
                pool.offer([members, {*family, *members}], self.graph.scores[node] - 3)

        self._each(find, sorted(self.pools, key=lambda pool: -widths[pool.variable]))
        return sum(int(pool.memo.size[0]) for pool in self.pools) != pooled

    def _each(self, work: Callable[[Pool], None], pools: Sequence[Pool]) -> None:
        thread_map(lambda pool: None if self._out_of_time() else work(pool), pools, self.threads)

    def _out_of_time(self) -> bool:
        self.cut_short = time.monotonic() > self.deadline
        return self.cut_short

    def _new_pools(self, score: str, mixture: np.ndarray | None = None) -> list[Pool]:
        price = edge_price(self.table.variables) if score in ("adaptive", "linear") else 0.0
        required = parents_of(self.constraints.required)
        return [
            Pool(
                FamilyScorer(self.sample, child, score, mixture),
                required[child.variable],
                ~self.constraints.forbidden[:, child.variable],
                price,
            )
            for child in self.children
        ]

    def _scored(self, parents: list[Family]) -> Graph:
        return Graph(parents, np.array(list(map(Pool.score, self.pools, parents))))

    def _shuffled_places(self) -> np.ndarray:
        """Each variable's rank in a random order of the best graph."""
        shuffled = self.rng.permutation(len(self.pools)).tolist()
        return np.argsort(topological_order(self.dag, shuffled))
