"""Refusals and codes for missing. As levels, they link the questions that the same people avoid."""

import re

import numpy as np

from leafwise.reading.audit.redundancy import chance_coincidences
from leafwise.reading.column import Draft
from leafwise.table.table import Decision

_CODES = (-9999, -999, -99, -98, -9, -8, -7, -1, 9, 77, 88, 97, 98, 99, 888, 998, 999, 9999)
_WORDS = re.compile(
    r"(?i)(i )?(prefer|rather) not.*|refus(ed|al)|declined.*|no (answer|response)|unknown|skipped"
    r"|do(n.?t| not) know|not (applicable|answered|asked|known|stated|tested)|inapplicable"
    r"|does not apply"
)


def is_refusal(labels: np.ndarray) -> np.ndarray:
    return np.array([bool(_WORDS.fullmatch(label)) for label in labels], bool)


def blank_non_answers(
    drafts: list[Draft], counts: np.ndarray, answers: dict[str, list[str]]
) -> list[Decision]:
    """Only if they gather in the same rows. `answers` are the labels that the user vouches for."""
    found = {}
    for draft in drafts:
        levels = _is_code(draft)
        levels[np.isnan(draft.values)] = is_refusal(draft.labels[np.isnan(draft.values)])
        levels[levels] = [own not in answers.get(draft.name, ()) for own in draft.labels[levels]]
        if levels.any():
            found[draft] = levels
    if not _gather(found, counts):
        for draft, levels in found.items():
            for label in draft.labels[levels & np.isfinite(draft.values)]:
                draft.note("check", f"if {label} means missing, list it in `blanks`")
        return []
    marks = sorted({repr(label) for draft, own in found.items() for label in draft.labels[own]})
    for draft, levels in found.items():
        draft.keep_levels(~levels)
    detail = (
        f"{', '.join(marks)} in {len(found)} columns gather in the same rows, and so count as "
        "blank; list any real answer in `not_blank`"
    )
    return [Decision("", "non-answers", detail)]


def _is_code(draft: Draft) -> np.ndarray:
    """The usual codes for missing, where they lie well outside the column's other numbers."""
    usual = np.isin(draft.values, _CODES)
    others = draft.values[np.isfinite(draft.values) & ~usual]
    if len(others) < 2 or draft.is_date:
        return np.zeros(len(usual), bool)
    low, high = others.min(), others.max()
    floor = -1 if high <= 1 else 0  # -1, 0, 1 is a scale
    below = (draft.values < floor) & (low >= 0)
    above = (draft.values > 3 * high) & (high > 0)
    return usual & (below | above)


def _gather(found: dict[Draft, np.ndarray], counts: np.ndarray) -> bool:
    if len(found) < 2:
        return False
    each = sum(draft.rows_with(levels) for draft, levels in found.items())
    totals = np.array([draft.totals(counts)[levels].sum() for draft, levels in found.items()])
    by_chance = chance_coincidences(totals, counts.sum())
    return bool(counts @ (each * (each - 1) / 2) > 1.2 * by_chance + 4 * by_chance**0.5 + 4)
