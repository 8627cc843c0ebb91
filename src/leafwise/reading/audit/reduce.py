"""Columns with too many values for a table of counts: binned or pooled."""

import numpy as np

from leafwise.errors import InputError
from leafwise.reading.column import FEW_VALUES, MOST_LABELS, Draft
from leafwise.reading.quantities import quantile_bins, rounded_labels
from leafwise.settings import Column
from leafwise.table.limits import MAX_LEVELS
from leafwise.table.table import NOT_ASKED, OTHER

_FEWEST_BINNED, _ROWS_PER_VALUE = 7, 10  # a small table bins fewer than FEW_VALUES
_FEWEST_BINS, _MORE_BINS_FROM = 3, (500, 5000)  # rows
_FEWEST_ROWS, _ROWS_PER_EXTRA, _MOST_EXTRA = 5, 2000, 25  # that a label needs, to stay


def reduce_levels(draft: Draft, counts: np.ndarray, override: Column) -> None:
    numbers, rows = int(np.isfinite(draft.values).sum()), int(counts.sum())
    asked = override.bins is not None or override.kind == "number"
    if asked and not numbers:
        raise InputError(f"The column {draft.name!r} is to be a number, but has none, nor dates.")
    if draft.is_date and isinstance(override.bins, list):
        raise InputError(f"The column {draft.name!r} has dates, so its `bins` must be a number.")
    if not override.keep and override.levels is None:
        many = numbers > min(FEW_VALUES, max(_FEWEST_BINNED, rows / _ROWS_PER_VALUE))
        if asked or (many and draft.is_numeric and not draft.kind):
            usual = _FEWEST_BINS + sum(rows >= least for least in _MORE_BINS_FROM)
            _bin(draft, counts, override.bins or usual)
        if len(draft.labels) > FEW_VALUES and override.bins is None and draft.kind != "ordered":
            _pool(draft, counts)
    if len(draft.labels) > MAX_LEVELS:
        raise InputError(
            f"Column {draft.name!r} has {len(draft.labels):,} levels; the limit is {MAX_LEVELS}."
        )


def _bin(draft: Draft, counts: np.ndarray, bins: int | list[float]) -> None:
    """The numbers are kept too. Words among them, such as `refused`, stay levels of their own."""
    numeric = np.isfinite(draft.values)
    values, written = draft.values[numeric], draft.labels[numeric]
    if isinstance(bins, int):
        assigned = quantile_bins(draft.totals(counts)[numeric], bins)
    else:
        assigned = np.searchsorted(sorted(bins), values)
    used, first, assigned = np.unique(assigned, return_index=True, return_inverse=True)
    ends = np.column_stack([first, np.append(first[1:], len(written)) - 1]).ravel()
    shown = written[ends] if draft.is_date else rounded_labels(written[ends], values[ends])
    labels = [a if a == b else f"{a} to {b}" for a, b in zip(shown[::2], shown[1::2], strict=True)]
    level_of = len(labels) + np.cumsum(~numeric) - 1
    level_of[numeric] = assigned
    kind = "dates" if draft.is_date else "numbers"
    draft.note("binned", f"{len(written):,} {kind} into {' | '.join(labels)}")
    if words := [word for word in draft.labels[~numeric][:8] if not word.startswith("(")]:
        among = f"{', '.join(map(repr, words))} among the {kind}"
        draft.note("check", f"{among} stay as levels, unless listed in `blanks`")
    draft.numbers = np.append(draft.values, np.nan)[draft.codes]
    draft.regroup(level_of, [*labels, *draft.labels[~numeric]])
    if not isinstance(bins, int):  # a new value then falls in the bin that the user meant
        draft.values[: len(used) - 1] = np.sort(bins)[used[:-1]]
    draft.kind = "number" if draft.kind in (None, "number") else draft.kind


def _pool(draft: Draft, counts: np.ndarray) -> None:
    totals = draft.totals(counts)
    kept = np.zeros(len(totals), bool)
    kept[np.argsort(-totals, kind="stable")[:MOST_LABELS]] = True
    kept &= totals >= _FEWEST_ROWS + min(totals.sum() / _ROWS_PER_EXTRA, _MOST_EXTRA)
    kept |= np.isfinite(draft.values) & (draft.kind == "number")
    kept[-1] |= draft.labels[-1] == NOT_ASKED
    if (~kept).sum() > 1:
        other = OTHER
        while (draft.labels == other).any():
            other = f"({other})"
        rare = f"{(~kept).sum():,} rare labels in {int(totals[~kept].sum()):,} rows"
        draft.note("pooled", f"{rare} became {other!r}; `keep` keeps them")
        if totals[~kept].sum() > totals.sum() / 2:
            draft.note("warning", f"most of {draft.name!r} was pooled, so its edges may be lost")
        draft.regroup(np.where(kept, kept.cumsum() - 1, kept.sum()), [*draft.labels[kept], other])
        draft.values[-1] = np.nan
        draft.set_aside(draft.labels == NOT_ASKED)
