"""The network that a graph and a table imply."""

from collections.abc import Sequence

import numpy as np

from leafwise.counting.sample import FIXED_POINT_TOTAL
from leafwise.counting.tables import Contingency, contingency
from leafwise.graph.dag import parents_of
from leafwise.scoring.additive import additive_score
from leafwise.scoring.dirichlet import COMPONENTS, make_prior, table_score
from leafwise.simulate.network import Mechanism, Network
from leafwise.table.table import Table

_ADDITIVE_ROWS = 50


def fit_network(table: Table, dag: np.ndarray) -> Network:
    parents = parents_of(dag)
    mechanisms = [fit_mechanism(table, child, family) for child, family in enumerate(parents)]
    return Network(table.names, table.labels, parents, mechanisms)


def fit_mechanism(table: Table, child: int, parents: Sequence[int]) -> Mechanism:
    """Frequencies, with imagined rows in each configuration: one that follows the child's
    marginal, and more that follow the additive fit if the family has that form.

    Only the configurations that occur are stored.
    """
    counted = contingency(table, child, parents)
    marginal = counted.mass.sum(axis=0)
    factors = additive_factors(counted)
    centre = (marginal + 0.5) / (marginal + 0.5).sum()
    rows = np.vstack([counted.mass, 0 * marginal]) + centre
    # An odd radix keeps keys apart even when a huge table wraps them around 64 bits.
    radices = np.cumprod(np.append(1, table.levels[list(parents)] | 1)[:-1].astype(np.uint64))
    keys = radices @ counted.parents
    ranked = np.append(np.argsort(keys), len(keys))
    keys = np.append(np.sort(keys), np.iinfo(np.uint64).max)

    def mechanism(codes: np.ndarray) -> np.ndarray:
        wanted = radices @ codes
        nearest = np.searchsorted(keys, wanted)
        found = rows.take(np.where(keys[nearest] == wanted, ranked[nearest], -1), axis=0)
        if factors is not None:
            odds = np.tile(marginal, (len(found), 1))
            for own, column in zip(factors, codes, strict=True):
                odds *= own[column]
            found += _ADDITIVE_ROWS * odds / odds.sum(axis=1, keepdims=True)
        return found / found.sum(axis=1, keepdims=True)

    return mechanism


def additive_factors(counted: Contingency) -> np.ndarray | None:
    """The factors of the odds [parent, its level, child level], if they beat a full table."""
    parents, levels, mass = counted
    if len(parents) < 2 or not len(mass):
        return None
    prior, unit = make_prior("adaptive", mass.sum(axis=0)), mass.sum() / FIXED_POINT_TOTAL
    unit = 1.0 if (mass == np.rint(mass)).all() else unit
    cells = np.rint(mass / unit).astype(np.int32).ravel()
    as_table = table_score(cells, unit, 1.0, prior, np.empty(COMPONENTS))
    score, factors = additive_score(parents, levels, mass, prior, as_table)
    return factors if score > as_table else None
