"""SPSS, SAS and Stata files, with their value labels and variable labels."""

from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from leafwise.reading.column import as_text
from leafwise.reading.labels import is_aside
from leafwise.table.limits import check_size

READERS = {
    **dict.fromkeys((".sav", ".zsav"), "read_sav"),
    ".por": "read_por",
    ".dta": "read_dta",
    ".xpt": "read_xport",
    ".sas7bdat": "read_sas7bdat",
}


def read_labelled(path: Path, encoding: str | None) -> tuple[pd.DataFrame, dict[str, str]]:
    """The columns, with declared missing values blank, and their variable labels."""
    import pyreadstat

    read = getattr(pyreadstat, READERS[path.suffix.lower()])
    options = {"encoding": encoding} if encoding else {}
    about = read(str(path), metadataonly=True, **options)[1]
    check_size(about.number_rows or 0, about.number_columns)
    frame, about = read(str(path), **options)
    for name, labels in about.variable_value_labels.items():
        frame[name] = _with_labels(frame[name], labels)
    return frame, {name: title for name, title in about.column_names_to_labels.items() if title}


def _with_labels(column: pd.Series, labels: dict[Any, str]) -> pd.Series:
    codes = sorted(column.dropna().unique())
    if not all(code in labels for code in codes):  # a number or a scale, labelled in places
        asides = {code: label for code, label in labels.items() if is_aside(label)}
        return column.astype(object).replace(asides) if asides else column
    times = Counter(labels[code] for code in codes)
    names = [f"{as_text(c)} {labels[c]}" if times[labels[c]] > 1 else labels[c] for c in codes]
    # Codes that follow the alphabet were given by a program, and are no order.
    ordered = names not in (sorted(names), sorted(names, key=str.casefold))
    return pd.Series(pd.Categorical(column, codes, ordered).rename_categories(names))
