"""How much of the sample counts as independent evidence on each pair of variables."""

import numpy as np

from leafwise.counting.sample import FIXED_POINT_TOTAL, Child, draw_individuals
from leafwise.scoring.basis import Basis
from leafwise.table.table import Table

_STEPS_PER_HALVING = 4  # shares are rounded to these, so that a family has few different ones
_MOST_COLUMNS = 12  # of one variable, for its likeness within clusters
_MOST_PAIRS_OF_ROWS = 20_000
_SURE = 2.0  # standard errors, which are taken off so that chance discounts no pair


def cluster_shares(table: Table, basis: Basis) -> np.ndarray:
    """[variable, variable]: 1 / Moulton's design effect, 1 + (m − 1) ρ ρ'.

    m is the size of a typical row's cluster, and ρ a variable's correlation within clusters. A
    pair that is alike within schools has a row for each school, and any other pair has them all.
    Where two variables repeat together, as answers carried over from the last visit do, ρ ρ' is
    too small, and the correlation of their product takes its place.
    """
    assert table.clusters is not None
    effect = np.ones((table.variables, table.variables))
    for key in table.clusters:
        sizes = np.bincount(key + 1, table.counts)[1:]
        if pairs := sizes @ (sizes - 1):
            alike = np.array([_likeness(table, basis, v, key) for v in range(table.variables)])
            alike = (alike / pairs).clip(0, 1)
            together = np.maximum(np.outer(alike, alike), _joint_likeness(table, basis, key))
            effect += pairs / table.rows * together
    return 1 / effect


def discounted(child: Child, table: Table, share: float) -> Child:
    """The child with its rows weighed down to about this share, most in the largest clusters.

    One factor for all would leave a large cluster looking like several rows that agree.
    """
    partners = np.zeros(len(table.counts))
    for key in () if table.clusters is None else table.clusters:
        partners += (np.bincount(key + 1, table.counts)[key + 1] - 1) * (key >= 0)
    if not np.ptp(partners):
        return child._replace(unit=child.unit * share)
    typical = np.average(partners, weights=table.counts)
    alike = min((1 / share - 1) / typical, 1.0)
    mass = child.weights * child.unit * share * (1 + alike * typical) / (1 + alike * partners)
    unit = max(mass.sum(), 1e-9) / FIXED_POINT_TOTAL
    weights, no_bits = np.rint(mass / unit).astype(np.int32), np.empty((0, 0), np.uint64)
    return child._replace(weights=weights, unit=unit, bits=no_bits, masked=True)


def rounded(shares: np.ndarray) -> np.ndarray:
    return 2.0 ** (np.rint(_STEPS_PER_HALVING * np.log2(shares)) / _STEPS_PER_HALVING)


def _joint_likeness(table: Table, basis: Basis, key: np.ndarray) -> np.ndarray:
    """[variable, variable]: the correlation within clusters of their first columns' product."""
    rng = np.random.default_rng(0)
    rows = rng.permutation(
        draw_individuals(table.counts * (key >= 0), _MOST_PAIRS_OF_ROWS * 50, rng)
    )
    rows = rows[np.argsort(key[rows], kind="stable")]
    mates = rng.permutation(np.flatnonzero(key[rows[1:]] == key[rows[:-1]]))[:_MOST_PAIRS_OF_ROWS]
    if not len(mates):
        return np.zeros((table.variables,) * 2)
    starts = basis.first_entry[basis.first_column[:-1], None]
    both = basis.lookup[starts + basis.grades[:, np.append(rows[mates], rows[mates + 1])]]
    both -= both.mean(axis=1, keepdims=True)
    both /= both.std(axis=1, keepdims=True) + 1e-12
    repeats = both[:, : len(mates)] * both[:, len(mates) :]

    def mean_products(values: np.ndarray) -> np.ndarray:
        return values @ values.T / values.shape[1]

    square_of_mean, across = mean_products(both) ** 2, mean_products(repeats)
    error = np.sqrt((mean_products(repeats**2) - across**2).clip(0) / len(mates))
    variance = mean_products(both**2) - square_of_mean
    return ((across - square_of_mean - _SURE * error) / (variance + 1e-12)).clip(0, 1)


def _likeness(table: Table, basis: Basis, variable: int, key: np.ndarray) -> float:
    """The sum of products over pairs of rows in one cluster: of the trend, or of all columns."""
    sums = []
    for column in range(*basis.first_column[variable : variable + 2])[:_MOST_COLUMNS]:
        values = basis.lookup[basis.first_entry[column] :][basis.grades[variable]]
        values -= values @ table.counts / table.rows
        totals, squares = np.bincount(key + 1, values * table.counts)[1:], values**2 * table.counts
        products = totals @ totals - squares[key >= 0].sum()
        sums.append(products / (squares.sum() / table.rows + 1e-300))
    return float(max(sums[0], np.mean(sums)))
