"""Labels that are numbers or dates, as people write them."""

import numpy as np
import pandas as pd

from leafwise.errors import InputError

_MONTH = "(?:jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*"
_ISO = r"\d{4}[-/.]\d{1,2}(?:[-/.]\d{1,2}(?:[ T].*)?)?"
_NUMERIC_DATE = r"(\d{1,2})[-/.](\d{1,2})[-/.](?:\d{4}|\d\d)(?: .*)?"
_WORDY_DATE = rf"(?i)(?:[a-z]+,? )?(?:\d{{1,2}}(?:\w\w|\.)?[- ])?{_MONTH}\.?[- ].*\d\d.*"
_TIME = r"(?i)\d{1,2}:\d\d(?::\d\d)?(?: ?[ap]m)?"


def parse_numbers(labels: pd.Series, name: str, decimal: str | None) -> np.ndarray:
    """NaN for a label that is no number. One decimal mark holds for the whole column."""
    if not labels.str.contains(r"\d").any():
        return np.full(len(labels), np.nan)
    plain = labels.str.replace("−", "-").str.replace("^[$€£] ?| ?[%$€£]$", "", regex=True)
    plain = plain.str.replace(r"^\((.*)\)$", r"-\1", regex=True)
    point, comma = (_with_mark(plain, mark) for mark in (decimal or ".", decimal or ","))
    fits = [int(np.isfinite(values).sum()) for values in (point, comma)]
    if fits[0] != fits[1]:
        return point if fits[0] > fits[1] else comma
    ranks = [np.unique(values, return_inverse=True)[1] for values in (point, comma)]
    if not np.array_equal(*ranks):
        example = labels[~np.isclose(point, comma, equal_nan=True)].iloc[0]
        raise InputError(
            f"In the column {name!r}, {example!r} could have a decimal mark or a thousands mark. "
            "Say which is the decimal mark with `decimal`."
        )
    return point


def _with_mark(labels: pd.Series, mark: str) -> np.ndarray:
    group = "[,' \u00a0\u202f]" if mark == "." else "[.' \u00a0\u202f]"
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+)"
    number = rf"[-+]?(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?"
    digits = labels.where(labels.str.fullmatch(number)).str.replace(group, "", regex=True)
    return digits.str.replace(",", ".").astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)


def parse_dates(labels: pd.Series, name: str, day_first: bool | None, needed: bool) -> np.ndarray:
    """Seconds, or NaN. Unless the order is `needed`, dates that could go either way stay text."""
    seconds = np.full(len(labels), np.nan)
    for pattern in (_ISO, _NUMERIC_DATE, _WORDY_DATE, _TIME):
        matches = labels.str.fullmatch(pattern).to_numpy(bool)
        if not matches.any():
            continue
        dates, leading_day = labels[matches], False
        if pattern == _NUMERIC_DATE:
            over_twelve = (dates.str.extract(pattern).astype(int) > 12).any().tolist()
            if day_first is None and over_twelve[0] == over_twelve[1]:
                if not needed:
                    continue
                raise InputError(
                    f"In the column {name!r}, the date {dates.iloc[0]!r} could have the day or "
                    "the month first. Say which with `day_first` (--day-first or --month-first)."
                )
            leading_day = over_twelve[0] if day_first is None else day_first
        parsed = pd.to_datetime(dates, "coerce", leading_day, utc=True, format="mixed")
        seconds[matches] = (parsed - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
    return seconds


def quantile_bins(counts: np.ndarray, bins: int) -> np.ndarray:
    """The bin of each sorted value. A value that would fill a bin alone gets its own."""
    heavy = counts >= counts.sum() / bins
    starts = np.flatnonzero(np.append(True, heavy[1:] | heavy[:-1]))
    spare = max(bins - int(heavy.sum()), 1)
    assigned, first = np.empty(len(counts), np.int64), 0
    for start, end in zip(starts, [*starts[1:], len(counts)], strict=True):
        run = counts[start:end]
        share = 0 if heavy[start] else run.sum() / counts[~heavy].sum()
        # No bin is made much smaller than a fifth of an even share.
        parts = max(min(round(spare * share), int(5 * bins * run.sum() / counts.sum())), 1)
        middle = (run.cumsum() - run / 2) / run.sum()
        assigned[start:end] = first + np.unique((middle * parts).astype(int), return_inverse=True)[1]
        first = assigned[end - 1] + 1
    return assigned
