"""A first model for a table with blanks, from each pair's own observed rows."""

import numpy as np

from leafwise.table.table import Table

_MOST_CELLS = 50_000_000  # of the one-hot matrix


def pairwise_forest(table: Table) -> np.ndarray:
    """Chow and Liu's tree, less the links that chance could explain."""
    information = _pair_information(table)
    dag = np.zeros(information.shape, bool)
    best, parent = np.zeros(len(dag)), np.zeros(len(dag), int)
    waiting = np.ones(len(dag), bool)
    while waiting.any():
        node = int(np.where(waiting, best, -1).argmax())
        dag[parent[node], node], waiting[node] = best[node] > 0, False
        closer = waiting & (information[node] > best)
        best[closer], parent[closer] = information[node, closer], node
    return dag


def _pair_information(table: Table) -> np.ndarray:
    """Mutual information per row, or 0 where G is within a few deviations of chance."""
    levels, stride = table.levels, 1 + len(table.counts) * int(table.levels.sum()) // _MOST_CELLS
    columns = zip(table.codes[:, ::stride], levels, strict=True)
    one_hot = np.vstack([column == np.arange(size)[:, None] for column, size in columns])
    one_hot = one_hot * np.sqrt(table.mass[::stride], dtype=np.float32)
    starts, information = np.cumsum(levels) - levels, np.empty((len(levels), len(levels)))
    all_cells = one_hot @ one_hot.T
    for variable, (start, size) in enumerate(zip(starts, levels, strict=True)):
        cells = all_cells[start : start + size].astype(np.float64)
        across = np.add.reduceat(cells, starts, axis=1)
        total = across.sum(axis=0) + 1e-9
        expected = (across / total).repeat(levels, axis=1) * cells.sum(axis=0)
        terms = cells * np.log((cells + 1e-12) / (expected + 1e-12))
        freedom = (size - 1) * (levels - 1)
        excess = 2 * np.add.reduceat(terms.sum(axis=0), starts) - freedom
        information[variable] = np.where(excess > 5 * np.sqrt(freedom) + 10, excess / 2 / total, 0)
    return information
