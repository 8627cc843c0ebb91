"""Records entered twice. Each would pass for evidence that all its answers go together.

Wherever chance repeats a row, it makes more rows that differ in one place, and more still that
differ in two. Copies have no such neighbours.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import reduce
from itertools import combinations

import numpy as np

from leafwise.table.table import Decision, Table

_FEWEST_REPEATED = 8
_MOST_COPIES = 5  # of a typical repeated record; beyond that the rows are frequencies
_MOST_PARTS = 12


def count_copies_once(table: Table, dates: Collection[str], may_thin: bool) -> Table:
    """`table` is canonical. Where the repeats may be frequencies, it only warns."""
    if np.median(table.counts) > _MOST_COPIES:
        return table
    record = _records(table, dates)
    if record is None:
        return table
    copies = np.bincount(record, table.counts)
    kept, copies = np.flatnonzero(copies), copies[copies > 0]
    found = f"{table.rows - len(kept):,} rows repeat another, far more often than chance allows"
    frequencies = (
        2 * (copies == 1).sum() < table.rows or np.median(copies[copies > 1]) > _MOST_COPIES
    )
    if frequencies or not may_thin:
        advice = "; if they are copies, remove them, since they add false edges"
        return replace(table, audit=(*table.audit, Decision("", "warning", found + advice)))
    detail = f"{found}, so each record counts once; `keep_repeats` counts them all"
    table = table.take_rows(kept, np.ones(len(kept), np.int64))
    return replace(table, audit=(*table.audit, Decision("", "rows left out", detail))).canonical()


def row_hashes(columns: Iterable[np.ndarray], seed: int = 0) -> np.ndarray:
    rng = np.random.default_rng(seed)
    return reduce(
        np.add, (rng.integers(1 << 64, dtype=np.uint64) * c.astype(np.uint64) for c in columns)
    )


def _records(table: Table, dates: Collection[str]) -> np.ndarray | None:
    """For each row, the first row of the record that it copies. None if chance explains them."""
    # The columns are dealt into parts. A second submission may differ in all its dates.
    part_of = np.where([name in dates for name in table.names], 0, np.arange(table.variables))
    part_of %= _MOST_PARTS
    parts = [row_hashes(table.codes[part_of == part], part) for part in np.unique(part_of)]
    whole, repeated = reduce(np.add, parts), int((table.counts > 1).sum())
    same = equal_pairs(whole)  # rows that differ only in a weight, a cluster or an intervention
    one_apart = [equal_pairs(whole - part) - same for part in parts]
    close = repeated + sum(one_apart)
    if _FEWEST_REPEATED <= close <= len(whole) and len(parts) > 4:
        two_apart = 0
        for a, b in combinations(range(len(parts)), 2):
            two_apart += (
                equal_pairs(whole - parts[a] - parts[b]) - one_apart[a] - one_apart[b] - same
            )
            if 4 * two_apart >= close:
                break
        else:
            return _first_alike([whole - part for part in parts])
    if repeated >= _FEWEST_REPEATED and 2 * sum(one_apart) < repeated:
        return np.arange(len(whole))
    return None


def equal_pairs(keys: np.ndarray) -> int:
    ends = np.flatnonzero(np.diff(np.sort(keys)))
    sizes = np.diff(ends, prepend=-1, append=len(keys) - 1)
    return int(sizes @ (sizes - 1)) // 2


def _first_alike(keys: list[np.ndarray]) -> np.ndarray:
    record = np.arange(len(keys[0]))
    for key in keys:
        _, first, group = np.unique(key, return_index=True, return_inverse=True)
        record = np.minimum(record, first[group])
    return record[record]
