"""Columns that say nothing, or only tell the rows apart."""

import re

import numpy as np

from leafwise.reading.column import FEW_VALUES, MOST_LABELS, Draft

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|seqn|mrn|[ep]id)($|[\W_]))|[a-z](Id|ID)$"
    r"|(?i:^(patient|subject|participant|respondent|person)[\W_]?(id|no|nr|number|code)?$)"
    r"|(?i:^(u?subj|pat|case|study|resp|record|user|hh|household)id$)"
)
_TIME_NAME = re.compile(
    r"(?i)time|year|month|week|day|date|period|trend|rank|(^|[\W_])(t|age|yr)($|[\W_])"
)
_CALENDAR = (1500, 2100)
_FEWEST = 8  # values, all different, before that says anything
_RANDOM_SPAN = 3
_TIES_DUE = 7  # a measurement this dense would tie so often; by chance none do in 1 of 1,000


def is_named_id(draft: Draft) -> bool:
    return bool(_ID_NAME.search(draft.name)) and len(draft.labels) > FEW_VALUES and draft.is_whole


def is_time(draft: Draft) -> bool:
    """A time or a rank is as even and as unique as a row number, and means something."""
    if not draft.is_numeric:
        return False
    in_calendar = _CALENDAR[0] < np.nanmin(draft.values) < np.nanmax(draft.values) < _CALENDAR[1]
    return draft.is_date or in_calendar or bool(_TIME_NAME.search(draft.name))


def is_even(numbers: np.ndarray) -> bool:
    """Whether sorted numbers spread evenly over their range, as codes do and measures do not."""
    places = (numbers - numbers[0]) / np.ptp(numbers)
    return bool(np.abs(places - np.linspace(0, 1, len(numbers))).max() < 1.5 / len(numbers) ** 0.5)


def reason_to_leave_out(draft: Draft, counts: np.ndarray) -> str | None:
    levels = len(draft.labels)
    if levels == 1 and (draft.codes < 0).any():
        return "constant, but for blanks; if an empty cell is an answer, say so with `not_blank`"
    if levels < 2:
        return "constant" if levels else "always blank"
    if levels < _FEWEST:
        return None
    if is_named_id(draft):
        return f"an ID, by its name and its {levels:,} different values"
    rows = draft.totals(counts).sum()
    if not draft.is_numeric:
        many = (levels > FEW_VALUES and levels > rows / 2) or levels == rows
        return f"an ID or free text: {levels:,} different values" if many else None
    if not draft.is_whole or levels < (draft.codes >= 0).sum() or is_time(draft):
        return None
    if levels <= FEW_VALUES and counts.max() > 1:
        return None
    numbers = draft.values[np.isfinite(draft.values)]
    steps = np.diff(numbers)
    if (steps == 1).all() or len(steps) / (2 * np.median(steps)) > 2 * _TIES_DUE:
        return "a row number or an ID: it is dense, and no value repeats"
    # Random digits fill most of the range of their length, and fill it evenly.
    digits = len(set(map(len, draft.labels))) == 1 and numbers[-1] > _RANDOM_SPAN * numbers[0]
    is_random = digits and levels > MOST_LABELS and is_even(numbers)
    return "an ID: even digits that never repeat" if is_random else None
