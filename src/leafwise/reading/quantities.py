"""Labels that are numbers or dates, as people write them."""

import math
import re
import unicodedata
from collections import Counter

import numpy as np
import pandas as pd

from leafwise.errors import InputError

_GROUPING = {".": "[,' \u00a0\u202f]", ",": "[.' \u00a0\u202f]"}  # by the decimal mark
_NUMBERS = {
    mark: re.compile(
        rf"[-+]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+)(?:[{mark}][0-9]*)?"
        rf"|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?"
    )
    for mark, group in _GROUPING.items()
}
_EPOCH = pd.Timestamp("1970-01-01", tz="UTC").as_unit("ms")
_UNITS = re.compile("^[$€£] ?| ?[%$€£]$")
_MONTH = "(?:jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*"
_NUMERIC_DATE = re.compile(r"(\d{1,2})[-/.](\d{1,2})[-/.](?:\d{4}|\d\d)(?:,? .*)?")
_LONG_DURATION = re.compile(r"(2[4-9]|[3-9]\d|\d{3,}):\d\d:\d\d")  # no time of day
_DATES = (
    re.compile(r"\d{4}[-/.]\d{1,2}(?:[-/.]\d{1,2}(?:[ T].*)?)?"),
    re.compile(r"\d{4}[ -]?Q[1-4]"),
    _NUMERIC_DATE,
    re.compile(rf"(?i)(?:[a-z]+,? )?(?:\d{{1,2}}(?:\w\w|\.)?[- ])?{_MONTH}\.?[- ].*\d\d.*"),
    re.compile(r"(?i)\d{1,2}:\d\d(?::\d\d)?(?: ?[ap]m)?"),
)


def parse_numbers(labels: np.ndarray, name: str, decimal: str | None) -> np.ndarray:
    """NaN for a label that is no number. One decimal mark holds for the whole column."""
    if len(labels) > 1000 and not any(_NUMBERS["."].search(label[:2]) for label in _some(labels)):
        return np.full(len(labels), np.nan)
    if len(labels) > 20 and (unit := _shared_unit(labels)):
        labels = np.array([label.removesuffix(unit).rstrip() for label in labels], object)
    point = np.array([parse_number(label, decimal or ".") for label in labels], float)
    # One label that only a decimal point explains, such as 0.5, settles it for most columns.
    marked = (label for label in labels[np.isfinite(point)] if "." in label)
    if decimal or (
        np.isfinite(point).all() and any(math.isnan(parse_number(x, ",")) for x in marked)
    ):
        return point
    if not any("," in label or "." in label for label in labels):
        return point
    comma = np.array([parse_number(label, ",") for label in labels], float)
    fits = [int(np.isfinite(values).sum()) for values in (point, comma)]
    if fits[0] != fits[1]:
        return point if fits[0] > fits[1] else comma
    ranks = [np.unique(values, return_inverse=True)[1] for values in (point, comma)]
    if not np.array_equal(ranks[0], ranks[1]):
        example = labels[~np.isclose(point, comma, equal_nan=True)][0]
        raise InputError(
            f"In the column {name!r}, {example!r} could have a decimal mark or a thousands mark. "
            "Say which is the decimal mark with `decimal`."
        )
    return point


def _shared_unit(labels: np.ndarray) -> str:
    """What follows the number in nearly every label, as in `12.4 kg`."""
    sample = _some(labels)[:200]
    matches = filter(None, map(re.compile(r"[-+\d.,]+ ?([^\W\d][^\d]{0,11})").fullmatch, sample))
    for unit, times in Counter(match[1] for match in matches).most_common(1):
        return unit if times > 0.8 * len(sample) else ""
    return ""


def parse_number(label: str, mark: str) -> float:
    if not _NUMBERS[mark].fullmatch(label):
        label = unicodedata.normalize("NFKC", label)
        negative = label.startswith("(") and label.endswith(")")  # as accountants write it
        label = "-" * negative + _UNITS.sub("", label[1:-1] if negative else label).replace(
            "−", "-"
        )
        if not _NUMBERS[mark].fullmatch(label):
            return math.nan
    elif mark == "." and label.replace(".", "").isdigit():
        return float(label)
    return float(re.sub(_GROUPING[mark], "", label).replace(",", "."))


def parse_dates(labels: np.ndarray, name: str, day_first: bool | None, needed: bool) -> np.ndarray:
    """Seconds, or NaN. Unless the order is `needed`, dates that could go either way stay text."""
    seconds = np.full(len(labels), np.nan)
    if any(map(_LONG_DURATION.fullmatch, _some(labels))):
        return pd.to_timedelta(labels, errors="coerce").total_seconds().to_numpy(copy=True)
    for pattern in _DATES:
        if not any(map(pattern.fullmatch, _some(labels))):
            continue
        matches, leading_day = np.array([bool(pattern.fullmatch(label)) for label in labels]), False
        if pattern is _NUMERIC_DATE:
            fields = np.array([pattern.findall(label)[0] for label in labels[matches]], int)
            over_twelve = [bool(field.max() > 12) for field in fields.T]
            if day_first is None and over_twelve[0] == over_twelve[1]:
                if not needed:
                    continue
                raise InputError(
                    f"In the column {name!r}, the date {labels[matches][0]!r} could have the day "
                    "or the month first. Say which: `day_first`, --day-first or --month-first."
                )
            leading_day = over_twelve[0] if day_first is None else day_first
        parsed = pd.to_datetime(
            [own.replace(" Q", "Q") for own in labels[matches]],
            "coerce",
            leading_day,
            utc=True,
            format="mixed",
        )
        seconds[matches] = (parsed.as_unit("ms") - _EPOCH).total_seconds()
    return seconds


def _some(labels: np.ndarray) -> np.ndarray:
    """Enough of a million IDs to tell that they are not numbers or dates."""
    return labels[:: 1 + len(labels) // 5000]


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
        assigned[start:end] = (
            first + np.unique((middle * parts).astype(int), return_inverse=True)[1]
        )
        first = assigned[end - 1] + 1
    return assigned


def rounded_labels(written: np.ndarray, values: np.ndarray) -> list[str]:
    """The low and high end of each bin in turn, to two digits of the narrowest step or width."""
    steps = np.append(np.diff(values[::2]), values[1::2] - values[::2])
    narrowest = steps[steps > 0].min(initial=10.0)
    decimals = 1 - math.floor(math.log10(narrowest))
    return [
        label.removesuffix(".0")
        if round(value, decimals) == value or value % 1 == 0
        else np.format_float_positional(round(value, decimals) + 0.0, trim="-")
        for label, value in zip(written, values.tolist(), strict=True)
    ]
