"""Finds the header in a grid of strings, and drops the rows that are not data."""

import math
import re

import numpy as np
import pandas as pd

from leafwise.errors import InputError
from leafwise.reading.column import distinct_text
from leafwise.reading.labels import BLANKS
from leafwise.reading.quantities import parse_number
from leafwise.table.table import Decision

_SUMMARY = re.compile(
    r"(?i)(grand )?totals?|sum|count|n|%|percent(age)?|mean|average|avg|median|mode"
    r"|min(imum)?|max(imum)?|s[de]|variance|st(an)?d(ard)?\.? ?(dev(iation)?)?"
)


def promote_header(grid: pd.DataFrame, header: bool | None, audit: list[Decision]) -> pd.DataFrame:
    """`grid` has categorical columns."""
    columns = [distinct_text(column) for _, column in grid.items()]
    filled = np.array([(text != "")[codes] for codes, text in columns])
    if not filled.any():
        raise InputError("The table has no rows.")
    columns = [column for column, cells in zip(columns, filled, strict=True) if cells.any()]
    grid, filled = grid.loc[:, filled.any(axis=1)], filled[filled.any(axis=1)]
    cells = filled.sum(axis=0)
    rows = np.flatnonzero(cells)
    # A title fills a cell or two, and a header nearly all.
    full = cells[rows] > min(max(2, len(filled) // 2), cells.max() - 1)
    if len(filled) == 3:
        full |= cells[rows] == 2
    rows = rows[full.argmax() if header is not False else 0 :]
    names = [text[codes[rows[0]]] for codes, text in columns]
    if header is None:
        header = _is_header(names, [(codes[rows[1:5000]], text) for codes, text in columns])
    if header:
        repeated = np.all([codes == codes[rows[0]] for codes, _ in columns], axis=0)
        if repeats := int(repeated[rows[1:]].sum()):
            audit.append(Decision("", "rows left out", f"{repeats} repeat the header"))
        rows = rows[~repeated[rows]]
        while len(rows) > 20 and _describes_columns(columns, rows[:5000]):
            audit.append(
                Decision("", "rows left out", "one under the header describes the columns")
            )
            rows = rows[1:]
    else:
        names = [f"V{place + 1}" for place in range(len(names))]
        audit.append(Decision("", "no header", "the first row is data; columns are V1, V2, ..."))
    while len(rows) > 1 and _is_footer(grid.iloc[:, 0], filled, rows[-1]):
        audit.append(Decision("", "rows left out", f"the footer {grid.iloc[rows[-1], 0]!r}"))
        rows = rows[:-1]
    return grid.iloc[rows].set_axis(names, axis=1)


def _describes_columns(columns: list[tuple[np.ndarray, np.ndarray]], rows: np.ndarray) -> bool:
    """A row of units or question texts: words that occur nowhere else in their columns."""
    telling = 0
    for codes, text in columns:
        own, others = codes[rows[0]], np.unique(codes[rows[1:]])
        if text[own] in BLANKS:
            continue
        if own in others or math.isfinite(_rough_number(text[own])):
            return False
        telling += len(others) < len(rows) / 4 or math.isfinite(_rough_number(text[others[-1]]))
    return telling > 1


def _is_footer(first_column: pd.Series, filled: np.ndarray, row: int) -> bool:
    """A note in the first cell alone, or a row of totals or other statistics."""
    text = first_column.iloc[row]
    alone = filled[0, row] and not filled[1:, row].any()
    total = _SUMMARY.fullmatch(text.strip(" :."))
    return bool((alone or total) and (first_column == text).sum() == 1)


def _is_header(first: list[str], below: list[tuple[np.ndarray, np.ndarray]]) -> bool:
    numbered = [name for name in first if name]
    if len(numbered) > 2 and any(
        numbered == [str(k + start) for k in range(len(numbered))] for start in (0, 1)
    ):
        return True
    votes = [
        _is_value(name, *column)
        for name, column in zip(first, below, strict=True)
        if name not in BLANKS
    ]
    if sum(votes) == len(votes):
        return False
    if 2 * sum(votes) < len(votes):
        return True
    raise InputError(
        f"Cannot tell whether the first row ({', '.join(first[:5])}, ...) names the columns. "
        "Say which with `header` (--header or --no-header)."
    )


def _is_value(name: str, codes: np.ndarray, text: np.ndarray) -> bool:
    present, counts = np.unique(codes, return_counts=True)
    number = _rough_number(name)
    if math.isnan(number):
        # A few recurrences in a long column are the header again, from files joined end to end.
        return bool(counts[text[present] == name].sum() > max(len(codes) / 200, 1))
    numbers = np.array([_rough_number(value) for value in text[present]])
    numbers = numbers[np.isfinite(numbers)]
    if not len(numbers):
        return False
    slack = (numbers.max() - numbers.min()) / 2
    return bool(numbers.min() - slack <= number <= numbers.max() + slack)


def _rough_number(label: str) -> float:
    return parse_number(label.replace(",", "."), ".")
