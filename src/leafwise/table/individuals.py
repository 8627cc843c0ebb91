"""Several rows for one ID. What they share would pass for evidence once in each of them."""

import numpy as np

from leafwise.table.column import Draft
from leafwise.table.copies import equal_pairs, row_hashes
from leafwise.table.table import Decision

_MOST_ROWS_EACH = 10  # beyond that, one row each would waste too much


def independent_rows(
    name: str,
    groups: np.ndarray,
    variables: list[Draft],
    lots: np.ndarray | None,
    audit: list[Decision],
) -> np.ndarray:
    """Where a group's rows are alike, one of them is drawn by their `lots`. Without any, all stay.

    A group of -1 is a blank.
    """
    kept, known = np.ones(len(groups), bool), np.flatnonzero(groups >= 0)
    groups, sizes = groups[known].astype(np.int64), np.bincount(groups[known])
    if sizes.max(initial=0) < 2 or not _alike(groups, [v.codes[known] for v in variables]):
        return kept
    count = np.count_nonzero(sizes)
    found = f"{len(known):,} rows share {count:,} values of {name!r}, and those with one are alike"
    if lots is not None and len(known) <= _MOST_ROWS_EACH * count:
        drawn = np.lexsort((lots[known] * (row_hashes([groups + 1]) | np.uint64(1)), groups))
        kept[known[drawn[1:][np.diff(groups[drawn]) == 0]]] = False
        found += ", so one of each is used (`keep_repeats` uses all)"
    else:
        found += ". That adds false edges between the variables that they share"
    audit.append(Decision("", "warning", found))
    return kept


def _alike(groups: np.ndarray, columns: list[np.ndarray]) -> bool:
    """A false edge needs two variables that both agree within groups beyond chance."""
    pairs, excess = equal_pairs(groups), []
    for column in columns:
        chance = equal_pairs(column + 1) / (len(groups) * (len(groups) - 1) / 2)
        agreeing = equal_pairs(groups * (column.max() + 2) + column + 1) / pairs
        error = np.sqrt(chance * (1 - chance) / pairs)
        excess.append((agreeing - chance) / (1 - chance) if agreeing > chance + 3.5 * error else 0)
    second, first = sorted(excess)[-2:]
    # The product is how far a chi-square between those two is inflated.
    return second > 0.5 or first * second * 2 * pairs / len(groups) > 0.25
