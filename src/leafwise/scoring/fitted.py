"""The network that a graph and a table imply."""

from collections.abc import Sequence

import numpy as np

from leafwise.counting.tables import contingency
from leafwise.graph.dag import parents_of
from leafwise.scoring.evidence import best_form
from leafwise.scoring.scores import make_prior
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
    factors = best_form(counted, make_prior("adaptive", marginal))[1]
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
