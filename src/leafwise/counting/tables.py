"""One family's contingency table, over the rows that may count as evidence for it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from leafwise.counting.counts import configurations
from leafwise.table.table import Table


class Contingency(NamedTuple):
    parents: np.ndarray  # uint8 [parent, configuration], for the configurations that occur
    levels: np.ndarray  # [parent]
    mass: np.ndarray  # [configuration, child level]


def contingency(
    table: Table, child: int, parents: Sequence[int], usable: np.ndarray | None = None
) -> Contingency:
    """Counts the rows in which the family is observed and the child was not set."""
    family = [*parents, child]
    rows = table.natural(child) & table.observed(family)
    rows = np.flatnonzero(rows if usable is None else rows & usable)
    codes, levels = table.codes[family].take(rows, axis=1), table.levels[child]
    index, size = configurations(codes, table.levels[family], np.arange(len(parents)))
    example = np.full(size, -1)
    example[index] = np.arange(len(index))
    mass = np.bincount(index * levels + codes[-1], table.mass[rows], size * levels)
    occurring = codes[:-1].take(example[example >= 0], axis=1)
    return Contingency(
        occurring, table.levels[list(parents)], mass.reshape(size, levels)[example >= 0]
    )
