"""From the names and raw values that a user gives to a table's variables and levels."""

import math
from typing import Any

import numpy as np
import pandas as pd

from leafwise.errors import InputError, unknown_name
from leafwise.reading.column import as_text, distinct_text
from leafwise.reading.labels import find_blanks, is_aside
from leafwise.reading.quantities import parse_dates, parse_numbers
from leafwise.table.table import MISSING, OTHER, Table

_YES_NO = {True: "yes", False: "no"}  # YAML reads those words as booleans


def variable_named(table: Table, name: Any) -> int:
    name = str(name)
    if name not in table.names:
        if name in table.fates:
            raise InputError(f"The column {name!r} is no variable: {table.fates[name]}.")
        raise unknown_name("variable", name, sorted(table.names))
    return table.names.index(name)


def number_of(table: Table, variable: int, value: Any) -> float:
    """NaN if it is none. A date is in seconds."""
    text, name = np.array([as_text(value)], object), table.names[variable]
    number = parse_numbers(text, name, "." if isinstance(value, float) else None)[0]
    if table.scale(variable).is_date and math.isnan(number):
        return parse_dates(text, name, None, needed=True)[0]
    return number


def level_of(table: Table, variable: int, value: Any) -> int:
    """A label in any letter case, or a number, which falls in its bin."""
    labels, scale, text = table.labels[variable], table.scale(variable), as_text(value)
    text = (
        _YES_NO[value]
        if isinstance(value, bool) and {"yes", "no"} <= set(map(str.casefold, labels))
        else text
    )
    for spelling in (str, lambda label: label.removesuffix(".0"), str.casefold):
        if spelling(text) in (spelt := list(map(spelling, labels))):
            return spelt.index(spelling(text))
    number = number_of(table, variable, value) if scale.points else math.nan
    if number in scale.points or (scale.kind == "number" and math.isfinite(number)):
        return int(np.searchsorted(scale.points[:-1], number))
    raise unknown_name(f"level of {table.names[variable]!r}:", value, labels)


def encode(table: Table, rows: pd.DataFrame) -> np.ndarray:
    """uint8 [variable, row]. A variable that has no column is blank."""
    codes = np.full((table.variables, len(rows)), MISSING, np.uint8)
    for name, column in rows.items():
        if (name := str(name).strip()) in table.names:
            variable = table.names.index(name)
            scale, labels = table.scale(variable), table.labels[variable]
            if scale.kind == "number" and column.dtype.kind in "iuf":
                numbers = column.to_numpy(float, na_value=np.nan)
                bins = np.searchsorted(scale.points[:-1], numbers)
                codes[variable] = np.where(np.isnan(numbers), MISSING, bins)
            else:
                cells, texts = distinct_text(column)
                empty = labels.index("(empty)") if "(empty)" in labels else MISSING
                levels = [_cell(table, variable, text) if text else empty for text in texts]
                codes[variable] = np.array([*levels, empty])[cells]
    return codes


def _cell(table: Table, variable: int, text: str) -> int:
    labels = table.labels[variable]
    if text not in labels and (is_aside(text) or find_blanks(np.array([text], object))[0]):
        return MISSING
    try:
        return level_of(table, variable, text)
    except InputError:
        if OTHER in labels:
            return labels.index(OTHER)
        raise
