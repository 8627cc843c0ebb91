"""Records entered twice, which are clusters that no column names.

Wherever chance repeats a row, it makes more rows that differ in one place, and more still that
differ in two. Copies have no such neighbours.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from leafwise.table.table import Decision, Table

_FEWEST_REPEATED, _FEWEST_VARIABLES = 8, 8
_MOST_COPIES = 5  # of one record; a commoner row is a common kind of individual
_PARTS = 12  # that the columns are dealt into; "one place" is one part
# Chance gives at least this many neighbours for each repeat: one place apart, and two.
_DUE_BESIDE_EXACT, _DUE_BESIDE_NEAR = (0.5, 8.0), 0.25


def cluster_copies(table: Table) -> Table:
    """`table` is canonical."""
    if table.variables < _FEWEST_VARIABLES or (record := _records(table)) is None:
        return table
    copies = np.bincount(record, table.counts)[record]
    copied = (copies > 1) & (copies <= _MOST_COPIES)
    if (repeats := table.counts[copied].sum() - len(set(record[copied]))) < _FEWEST_REPEATED:
        return table
    detail = (
        f"{repeats:,} rows repeat another, far more often than chance allows, so edges are weighed "
        "by the effective sample; `keep_repeats` turns that off"
    )
    audit = (*table.audit, Decision("", "clusters", detail))
    return replace(table, clusters=np.where(copied, record, -1)[None], audit=audit)


def _records(table: Table) -> np.ndarray | None:
    """For each row, the first row of the record that it copies. None if chance explains them."""
    parts, rng = (
        np.zeros((min(_PARTS, table.variables), len(table.counts)), np.uint64),
        np.random.default_rng(0),
    )
    for variable, name in enumerate(table.names):
        cells = table.codes[variable].astype(np.uint64)
        if name in table.values:
            cells += table.values[name].view(np.uint64) % np.uint64((1 << 61) - 1)
        # A second submission may differ in all its dates.
        part = 0 if table.scale(variable).is_date else variable % _PARTS
        parts[part] += rng.integers(1 << 64, dtype=np.uint64) * cells
    whole, repeated = parts.sum(axis=0), int((table.counts > 1).sum())
    same = _equal_pairs(whole)  # rows that differ only in a weight or an intervention
    one_apart = [_equal_pairs(whole - part) - same for part in parts]

    def two_apart() -> Iterator[int]:
        total = 0
        for a, b in combinations(range(len(parts)), 2):
            total += _equal_pairs(whole - parts[a] - parts[b]) - one_apart[a] - one_apart[b] - same
            yield total

    close = repeated + sum(one_apart)
    if _FEWEST_REPEATED <= close <= len(whole):
        if all(total < _DUE_BESIDE_NEAR * close for total in two_apart()):
            return _first_alike(whole - parts)
        one, two = (due * repeated for due in _DUE_BESIDE_EXACT)
        if sum(one_apart) < one and all(total < two for total in two_apart()):
            return np.arange(len(whole))
    return None


def _equal_pairs(keys: np.ndarray) -> int:
    ends = np.flatnonzero(np.diff(np.sort(keys)))
    sizes = np.diff(ends, prepend=-1, append=len(keys) - 1)
    return int(sizes @ (sizes - 1)) // 2


def _first_alike(keys: np.ndarray) -> np.ndarray:
    record = np.arange(keys.shape[1])
    for key in keys:
        _, first, group = np.unique(key, return_index=True, return_inverse=True)
        record = np.minimum(record, first[group])
    return record[record]
