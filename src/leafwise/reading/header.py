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

_TOTAL = re.compile(
    r"(?i)(grand )?totals?|sum|%|percent(age)?|mean|average|median|st(an)?d(ard)?\.? ?dev(iation)?"
)
_STATISTIC = re.compile(
    r"(?i)count|n|avg|mode|min(imum)?|max(imum)?|s[de]|std|variance"
)  # or a name
_FILLERS = ("Response", "Open-Ended Response")  # SurveyMonkey's, under a plain question
_LOOKED_AT = 5000  # rows
_FEWEST_TO_COMPARE = 20  # rows, before a word that never recurs is a sign of anything

Cells = tuple[np.ndarray, np.ndarray]  # a column's codes, and the text of each


def promote_header(
    grid: pd.DataFrame, header: bool | None, audit: list[Decision]
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The data under their names, and any text that describes a column. `grid` is categorical."""
    columns = [distinct_text(column) for _, column in grid.items()]
    filled = np.array([(text != "")[codes] for codes, text in columns])
    if not filled.any():
        raise InputError("The table has no rows.")
    columns = [column for column, cells in zip(columns, filled, strict=True) if cells.any()]
    grid, filled = grid.loc[:, filled.any(axis=1)], filled[filled.any(axis=1)]
    rows = np.flatnonzero(filled.any(axis=0))
    start, height = (0, 1) if header is False else _locate_header(columns, filled, rows)
    rows, titles = rows[start:], {}
    names = (
        _line(columns, rows[0])
        if height == 1
        else _joined(*(_line(columns, row) for row in rows[:2]))
    )
    if header is None:
        below = [(codes[rows[1:_LOOKED_AT]], text) for codes, text in columns]
        header = height > 1 or _is_header(names, below)
    if header:
        repeated = np.all([codes == codes[rows[0]] for codes, _ in columns], axis=0)
        if repeats := int(repeated[rows[1:]].sum()):
            audit.append(Decision("", "rows left out", f"{repeats} repeat the header"))
        rows = rows[height:][~repeated[rows[height:]]]
        if described := _describing_rows(columns, rows):
            audit.append(
                Decision("", "rows left out", f"{described} under the header, describing it")
            )
            titles = {a: b for a, b in zip(names, _line(columns, rows[0]), strict=True) if b}
            rows = rows[described:]
    else:
        names = [f"V{place + 1}" for place in range(len(names))]
        audit.append(Decision("", "no header", "the first row is data; columns are V1, V2, ..."))
    if footer := _footer_rows(columns[0], filled, rows):
        labels = ", ".join(repr(_line(columns, row)[0]) for row in rows[-footer:])
        audit.append(Decision("", "rows left out", f"the footer {labels}"))
    return grid.iloc[rows[: len(rows) - footer]].set_axis(names, axis=1), titles


def _line(columns: list[Cells], row: int) -> list[str]:
    return [text[codes[row]] for codes, text in columns]


def _locate_header(columns: list[Cells], filled: np.ndarray, rows: np.ndarray) -> tuple[int, int]:
    """Its place among the rows, and its height. A title fills a cell or two, and it nearly all."""
    cells = filled[:, rows].sum(axis=0)
    full = (cells > min(max(2, len(filled) // 2), cells.max() - 1)) | (
        (cells == 2) & (len(filled) == 3)
    )
    first = int(full.argmax())
    for start in range(max(first - 1, 0), min(first + 1, len(rows) - 2)):
        upper, lower = (np.array(_line(columns, row), object) for row in rows[start : start + 2])
        lower[lower == upper] = ""  # a cell merged over both
        if cells[start] < 2 or ((upper == "") & (lower == "")).sum() > 0:
            continue
        words = lower[lower != ""].tolist()
        # Headings over items: the upper row has gaps, and the lower cannot stand alone.
        lacks_names = ((lower == "") & filled[:, rows[start + 2 :]].all(axis=1)).any()
        is_header = start < first or _describes_columns(columns, rows[start + 1 : _LOOKED_AT])
        gaps = (upper[1:] == "").any() and (
            lacks_names or (is_header and len(set(words)) < len(words))
        )
        if gaps or (lacks_names and set(words) & set(_FILLERS)):
            return start, 2
    return first, 1


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    """A heading is written once, over the first of its items."""
    headings = pd.Series(upper).replace("", None).ffill().fillna("")
    return [
        heading if item in ("", heading, *_FILLERS) else f"{heading}: {item}".removeprefix(": ")
        for heading, item in zip(headings, lower, strict=True)
    ]


def _describing_rows(columns: list[Cells], rows: np.ndarray) -> int:
    """How many rows of units or question texts come first. Qualtrics ends them with its own IDs."""
    for place, row in enumerate(rows[:2]):
        if _line(columns, row)[0].startswith(('{"ImportId"', "{'ImportId'")):
            return place + 1
    count = 0
    while len(rows) - count > _FEWEST_TO_COMPARE and _describes_columns(
        columns, rows[count:_LOOKED_AT]
    ):
        count += 1
    return count


def _describes_columns(columns: list[Cells], rows: np.ndarray) -> bool:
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


def _footer_rows(first_column: Cells, filled: np.ndarray, rows: np.ndarray) -> int:
    """Notes in the first cell alone, and rows of statistics. SD and Max alone may be data."""
    (codes, text), sure = first_column, []
    for row in rows[:0:-1]:
        label = str(text[codes[row]]).strip(" :.")
        plain = not filled[1:, row].any() or bool(_TOTAL.fullmatch(label))
        if (
            not (filled[0, row] and (plain or _STATISTIC.fullmatch(label)))
            or (codes == codes[row]).sum() > 1
        ):
            break
        sure.append(plain or math.isfinite(_rough_number(text[codes[rows[0]]])))
    return len(sure) if len(sure) > 1 or any(sure) else 0


def _is_header(first: list[str], below: list[Cells]) -> bool:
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
