"""The phases of the search for the graph with the highest score."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from leafwise.graph.dag import moral_graph, parents_of
from leafwise.graph.knowledge import Constraints
from leafwise.scoring.guide import Guide
from leafwise.scoring.prior import StructurePrior
from leafwise.scoring.score import Score
from leafwise.scoring.subject import Family
from leafwise.search.interactions import find_interactions
from leafwise.search.leaks import is_mostly_trends, latent_guides, leaky_pairs
from leafwise.search.memo import entries_of
from leafwise.search.pool import Pool, guided_family
from leafwise.search.rounds import Means, Pace, Rounds
from leafwise.search.settle import Settler


class Effort(NamedTuple):
    pace: Pace  # of each phase
    beam_width: int = 0  # for the least explained variable
    seconds: float = 0.0  # modelled, for the hunt for interactions


EFFORTS = {
    "fast": Effort(Pace(rounds=2, patience=1, sweeps=40)),
    "default": Effort(Pace(rounds=6, patience=2, sweeps=60), beam_width=128, seconds=1.0),
    "thorough": Effort(Pace(rounds=20, patience=5, sweeps=400), beam_width=800, seconds=30.0),
}
PHASES = 3
_SKETCH = Pace(rounds=4, patience=1, sweeps=40)


class Search:
    """A search on a complete table."""

    def __init__(
        self, score: Score, constraints: Constraints, means: Means, start: np.ndarray | None = None
    ) -> None:
        self.score, self.constraints, self.means = score, constraints, means
        self._required = parents_of(constraints.required)
        parents = self._required if start is None else parents_of(start)
        self.rounds = self._rounds(self._exact_pool, parents)
        price = StructurePrior.of(len(parents)).price
        guides = (score.guide(child, price, by_least_squares=True) for child in range(len(parents)))
        self._sketches = list(map(self._sketch_pool, guides))
        self._settler = Settler(score)
        self._has_trends = bool(score.table.values)

    @property
    def dag(self) -> np.ndarray:
        return self.rounds.dag

    def run(
        self,
        effort: Effort,
        order: Sequence[int] | None = None,
        advance: Callable[[], None] = lambda: None,
    ) -> None:
        """Calls `advance` after each phase. It starts from the `order`, if there is one."""
        one_round = effort.pace._replace(rounds=1)
        self.sketch(order)
        advance()
        self._adapt_score()
        self.improve(effort.pace)
        advance()
        if effort.seconds and not self.means.deadline.passed():
            found = find_interactions(self.rounds, self.score, effort.beam_width, effort.seconds)
            if found and self.rounds.improve(one_round, self._propose):
                self.improve(effort.pace)
        self.settle()
        if self._rule_out_leaks():
            self.improve(effort.pace)
            self.settle()
        advance()

    def sketch(self, order: Sequence[int] | None = None) -> None:
        """A whole search under least squares, whose cost does not grow with the rows.

        It finds the many-parent sums and trends that no sequence of tables leads to.
        """
        start = self.rounds.graph
        sketch = self._rounds(self._sketches.__getitem__, start.parents)
        if order is not None:
            sketch.places[0] = np.argsort(self.constraints.arrange(order))
        sketch.improve(_SKETCH)
        self.rounds.graph, self.rounds.places = (
            self.rounds.scored(sketch.graph.parents),
            sketch.places,
        )
        self._has_trends = bool(self.score.table.values) or is_mostly_trends(
            self.score, self.rounds
        )
        if any(start.parents):
            self.rounds.consider(start)

    def improve(self, pace: Pace) -> None:
        self._settler.settle(self.rounds, most_passes=2)
        self.rounds.improve(pace, self._propose)

    def settle(self) -> None:
        """Afterwards no edge is worth dropping, and none worth adding."""
        self._settler.settle(self.rounds)

    def keeping(self, dag: np.ndarray) -> "Search":
        """A search at another graph, in which the edges that this one loses are forbidden."""
        if (dag == self.dag).all():
            return self
        dropped = self.dag & ~dag & ~dag.T
        forbidden = (self.constraints.forbidden | dropped | dropped.T) & ~dag
        return Search(self.score, replace(self.constraints, forbidden=forbidden), self.means, dag)

    def survey(self, margin: float) -> None:
        """Fill the pools with the guides' figures for families within reach of the graph's."""
        parents, pools, score = self.rounds.graph.parents, self.rounds.pools, self.score
        near, (_, threads, deadline) = moral_graph(self.dag), self.means
        is_summed = np.array([score.form(*family) != "table" for family in enumerate(parents)])
        sketched = is_summed | near[is_summed].any(axis=0)
        sketched |= bool(score.table.scales) and score.calibration.trusts_order

        def additions(node: int) -> list[int]:
            sources = (pools[node], self._sketches[node])[: 1 + sketched[node]]
            return [v for own in sources for v in own.best_additions(parents[node], margin)]

        for node, extras in enumerate(deadline.map(additions, range(len(pools)), threads)):
            near[node, extras or []] = near[extras or [], node] = True
        blankets, places = parents_of(near), [self.rounds.shuffled_places()]

        def fill(pool: Pool) -> None:
            pool.widen(parents[pool.variable], blankets[pool.variable])
            pool.explore(places)
            if sketched[pool.variable]:
                sketch = self._sketches[pool.variable]
                sketch.widen(parents[pool.variable], blankets[pool.variable])
                sketch.explore(places)
                entries = sketch.plausible(margin)
                self._suggest(pool, sketch.memo.masks[entries], sketch.memo.scores[entries])
            pool.add(parents[pool.variable])

        deadline.map(fill, pools, threads)

    def _propose(self, pool: Pool, blanket: Family) -> None:
        node, parents, places = pool.variable, self.rounds.graph.parents, self.rounds.places
        members = [other for other in blanket if node in parents[other]]
        tabled = [own for own in members if self.score.form(own, parents[own]) == "table"]
        # Any member of a table's family could be its child, and in a parity no climb would tell.
        pool.offer({child, *parents[child]} - {node} for child in tabled)
        trends = [v for v in (node, *members) if not self.score.is_counted(v, parents[v])]
        if not self._has_trends:
            # A lone trend would beat the tables of its reversals, so those are scored in full.
            for child in set(trends) - {node}:
                for extra in parents[child]:
                    family = tuple(sorted({*parents[node], child, extra} - {node}))
                    if pool.allowed[list(family)].all() and not self.means.deadline.passed():
                        pool.add(family)
        elif trends:  # tables know neither order nor values, so least squares proposes too
            self._suggest_sketched(pool, blanket)
        if self._has_trends and node in trends:
            return  # tables are no guide to its families
        winners = pool.explore(places)
        if self.score.is_discounted(node):  # then its tables are no lower bound
            for family in list(map(pool.family, dict.fromkeys(winners.tolist()))):
                if not self.means.deadline.passed():
                    pool.add(family)

    def _suggest_sketched(self, pool: Pool, blanket: Family) -> None:
        sketch = self._sketches[pool.variable]
        sketch.widen(self.rounds.graph.parents[pool.variable], blanket)
        winners = np.unique(sketch.explore(self.rounds.places[:1]))
        # A regression is quick, and gains much from the shape of its noise, which no guide sees.
        if self.score.layouts.basis.continuous[pool.variable]:
            for family in map(sketch.family, winners.tolist()):
                if not self.means.deadline.passed():
                    pool.add(family)
        else:
            self._suggest(pool, winners, sketch.memo.scores[entries_of(sketch.memo, winners)])

    def _suggest(self, pool: Pool, masks: np.ndarray, gains: np.ndarray) -> None:
        """Least squares' families, moved by as much as it misjudges the present one."""
        sketch, family = self._sketches[pool.variable], self.rounds.graph.parents[pool.variable]
        empty, sketched = self.score.family(pool.variable, ()), sketch.score(family)
        is_table = self.score.form(pool.variable, family) == "table"
        error = 0.0 if is_table else pool.score(family) - empty - sketched
        estimates = empty + gains + error * (gains / max(sketched, 1)).clip(0, 1)
        pool.suggest(sketch.candidates, masks, estimates)

    def _rule_out_leaks(self) -> bool:
        """Forbid the pairs that only coarse answers link. Returns whether the graph had one."""
        if self.means.deadline.passed() or not (guides := latent_guides(self.score, self.rounds)):
            return False
        latent = self._rounds(
            lambda child: self._sketch_pool(guides[child]), self.rounds.graph.parents
        )
        latent.improve(_SKETCH._replace(patience=2))
        leaks = leaky_pairs(self.score, self.dag, latent.dag, self.constraints.required)
        if not (leaks & self.dag).any():
            return False
        self.constraints = replace(self.constraints, forbidden=self.constraints.forbidden | leaks)
        self._sketches = [self._sketch_pool(pool.guide) for pool in self._sketches]
        self._settler = Settler(self.score)
        self.rounds = self._rounds(self._exact_pool, latent.graph.parents)
        return True

    def _adapt_score(self) -> None:
        """Fit the score's mixture to the families found so far, and score them again."""
        if self.means.deadline.passed():
            return
        old, parents = self.rounds, self.rounds.graph.parents
        self.score = self._settler.score = self.score.adapted(parents)
        self.rounds = self._rounds(self._exact_pool, parents)
        self.rounds.places = old.places
        for pool, previous in zip(self.rounds.pools, old.pools, strict=True):
            pool.restart(previous.slot)
            pool.scans = previous.scans

    def _rounds(self, make_pool: Callable[[int], Pool], parents: list[Family]) -> Rounds:
        pools = list(map(make_pool, range(len(parents))))
        return Rounds(pools, list(parents), self.score.table.mass.sum(), self.means)

    def _exact_pool(self, child: int) -> Pool:
        score, prior = self.score, self.score.prior

        def posterior(family: Family) -> float:
            return score.family(child, family) + prior.log_odds(len(family))

        guide = score.guide(child, prior.price, by_least_squares=False)
        return Pool(guide, posterior, self._required[child], ~self.constraints.forbidden[:, child])

    def _sketch_pool(self, guide: Guide) -> Pool:
        child = guide.child.variable
        estimate = cache(partial(guided_family, guide))
        return Pool(guide, estimate, self._required[child], ~self.constraints.forbidden[:, child])
