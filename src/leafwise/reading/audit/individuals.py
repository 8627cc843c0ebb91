"""Several rows for one ID. What they share would pass for evidence once in each of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from leafwise.reading.audit.copies import equal_pairs, row_hashes
from leafwise.reading.column import Draft
from leafwise.table.table import Decision

_MOST_ROWS_EACH = 10  # beyond that, one row each would waste too much


@dataclass
class Repeats:
    variables: list[Draft]
    design: list[Any]  # the columns of weights and the like
    audit: list[Decision]

    def settle(self, name: str, groups: np.ndarray, rows: np.ndarray, may_thin: bool) -> None:
        """Where a group's rows are alike, leaves one of them in the mask `rows`.

        `groups` has an entry for each row in the mask, with -1 for a blank.
        """
        known, groups = np.flatnonzero(rows)[groups >= 0], groups[groups >= 0].astype(np.int64)
        count = np.count_nonzero(np.bincount(groups))
        if count == len(known) or not _alike(groups, [v.codes[known] for v in self.variables]):
            return
        found = f"{len(known):,} rows share {count:,} values of {name!r}, and are alike within one"
        if may_thin and len(known) <= _MOST_ROWS_EACH * count:
            lots = self._lots()[known] * (row_hashes([groups + 1]) | np.uint64(1))
            drawn = np.lexsort((lots, groups))
            rows[known[drawn[1:][np.diff(groups[drawn]) == 0]]] = False
            found += ", so one of each is used (`keep_repeats` uses all)"
        else:
            found += ". That adds false edges between the variables that they share"
        self.audit.append(Decision("", "warning", found))

    def _lots(self) -> np.ndarray:
        """A random number for each row, from its content, so that their order cannot matter."""
        columns = [v.codes + 1 for v in sorted(self.variables, key=lambda v: v.name)]
        return row_hashes([*columns, *(pd.factorize(own, sort=True)[0] for own in self.design)])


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
