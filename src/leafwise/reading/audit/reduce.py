"""Columns with too many values: left out, binned or pooled."""

import re

import numpy as np

from leafwise.errors import InputError
from leafwise.reading.column import FEW_VALUES, Draft
from leafwise.reading.quantities import quantile_bins
from leafwise.settings import Column
from leafwise.table.limits import MAX_LEVELS

_MOST_LABELS = 60
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|seqn|mrn|[ep]id)($|[\W_]))|[a-z](Id|ID)$"
    r"|(?i:^(patient|subject|participant|respondent|person)[\W_]?(id|no|nr|number|code)?$)"
    r"|(?i:^(u?subj|pat|case|study|resp|record|user|hh|household)id$)"
)


def is_id(draft: Draft) -> bool:
    named = bool(_ID_NAME.search(draft.name)) and not draft.is_date
    return named and len(draft.labels) > FEW_VALUES and not (draft.values % 1 > 0).any()


def reason_to_leave_out(draft: Draft, counts: np.ndarray) -> str | None:
    totals, levels = draft.totals(counts), len(draft.labels)
    if levels == 1 and (draft.codes < 0).any():
        return "constant, but for blanks; if an empty cell is an answer, say so with `not_blank`"
    if levels < 2:
        return "constant" if levels else "always blank"
    if is_id(draft):
        # A few large groups, such as hospitals, can be a cause of anything.
        few = levels <= _MOST_LABELS and totals.sum() >= 20 * levels
        return None if few else f"an ID, by its name and its {levels:,} different values"
    numbers = draft.values[np.isfinite(draft.values)]
    if 2 * len(numbers) < levels:
        words = levels - len(numbers)
        many = (words > FEW_VALUES and words > totals.sum() / 2) or 8 <= words == totals.sum()
        return f"an ID or free text: {levels:,} different values" if many else None
    if draft.is_date or (numbers != numbers.round()).any() or levels < 8:
        return None
    if np.bincount(draft.codes + 1)[1:].max() > 1 or (levels <= FEW_VALUES and counts.max() > 1):
        return None
    # No value repeats. A measurement can do that too, but not this densely or evenly.
    steps = np.diff(numbers)
    if np.median(steps) <= 2 or (steps == steps[0]).all():
        return "a row number or an ID"
    evenly = np.abs((numbers - numbers[0]) / np.ptp(numbers) - np.linspace(0, 1, len(numbers)))
    same_length = len(set(map(len, draft.labels))) == 1
    return "an ID" if same_length and levels > 50 and evenly.max() < 2 / levels**0.5 else None


def reduce_levels(draft: Draft, counts: np.ndarray, override: Column) -> None:
    numbers, rows = int(np.isfinite(draft.values).sum()), int(counts.sum())
    if override.bins is not None and not numbers:
        raise InputError(f"The column {draft.name!r} has `bins`, but no numbers or dates.")
    if draft.is_date and isinstance(override.bins, list):
        raise InputError(f"The column {draft.name!r} has dates, so its `bins` must be a number.")
    if not override.keep and override.levels is None:
        many = numbers > min(FEW_VALUES, max(7, rows / 10)) and 2 * numbers >= len(draft.labels)
        if (many and not is_id(draft)) or override.bins is not None:
            _bin(draft, counts, override.bins or 3 + (rows >= 500) + (rows >= 5000))
        if len(draft.labels) > FEW_VALUES and override.bins is None:
            _pool(draft, counts)
    if len(draft.labels) > MAX_LEVELS:
        raise InputError(
            f"Column {draft.name!r} has {len(draft.labels):,} levels; the limit is {MAX_LEVELS}."
        )


def _bin(draft: Draft, counts: np.ndarray, bins: int | list[float]) -> None:
    """Words among the numbers, such as `refused`, stay levels of their own."""
    numeric = np.isfinite(draft.values)
    if isinstance(bins, int):
        assigned = quantile_bins(draft.totals(counts)[numeric], bins)
    else:
        assigned = np.searchsorted(sorted(bins), draft.values[numeric])
    _, first, assigned = np.unique(assigned, return_index=True, return_inverse=True)
    written = draft.labels[numeric]
    ends = zip(written[first], written[np.append(first[1:], len(written)) - 1], strict=True)
    labels = [low if low == high else f"{low} to {high}" for low, high in ends]
    level_of = len(labels) + np.cumsum(~numeric) - 1
    level_of[numeric] = assigned
    kind = "dates" if draft.is_date else "numbers"
    draft.note("binned", f"{len(written):,} {kind} into {' | '.join(labels)}")
    if words := ", ".join(map(repr, draft.labels[~numeric][:8])):
        draft.note("check", f"{words} among the {kind} stay as levels, unless listed in `blanks`")
    draft.regroup(level_of, [*labels, *draft.labels[~numeric]])


def _pool(draft: Draft, counts: np.ndarray) -> None:
    totals = draft.totals(counts)
    kept = np.zeros(len(totals), bool)
    kept[np.argsort(-totals, kind="stable")[:_MOST_LABELS]] = True
    kept &= totals >= 5 + min(totals.sum() / 2000, 25)
    if (~kept).sum() > 1:
        other = "(other)"
        while (draft.labels == other).any():
            other = f"({other})"
        rare = f"{(~kept).sum():,} rare labels in {int(totals[~kept].sum()):,} rows"
        draft.note("pooled", f"{rare} became {other!r}")
        if totals[~kept].sum() > totals.sum() / 2:
            draft.note("warning", f"most of {draft.name!r} was pooled, so its edges may be lost")
        draft.regroup(np.where(kept, kept.cumsum() - 1, kept.sum()), [*draft.labels[kept], other])
