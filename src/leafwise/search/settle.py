"""Single steps under the exact score, until no edge is worth dropping and none worth adding."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from leafwise.graph.dag import descendants, makes_cycle
from leafwise.scoring.score import Score
from leafwise.scoring.subject import Family
from leafwise.search.pool import Pool
from leafwise.search.rounds import Rounds

_GAIN = 1e-6  # nats, above rounding
_DOUBT = 2.0  # nats by which least squares may underrate an addition that only just gains
_TABLES_DOUBT = 3.0  # the same for a scan of tables, which may be from before the prior adapted
_SURELY_NEEDED = 100.0  # nats for a parent, by least squares
_TRIED_TOGETHER = 2  # additions, of which the best is taken if it gains


class Settler:
    def __init__(self, score: Score) -> None:
        self.score = score
        self._is_last = False
        self._hopes: dict[tuple[int, Family], list[int]] = {}

    def settle(self, rounds: Rounds, most_passes: int | None = None) -> None:
        self._is_last = False
        for _ in count() if most_passes is None else range(most_passes):
            if not self._one_step_each(rounds):
                if self._is_last or most_passes:
                    break
                self._is_last = True
        rounds.places[0] = rounds.shuffled_places()

    def _one_step_each(self, rounds: Rounds) -> bool:
        (parents, scores), later = rounds.graph, descendants(rounds.dag)

        def best_step(pool: Pool) -> Family | None:
            family = parents[pool.variable]
            for steps in self._steps(pool, family, later[pool.variable]):
                if rounds.means.deadline.passed():
                    break
                best = max(steps, key=pool.score, default=family)
                if pool.score(best) > pool.score(family) + _GAIN:
                    return best
            return None

        steps = rounds.means.deadline.map(best_step, rounds.pools, rounds.means.threads)
        moves = [
            (pool, own) for pool, own in zip(rounds.pools, steps, strict=True) if own is not None
        ]
        moves.sort(key=lambda move: scores[move[0].variable] - move[0].score(move[1]))
        for pool, family in moves:
            if not makes_cycle(parents, {pool.variable: family}):
                parents[pool.variable], scores[pool.variable] = family, pool.score(family)
            pool.add(family)
        return bool(moves)

    def _steps(self, pool: Pool, family: Family, later: np.ndarray) -> Iterator[list[Family]]:
        """The families with one parent fewer, then batches of those with one more."""
        optional = [parent for parent in family if parent not in pool.required]
        fewer = [tuple(other for other in family if other != parent) for parent in optional]
        yield (
            fewer
            if self._is_last
            else [
                own
                for own, parent in zip(fewer, optional, strict=True)
                if self._may_be_idle(pool, own, parent)
            ]
        )
        extras = [extra for extra in self._hopeful(pool, family) if not later[extra]]
        for first in range(0, len(extras), _TRIED_TOGETHER):
            yield [tuple(sorted((*family, extra))) for extra in extras[first:][:_TRIED_TOGETHER]]

    def _may_be_idle(self, pool: Pool, others: Family, parent: int) -> bool:
        """Only the pass that proves the graph settled tries the hopeless drops."""
        return self.score.hopes(pool.variable, others, np.array([parent]))[0] < _SURELY_NEEDED

    def _hopeful(self, pool: Pool, family: Family) -> list[int]:
        """The additions that a table or least squares gives any hope, the likeliest first."""
        if (pool.variable, family) not in self._hopes:
            allowed = pool.allowed.copy()
            allowed[list(family)] = False
            extras, hope = np.flatnonzero(allowed), np.full(len(allowed), -np.inf)
            if len(extras):
                hope[extras] = (
                    self.score.hopes(pool.variable, family, extras)
                    - self.score.prior.price
                    + _DOUBT
                )
            scanned, gains = pool.scan(family)
            hope[scanned] = np.maximum(hope[scanned], gains + _TABLES_DOUBT)
            ranked = np.argsort(-hope, kind="stable")[: (hope > 0).sum()]
            self._hopes[pool.variable, family] = ranked.tolist()
        return self._hopes[pool.variable, family]
