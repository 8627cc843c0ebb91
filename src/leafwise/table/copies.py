"""Records entered twice. Each would pass for evidence that all its answers go together."""

from dataclasses import replace

import numpy as np

from leafwise.table.table import Decision, Table

_FEWEST_REPEATED = 8
_MOST_COPIES = 5  # of a typical record; beyond that the rows are frequencies


def count_copies_once(table: Table) -> Table:
    """`table` is canonical. Where most rows repeat they may be frequencies, so it only warns."""
    repeated = table.counts > 1
    suspect = repeated.sum() >= _FEWEST_REPEATED and np.median(table.counts) <= _MOST_COPIES
    # Wherever chance repeats a row, it makes more rows that differ in one cell.
    if not suspect or _has_near_repeats(table, int(repeated.sum()) // 4):
        return table
    found = f"{table.rows - len(repeated):,} rows repeat another, far more often than chance allows"
    if 2 * (~repeated).sum() < table.rows:
        advice = "; if they are copies, remove them, since they add false edges"
        return replace(table, audit=(*table.audit, Decision("", "warning", found + advice)))
    decision = Decision("", "rows left out", f"{found}, so each record counts once")
    return replace(table, counts=np.ones_like(table.counts), audit=(*table.audit, decision))


def _has_near_repeats(table: Table, enough: int) -> bool:
    """Whether that many distinct rows differ from another in just one cell."""
    keys = np.random.default_rng(0).integers(0, 1 << 64, table.variables, dtype=np.uint64)
    hashes = np.zeros(len(table.counts), np.uint64)
    for key, column in zip(keys, table.codes, strict=True):
        hashes += key * column
    distinct, found = _count_distinct(hashes), 0
    for key, column in zip(keys, table.codes, strict=True):
        found += distinct - _count_distinct(hashes - key * column)
        if found >= enough:
            return True
    return False


def _count_distinct(values: np.ndarray) -> int:
    return 1 + int(np.count_nonzero(np.diff(np.sort(values))))
