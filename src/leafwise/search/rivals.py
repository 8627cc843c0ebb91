"""Arrows that another equivalence class, fitting equally well, does without."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from leafwise.graph.dag import edges_of, from_parents
from leafwise.graph.equivalence import arrows_of, cpdag
from leafwise.search.crossover import makes_cycle
from leafwise.search.pool import Family, Pool

_MARGIN = 2.0  # nats within which two graphs fit equally well


def contested_arrows(
    pools: Sequence[Pool], parents: Sequence[Family], fixed: np.ndarray
) -> np.ndarray:
    dag = from_parents(parents)
    compelled = arrows_of(cpdag(dag, fixed))
    contested = np.zeros_like(dag)
    for change in _rivals(pools, parents, compelled):
        touched = list(change)
        if makes_cycle(parents, change):
            continue
        rival = dag.copy()
        rival[:, touched] = False
        for node, family in change.items():
            rival[list(family), node] = True
        contested |= compelled & ~arrows_of(cpdag(rival, fixed))
    return contested


def _rivals(
    pools: Sequence[Pool], parents: Sequence[Family], compelled: np.ndarray
) -> Iterator[dict[int, Family]]:
    for source, target in edges_of(compelled):
        if pools[source].allowed[target]:
            yield from _reversal(pools, parents, source, target)
    for pool in pools:
        if compelled[:, pool.variable].any():
            yield from _substitutions(pool, parents[pool.variable])


def _reversal(
    pools: Sequence[Pool], parents: Sequence[Family], source: int, target: int
) -> Iterator[dict[int, Family]]:
    shared = {*parents[source], *parents[target]} - {source}
    change = {
        source: _shrink(pools[source], shared | {target}),
        target: _shrink(pools[target], shared),
    }
    loss = sum(pools[v].score(parents[v]) - pools[v].score(new) for v, new in change.items())
    margin = _MARGIN
    if sum(map(len, change.values())) == len(parents[source]) + len(parents[target]):
        # Two readings of a parity differ by a chi-square's noise, which grows with the table.
        cells = math.prod(pools[target].scorer.sample.levels[list(parents[target])].tolist())
        margin += 2 * math.sqrt(min(cells, 100))
    if loss < margin and target in change[source]:
        yield change


def _substitutions(pool: Pool, family: Family) -> Iterator[dict[int, Family]]:
    """Families of the same size that fit as well, as when one parent has an exact copy."""
    close = pool.good[np.abs(pool.memo.scores[pool.good] - pool.score(family)) < _MARGIN / 4]
    for other in map(pool.family, pool.memo.masks[close].tolist()):
        if len(other) == len(family) and other != family:
            yield {pool.variable: other}


def _shrink(pool: Pool, parents: set[int]) -> Family:
    family = tuple(sorted(parent for parent in parents if pool.allowed[parent]))
    while True:
        optional = [parent for parent in family if parent not in pool.required]
        smaller = [tuple(other for other in family if other != parent) for parent in optional]
        best = max([family, *smaller], key=pool.score)
        if best == family:
            return family
        family = best
