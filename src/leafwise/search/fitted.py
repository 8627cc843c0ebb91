"""The network that a graph and a table imply."""

from collections.abc import Sequence

import numpy as np

from leafwise.counting.tables import contingency
from leafwise.graph.dag import parents_of
from leafwise.simulate.network import Mechanism, Network
from leafwise.table.table import Table


def fit_network(table: Table, dag: np.ndarray) -> Network:
    parents = parents_of(dag)
    mechanisms = [fit_mechanism(table, child, family) for child, family in enumerate(parents)]
    return Network(table.names, table.labels, parents, mechanisms)


def fit_mechanism(table: Table, child: int, parents: Sequence[int]) -> Mechanism:
    """Frequencies, with one imagined row per configuration that follows the child's marginal.

    Only the configurations that occur are stored; any other gets the marginal.
    """
    counted = contingency(table, child, parents)
    marginal = counted.mass.sum(axis=0) + 0.5
    rows = np.vstack([counted.mass, 0 * marginal]) + marginal / marginal.sum()
    rows /= rows.sum(axis=1, keepdims=True)
    # An odd radix keeps keys apart even when a huge table wraps them around 64 bits.
    radices = np.cumprod(np.append(1, table.levels[list(parents)] | 1)[:-1].astype(np.uint64))
    keys = radices @ counted.parents
    ranked = np.append(np.argsort(keys), len(keys))
    keys = np.append(np.sort(keys), np.iinfo(np.uint64).max)

    def mechanism(codes: np.ndarray) -> np.ndarray:
        wanted = radices @ codes
        nearest = np.searchsorted(keys, wanted)
        return rows.take(np.where(keys[nearest] == wanted, ranked[nearest], -1), axis=0)

    return mechanism
