"""Hidden causes of three or more variables.

A search cannot name such a cause, and links its effects to each other instead. Their correlations
then have low rank: each pair's is the product of two loadings. So a factor grows from a triangle
of edges, and is kept where its loadings cost less than the edges that they replace.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from leafwise.graph.dag import edges_of, parents_of
from leafwise.scoring.least_squares import term_price
from leafwise.scoring.score import Score

_MOST_RANK = 3  # a hidden variable with four unordered levels
_MOST_MEMBERS, _MOST_SEEDS_PER_VARIABLE = 40, 1
_PRIOR, _PER_CHANCE = 4.0, 1.5  # nats against a factor, and times the log of the triangles tried
# No real trait is exactly one number, so a factor may misfit by this share of what it explains.
_FORGIVEN = 0.02
_MOST_SHARED = 0.9  # of a member's variance; with more, the member itself is the cause
_LEAST_SHARED = 0.02
_FITTING_STEPS = 12
_PATIENCE = 2  # members that join without a gain, before a factor stops growing


class Factor(NamedTuple):
    members: tuple[int, ...]
    loadings: np.ndarray  # [column of the members, dimension]
    kept: list[tuple[int, int]]  # pairs of members that stay linked besides
    gain: float  # nats over the edges that it replaces


class Correlations:
    """Of each variable's line if it acts by trends, or else of all its columns, whitened."""

    def __init__(self, score: Score, parents: Sequence[tuple[int, ...]]) -> None:
        self.moments = moments = score.layouts.moments
        blocks = []
        for variable in range(len(parents)):
            readings = moments.readings[variable]
            by_line = score.calibration.trusts_order or score.layouts.basis.continuous[variable]
            mask = int(readings[0] if by_line else readings.max())
            blocks.append(
                moments.first_column[variable]
                + np.flatnonzero(mask >> np.arange(mask.bit_length()) & 1)
            )
        self.columns = blocks
        self.whitening = [
            np.linalg.inv(
                np.linalg.cholesky(moments.correlations[np.ix_(own, own)] + 1e-6 * np.eye(len(own)))
            )
            for own in blocks
        ]

    def between(self, rows: Sequence[int], columns: Sequence[int]) -> np.ndarray:
        ends = [np.concatenate([self.columns[v] for v in own]) for own in (rows, columns)]
        return (
            self.whitener(rows)
            @ self.moments.correlations[np.ix_(*ends)]
            @ self.whitener(columns).T
        )

    def whitener(self, variables: Sequence[int]) -> np.ndarray:
        starts = self.starts(variables)
        matrix = np.zeros((starts[-1], starts[-1]))
        for variable, start, end in zip(variables, starts, starts[1:], strict=False):
            matrix[start:end, start:end] = self.whitening[variable]
        return matrix

    def starts(self, variables: Sequence[int]) -> np.ndarray:
        return np.cumsum([0, *(len(self.columns[v]) for v in variables)])


class FactorSearch:
    def __init__(
        self, score: Score, dag: np.ndarray, eligible: np.ndarray, required: np.ndarray
    ) -> None:
        """Only `eligible` variables can have a hidden cause, and `required` edges always stay."""
        self.score, self.correlations = score, Correlations(score, parents_of(dag))
        self.skeleton = (dag | dag.T) & ~(required | required.T) & np.outer(eligible, eligible)
        self.rows = float(score.table.mass.sum())

    def run(self, stop: Callable[[], bool]) -> list[Factor]:
        factors, tried = [], list[set[int]]()
        triangles = list(self._triangles())
        self._prior = _PRIOR + _PER_CHANCE * math.log(len(triangles) or 1)
        for seed in triangles[: _MOST_SEEDS_PER_VARIABLE * len(self.skeleton)]:
            intact = all(self.skeleton[pair] for pair in combinations(seed, 2))
            if intact and not any(own.issuperset(seed) for own in tried) and not stop():
                factor = self._grow(seed)
                tried.append(set(factor.members))
                if factor.gain > 0:
                    factors.append(factor)
                    self.skeleton[np.ix_(factor.members, factor.members)] = False
        return factors

    def _triangles(self) -> Iterator[tuple[int, ...]]:
        """The strongest first, judged by their weakest side."""
        around = list(map(set, parents_of(self.skeleton)))
        found = [
            (a, b, c)
            for a, b in edges_of(np.triu(self.skeleton))
            for c in around[a] & around[b]
            if c > b
        ]
        sides = {pair for triangle in found for pair in combinations(triangle, 2)}
        size = {(a, b): np.linalg.norm(self.correlations.between([a], [b])) for a, b in sides}
        yield from sorted(
            found, key=lambda own: (-min(map(size.__getitem__, combinations(own, 2))), own)
        )

    def _grow(self, seed: tuple[int, ...]) -> Factor:
        best = latest = self._best_fit(seed)
        idle = 0
        while idle < _PATIENCE and len(latest.members) < _MOST_MEMBERS:
            links = self.skeleton[list(latest.members)].sum(axis=0)
            links[list(latest.members)] = 0
            if not (joining := np.flatnonzero(links >= 2).tolist()):
                break
            newcomer = max(joining, key=lambda v: self._promise(latest, v, links[v]))
            latest = self._best_fit(tuple(sorted((*latest.members, newcomer))))
            best, idle = (latest, 0) if latest.gain > best.gain else (best, idle + 1)
        return best

    def _promise(self, factor: Factor, variable: int, links: int) -> float:
        """How much of its correlation with the members the factor explains, less what it leaves."""
        observed = self.correlations.between(factor.members, [variable])
        fitted = factor.loadings @ np.linalg.lstsq(factor.loadings, observed)[0]
        return float(
            links
            * np.sum(fitted**2)
            / (np.sum((observed - fitted) ** 2) + observed.size / self.rows)
        )

    def _best_fit(self, members: tuple[int, ...]) -> Factor:
        observed, starts = (
            self.correlations.between(members, members),
            self.correlations.starts(members),
        )
        ranks = range(1, min(int(np.sort(np.diff(starts))[-3]), _MOST_RANK) + 1)
        return max(
            (self._fit(members, observed, starts, rank) for rank in ranks), key=lambda own: own.gain
        )

    def _fit(
        self, members: tuple[int, ...], observed: np.ndarray, starts: np.ndarray, rank: int
    ) -> Factor:
        """Keeps the worst-fitting edges, one at a time, for as long as that gains."""
        widths, linked = np.diff(starts), self.skeleton[np.ix_(members, members)]
        shares = (
            np.ones(linked.shape)
            if self.score.shares is None
            else self.score.shares[np.ix_(members, members)]
        )
        rows, price = self.rows * shares.mean(), self.score.prior.price
        sizes = np.add.reduceat(np.add.reduceat(observed**2, starts[:-1]), starts[:-1], axis=1)
        edge_prices = np.zeros(linked.shape)
        for a, b in edges_of(linked):
            edge_prices[a, b] = price + term_price(
                widths[a] * widths[b], rows * sizes[a, b] / 2, rows
            )
        strongest = (sizes - np.diag(sizes.diagonal())).max(axis=0)
        cost = self._prior + sum(
            price + term_price(rank * width, rows * size / 2, rows)
            for width, size in zip(widths, strongest, strict=True)
        )
        free, best = (
            np.eye(len(members), dtype=bool),
            Factor(members, np.zeros((starts[-1], rank)), [], -np.inf),
        )
        while True:
            loadings, squares, explained, shared = _low_rank(observed, starts, free, rank)
            misfit = self.rows * shares * squares / 2 - np.outer(widths, widths) / 2 * ~linked
            misfit[free] = 0
            saved = edge_prices[~free].sum() / 2 - cost
            gain = saved - max(misfit.sum() / 2 - _FORGIVEN * (rank == 1) * rows * explained, 0)
            is_proper = shared.min() > _LEAST_SHARED and shared.max() < _MOST_SHARED
            kept = [(members[a], members[b]) for a, b in edges_of(np.triu(free, 1))]
            found = Factor(members, loadings, kept, gain if is_proper else min(gain, 0) - _PRIOR)
            best = max(best, found, key=lambda own: own.gain)
            a, b = divmod(int(np.where(linked & ~free, misfit, -np.inf).argmax()), len(free))
            free[a, b] = free[b, a] = True
            if saved - edge_prices[a, b] <= max(best.gain, 0) or (~free).sum(axis=0).min() < 2:
                return best


def _low_rank(
    observed: np.ndarray, starts: np.ndarray, free: np.ndarray, rank: int
) -> tuple[np.ndarray, np.ndarray, float, np.ndarray]:
    """Loadings that fit the blocks that are not `free`, by iterated principal axes.

    Also each pair's squared partial residual, the nats a row that the factor explains, and the
    largest share of each member's variance that it holds.
    """
    owner = np.repeat(np.arange(len(free)), np.diff(starts))
    unknown = free[np.ix_(owner, owner)]
    own_block, filled = owner[:, None] == owner, np.where(unknown, 0.0, observed)
    for _ in range(_FITTING_STEPS):
        values, vectors = np.linalg.eigh(filled)
        loadings = vectors[:, -rank:] * np.sqrt(values[-rank:].clip(0))
        filled = np.where(unknown, loadings @ loadings.T, observed)
    common = loadings @ loadings.T
    values, vectors = np.linalg.eigh(np.where(own_block, np.eye(len(owner)) - common, 0))
    scale = vectors / np.sqrt(values.clip(1 - _MOST_SHARED)) @ vectors.T
    residuals = (scale @ np.where(unknown, 0, observed - common) @ scale) ** 2
    squares = np.add.reduceat(np.add.reduceat(residuals, starts[:-1], axis=0), starts[:-1], axis=1)
    explained = -np.linalg.slogdet(np.where(own_block, np.eye(len(owner)), common))[1] / 2
    shared = np.array([np.linalg.norm(loadings[a:b], 2) ** 2 for a, b in pairwise(starts)])
    return loadings, squares, float(explained), shared
