"""Finds the header in a grid of strings, and drops the rows that are not data."""

import numpy as np
import pandas as pd

from leafwise.errors import InputError
from leafwise.table.labels import BLANKS
from leafwise.table.table import Decision


def promote_header(grid: pd.DataFrame, header: bool | None, audit: list[Decision]) -> pd.DataFrame:
    """`grid` has categorical columns."""
    filled = np.array([_per_cell(grid[c], grid[c].cat.categories.str.strip() != "") for c in grid])
    if not filled.any():
        raise InputError("The table has no rows.")
    grid, filled = grid.loc[:, filled.any(axis=1)], filled[filled.any(axis=1)]
    cells = filled.sum(axis=0)
    rows = np.flatnonzero(cells)
    # A title fills a cell or two, and a header nearly all.
    full = cells[rows] > min(max(2, len(filled) // 2), cells.max() - 1)
    if len(filled) == 3:
        full |= cells[rows] == 2
    rows = rows[full.argmax() if header is not False else 0 :]
    names = [str(cell).strip() for cell in grid.iloc[rows[0]]]
    if header is None:
        header = _is_header(names, grid.iloc[rows[1:5000]])
    if header:
        repeated = np.all([grid[c].array.codes == grid[c].array.codes[rows[0]] for c in grid], axis=0)
        if repeats := int(repeated[rows[1:]].sum()):
            audit.append(Decision("", "rows left out", f"{repeats} repeat the header"))
        rows = rows[~repeated[rows]]
    else:
        names = [f"V{place + 1}" for place in range(len(names))]
        audit.append(Decision("", "no header", "the first row is data; columns are V1, V2, ..."))
    while len(rows) > 1 and _is_footer(grid.iloc[:, 0], filled, rows[-1]):
        audit.append(Decision("", "rows left out", f"the footer {grid.iloc[rows[-1], 0]!r}"))
        rows = rows[:-1]
    return grid.iloc[rows].set_axis(names, axis=1)


def _per_cell(column: pd.Series, per_label: np.ndarray) -> np.ndarray:
    return np.asarray(per_label)[column.array.codes]


def _is_footer(first_column: pd.Series, filled: np.ndarray, row: int) -> bool:
    """A note in the first cell alone, or a row of totals."""
    text = first_column.iloc[row]
    alone = filled[0, row] and not filled[1:, row].any()
    total = text.strip(" :").lower() in ("total", "totals", "sum", "grand total")
    return bool((alone or total) and (first_column == text).sum() == 1)


def _is_header(first: list[str], below: pd.DataFrame) -> bool:
    numbered = [name for name in first if name]
    if len(numbered) > 2 and any(numbered == [str(k + start) for k in range(len(numbered))] for start in (0, 1)):
        return True
    votes = [_is_value(name, below[c]) for name, c in zip(first, below, strict=True) if name not in BLANKS]
    if sum(votes) == len(votes):
        return False
    if 2 * sum(votes) < len(votes):
        return True
    raise InputError(
        f"Cannot tell whether the first row ({', '.join(first[:5])}, ...) names the columns. "
        "Say which with `header` (--header or --no-header)."
    )


def _is_value(name: str, column: pd.Series) -> bool:
    labels, counts = np.unique(column.array.codes, return_counts=True)
    values = column.cat.categories[labels].str.strip()
    number = pd.to_numeric(name.replace(",", "."), errors="coerce")
    if pd.isna(number):
        # A few recurrences in a long column are the header again, from files joined end to end.
        return bool(counts[values == name].sum() > len(column) / 200)
    numbers = pd.to_numeric(values.str.replace(",", "."), errors="coerce").dropna()
    if not len(numbers):
        return False
    slack = (numbers.max() - numbers.min()) / 2
    return bool(numbers.min() - slack <= number <= numbers.max() + slack)
