"""The posterior probability of every arrow, under the one score.

Scoring every family would take too long. So warm chains first roam over the guides' figures, the
families that they visit are scored, and the chains that count run on those alone.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from leafwise.certainty.gibbs import sample_families
from leafwise.search.anneal import Landscape, build_landscape
from leafwise.search.engine import Search
from leafwise.search.pool import Pool

_ALL_FAMILIES_UP_TO = 6  # variables
_PLAUSIBLE = 7.0  # nats behind one of its own subsets, within which a family is kept
_CHAINS, _RESTARTS = 4, 2  # fixed, so that threads cannot change the result
_WARM, _COOLING_SWEEPS = 4.0, 8  # each restart begins so, to cross the valleys between classes
_SCOUTING, _SCOUTING_ROUNDS, _SCOUTING_SWEEPS = 1.5, 2, 8
_SWEEPS, _SWEEPS_IF_NARROW = 20, 2400  # after each restart; a narrow table's cost next to nothing
_MOVES = 4000  # at least, in that time
_DISAGREEMENT = 0.6  # between two chains' probabilities of one pair's being joined


class Posterior(NamedTuple):
    arrows: np.ndarray  # [source, target]
    disputed: np.ndarray  # bool [variable, variable]: pairs on which the chains disagree


def sample_posterior(search: Search, surcharge: np.ndarray | None = None) -> Posterior | None:
    """None if time ran out. `surcharge` [source, target] is a further price for some arrows."""
    pools, (_, threads, deadline) = search.rounds.pools, search.means
    if is_narrow := len(pools) <= _ALL_FAMILIES_UP_TO:
        deadline.map(_score_every_family, pools, threads)
    else:
        search.survey(_PLAUSIBLE)
        for _ in range(_SCOUTING_ROUNDS):
            if not deadline.passed():
                _scout(search, surcharge)
    if deadline.passed():
        return None
    chains = _Chains(
        search, [pool.exact_entries(None if is_narrow else _PLAUSIBLE) for pool in pools], surcharge
    )
    sweeps = _SWEEPS_IF_NARROW if is_narrow else max(_SWEEPS, _MOVES // max(len(chains.pairs), 1))
    visits = chains.run(1.0, sweeps, _RESTARTS)
    if len(visits) < _CHAINS:
        return None
    arrows = [chains.arrows(own) for own in visits]
    joined = np.array([own + own.T for own in arrows])
    return Posterior(np.mean(arrows, axis=0, dtype=float), np.ptp(joined, axis=0) > _DISAGREEMENT)


def _score_every_family(pool: Pool) -> None:
    allowed = np.flatnonzero(pool.allowed).tolist()
    pool.offer(own for size in range(len(allowed) + 1) for own in combinations(allowed, size))


def _scout(search: Search, surcharge: np.ndarray | None) -> None:
    pools = search.rounds.pools
    chains = _Chains(search, [pool.plausible(_PLAUSIBLE) for pool in pools], surcharge)
    visited = sum(chains.run(_SCOUTING, _SCOUTING_SWEEPS, 1), np.zeros(len(chains.land.masks))) > 0
    ends = np.append(chains.land.first_family[1:], len(visited))

    def score_visited(pool: Pool) -> None:
        own = slice(chains.land.first_family[pool.variable], ends[pool.variable])
        for family in list(map(pool.family, chains.land.masks[own][visited[own]].tolist())):
            if not search.means.deadline.passed():
                pool.add(family)

    search.means.deadline.map(score_visited, pools, search.means.threads)


class _Chains:
    """Over some entries of each pool's memo, from the search's graph."""

    def __init__(
        self, search: Search, entries: list[np.ndarray], surcharge: np.ndarray | None
    ) -> None:
        self.means, masks, scores, start = search.means, [], [], []
        for pool, family, own in zip(
            search.rounds.pools, search.rounds.graph.parents, entries, strict=True
        ):
            present = pool.mask(family)
            own = own[pool.memo.masks[own] != present]
            own_masks = np.append(pool.memo.masks[own], present)
            own_scores = np.append(pool.memo.scores[own], pool.score(family))
            if surcharge is not None:
                members = own_masks[:, None] >> np.arange(len(pool.candidates)) & 1
                own_scores -= members @ surcharge[pool.candidates, pool.variable]
            ranked = np.argsort(-own_scores, kind="stable")
            masks.append(own_masks[ranked])
            scores.append(own_scores[ranked])
            start.append(ranked.argmax())
        self.land: Landscape = build_landscape(search.rounds.pools, masks, scores)
        self.start = self.land.first_family + start
        self._near = np.repeat(np.arange(len(start)), np.diff(self.land.first_link))
        self.pairs = np.column_stack([self._near, self.land.other])[self._near < self.land.other]

    def run(self, temperature: float, sweeps: int, restarts: int) -> list[np.ndarray]:
        """For each chain that had time, the share of its sweeps that visited each family."""
        cooling = np.geomspace(_WARM, temperature, _COOLING_SWEEPS + 1)[:-1]
        temperatures = np.append(cooling, np.full(sweeps, temperature))

        def chain(rng: np.random.Generator) -> np.ndarray:
            visits = np.zeros(len(self.land.masks))
            for _ in range(restarts):
                chances = rng.random((len(temperatures), len(self.pairs), 2))
                pairs, chosen = rng.permutation(self.pairs), self.start.copy()
                sample_families(self.land, pairs, chosen, temperatures, chances, visits)
            return visits / (sweeps * restarts)

        rng, threads, deadline = self.means
        return [own for own in deadline.map(chain, rng.spawn(_CHAINS), threads) if own is not None]

    def arrows(self, shares: np.ndarray) -> np.ndarray:
        land, arrows = self.land, np.zeros((len(self.start),) * 2, np.float32)
        ends = np.append(land.first_family[1:], len(shares))
        for child, (first, end) in enumerate(zip(land.first_family, ends, strict=True)):
            links = slice(*land.first_link[child : child + 2])
            has = (land.masks[first:end, None] & land.bit_here[links]) != 0
            arrows[land.other[links], child] = shares[first:end] @ has
        return arrows
