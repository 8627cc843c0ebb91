"""Algorithm 1's choice of the leaf, and the record of its steps."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from leafwise.graph.dag import parents_of
from leafwise.graph.knowledge import Constraints
from leafwise.ordering.score.measures import MEASURES, expected_randomness
from leafwise.simulate.network import Network
from leafwise.table.table import Table


def select_leaf(
    remaining: Sequence[int], randomness: np.ndarray, constraints: Constraints
) -> tuple[int, float]:
    """The most random variable that the knowledge lets come last, and its lead over the next."""
    precedes = (constraints.required | constraints.earlier)[np.ix_(remaining, remaining)]
    eligible = np.flatnonzero(~precedes.any(axis=1))
    ranked = eligible[np.argsort(-randomness[eligible], kind="stable")]
    margin = randomness[ranked[0]] - randomness[ranked[1]] if len(ranked) > 1 else np.nan
    return remaining[ranked[0]], float(margin)


def order_of(steps: pd.DataFrame, names: Sequence[str]) -> list[int]:
    """Causes first, from the record of the steps."""
    leaves = [names.index(name) for name in steps.variable[steps.leaf]]
    return [*(set(range(len(names))) - set(leaves)), *reversed(leaves)]


def exact_order(network: Network, sample: Table, measure: str) -> list[str]:
    """Algorithm 1 on a known network's conditionals: the ceiling for any estimator.

    They are exact while every removed variable was a true leaf. After a mistake, the removed
    variable's children still see it.
    """
    codes = sample.codes[[sample.names.index(name) for name in network.names]]
    children, column = parents_of(network.dag.T), list(MEASURES).index(measure)
    remaining, leaves = list(range(len(codes))), []
    randomness, stale = np.empty(len(codes)), list(remaining)
    while remaining:
        for variable in stale:
            kept = [child for child in children[variable] if child in remaining]
            p = network.conditional(variable, codes, kept).T
            randomness[variable] = expected_randomness(p, sample.counts)[column]
        leaf = select_leaf(remaining, randomness[remaining], Constraints.none(len(codes)))[0]
        remaining.remove(leaf)
        leaves.append(leaf)
        stale = list(network.parents[leaf])
    return [network.names[leaf] for leaf in reversed(leaves)]
