"""The columns that describe how the rows were collected: counts, weights and interventions."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from leafwise.errors import InputError, unknown_name
from leafwise.reading.column import Draft, distinct_text
from leafwise.reading.labels import BLANKS
from leafwise.reading.quantities import parse_numbers
from leafwise.table.limits import MAX_INDIVIDUALS


def read_amounts(column: pd.Series, role: str, decimal: str | None) -> np.ndarray:
    """Weights or counts: a number of zero or more in every row."""
    if column.dtype.kind in "iuf":
        amounts = column.to_numpy(float, na_value=np.nan)
    else:
        codes, text = distinct_text(column)
        amounts = np.append(parse_numbers(text, str(column.name), decimal), np.nan)[codes]
    valid = np.isfinite(amounts) & (amounts >= 0)
    if role == "counts":
        valid &= amounts == amounts.round()
    if not valid.all():
        row, kind = int(valid.argmin()), "whole number" if role == "counts" else "number"
        raise InputError(
            f"The {role} column {column.name!r} has {str(column.iloc[row])!r} in data row "
            f"{row + 1}. Every row needs a {kind} of zero or more."
        )
    if not amounts.any():
        raise InputError(f"The {role} column {column.name!r} is all zeros, which leaves no rows.")
    if role == "counts" and amounts.sum() > MAX_INDIVIDUALS:
        raise InputError(
            f"The counts sum to {amounts.sum():,.0f}; the limit is {MAX_INDIVIDUALS:,}."
        )
    return amounts


def read_clusters(column: pd.Series) -> Draft:
    codes, text = distinct_text(column)
    cluster = np.append(
        np.where([label in BLANKS for label in text], -1, pd.factorize(text, sort=True)[0]), -1
    )[codes]
    if (cluster < 0).any():
        raise InputError(
            f"The cluster column {column.name!r} is blank in data row {cluster.argmin() + 1}."
        )
    groups, cluster = np.unique(cluster, return_inverse=True)
    if len(groups) < 5:
        raise InputError(f"The cluster column {column.name!r} needs 5 groups or more.")
    return Draft(str(column.name), cluster, groups.astype(object), np.full(len(groups), np.nan))


def refuse_totals(variables: Sequence[Draft], counts: np.ndarray) -> None:
    """A margin in a table of counts would count everyone twice."""
    for variable in variables:
        for label, total in zip(variable.labels, variable.totals(counts), strict=True):
            if label.lower() in ("total", "all", "sum") and 2 * total == counts.sum():
                raise InputError(
                    f"The rows where {variable.name!r} is {label!r} are totals. Remove them."
                )


def read_interventions(column: pd.Series, names: Sequence[str]) -> dict[str, np.ndarray]:
    """For each column that was ever set, the rows in which it was."""
    # An unnamed first column holds row names, and is not counted.
    numbered = [name for name in names if name not in ("(column 1)", "Unnamed: 0")]
    codes, text = distinct_text(column)
    was_set: dict[str, np.ndarray] = {}
    for code in np.unique(codes[codes >= 0]):
        entry = text[code]
        for part in [entry] if entry in names else map(str.strip, entry.split(";")):
            number = part.removesuffix(".0")
            if part not in names and (part in BLANKS or number.lower() in ("0", "none")):
                continue
            if part not in names and number.isdecimal() and int(number) <= len(numbered):
                part = numbered[int(number) - 1]
            if part not in names or part == column.name:
                others = [name for name in names if name != column.name]
                raise unknown_name(f"column in the interventions {column.name!r}:", part, others)
            was_set[part] = was_set.get(part, False) | (codes == code)
    return was_set
