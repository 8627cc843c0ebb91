"""Arrows that another equivalence class, fitting equally well, does without."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from leafwise.graph.dag import from_parents, makes_cycle
from leafwise.graph.equivalence import arrows_of, cpdag
from leafwise.runtime.threads import thread_map
from leafwise.search.engine import Search
from leafwise.search.pool import Family, Pool

_MARGIN = 2.0  # nats within which two graphs fit equally well
_FAR_BEHIND = 15.0  # nats by least squares, which spare the exact fit


def contested_arrows(search: Search, fixed: np.ndarray) -> np.ndarray:
    dag, parents = search.dag, search.graph.parents
    compelled = arrows_of(cpdag(dag, fixed))
    contested = np.zeros_like(dag)
    for changes in thread_map(partial(_rivals, search, compelled), search.pools, search.threads):
        for change in changes:
            if not makes_cycle(parents, change):
                rival = from_parents([change.get(*own) for own in enumerate(parents)])
                contested |= compelled & ~arrows_of(cpdag(rival, fixed))
    return contested


def _rivals(search: Search, compelled: np.ndarray, pool: Pool) -> list[dict[int, Family]]:
    """The changes of parents that undo a compelled arrow into this pool's variable."""
    target, family = pool.variable, search.graph.parents[pool.variable]
    sources = [source for source in family if compelled[source, target]]
    changes = list(_substitutions(pool, family)) if sources else []
    for source in sources:
        if search.pools[source].allowed[target]:
            changes += _reversal(search, source, target)
    return changes


def _reversal(search: Search, source: int, target: int) -> Iterator[dict[int, Family]]:
    pools, parents = search.pools, search.graph.parents
    shared = {*parents[source], *parents[target]} - {source}
    # Tables cannot judge an additive family's members, and a fit for each would take too long.
    additive = any(pools[end].is_additive(parents[end]) for end in (source, target))
    judges = search.linear_pools if additive else pools
    change = {
        source: _shrink(judges[source], shared | {target}),
        target: _shrink(judges[target], shared),
    }

    def loss(pools: list[Pool]) -> float:
        return sum(pools[v].score(parents[v]) - pools[v].score(new) for v, new in change.items())

    margin = _MARGIN
    if sum(map(len, change.values())) == len(parents[source]) + len(parents[target]):
        # Two readings of a parity differ by a chi-square's noise, which grows with the table.
        cells = math.prod(search.table.levels[list(parents[target])].tolist())
        margin += 2 * math.sqrt(min(cells, 100))
    tabled = any(len(parents[v]) > 1 and not pools[v].is_additive(parents[v]) for v in change)
    hopeless = not tabled and loss(judges) > margin + _FAR_BEHIND
    if target in change[source] and not hopeless and loss(pools) < margin:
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
        best = max([family, *smaller], key=pool.table_score)
        if best == family:
            return family
        family = best
