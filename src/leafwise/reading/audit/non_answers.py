"""Refusals and codes for missing. As levels, they link the questions that the same people avoid.

The evidence is in what a label says, or in where a number lies. That two columns have it in the
same rows is none: related answers go together too.
"""

import re
from collections import defaultdict

import numpy as np

from leafwise.reading.column import FEW_VALUES, Draft
from leafwise.reading.labels import MAYBE_NO_ANSWER, NO_ANSWER

_HIGH_CODE = re.compile(r"9*[6-9]|7+|8+|99+5")
_LOW_CODE = re.compile(r"-([1-9]|9+[6-9]|6+|7+|8+)")
_APART, _FAR = 3, 20  # a gap, in steps between the column's outermost other values
_MOST_SHARE = 0.25  # of a column; a commoner label of doubtful meaning is an answer
_FEWEST_ROWS = 5  # at the end of a scale, or on a code, to show that it is no thin tail


def blank_non_answers(
    drafts: list[Draft], counts: np.ndarray, vouched: dict[str, list[str]]
) -> None:
    """A doubtful mark is blank only if it is a convention: it recurs in other questions."""
    doubtful: dict[str, list[tuple[Draft, str]]] = defaultdict(list)
    sure: dict[Draft, list[str]] = defaultdict(list)
    for draft in drafts:
        for label, is_sure in _suspects(draft, counts):
            if label not in vouched.get(draft.name, ()):
                doubtful[label.casefold().removesuffix(".0")].append((draft, label))
                sure[draft] += [label] * bool(is_sure)
    for uses in doubtful.values():
        vocabularies = {frozenset(draft.labels[:FEW_VALUES]) for draft, _ in uses}
        for draft, label in uses:
            if len(uses) > 2 or len(vocabularies) > 1:
                sure[draft].append(label)
            elif label not in sure[draft]:
                draft.set_aside(draft.labels == label)
                draft.note("check", f"if {label} means missing, list it in `blanks`")
    for draft, labels in sure.items():
        if labels:
            draft.keep_levels(~np.isin(draft.labels, labels))
            marks = ", ".join(sorted(set(labels)))
            draft.note("non-answers", f"{marks}: blank, unless listed in `not_blank`")


def _suspects(draft: Draft, counts: np.ndarray) -> list[tuple[str, bool]]:
    """Each label that may be no answer, and whether it surely is none."""
    words = draft.labels[np.isnan(draft.values)][:1000]
    found = [(word, True) for word in words if NO_ANSWER.fullmatch(word)]
    found += [(word, False) for word in words if MAYBE_NO_ANSWER.fullmatch(word)]
    numeric = np.flatnonzero(np.isfinite(draft.values) & (draft.is_numeric and not draft.is_date))
    for side, pattern in ((numeric, _LOW_CODE), (numeric[::-1], _HIGH_CODE)):
        found += _codes(draft, side, pattern, counts)
    if not found or len(draft.labels) - len(found) < 2:
        return []
    shares = draft.totals(counts) / counts[draft.codes >= 0].sum()
    return [(own, sure) for own, sure in found if sure or shares[draft.labels == own] < _MOST_SHARE]


def _codes(
    draft: Draft, levels: np.ndarray, pattern: re.Pattern[str], counts: np.ndarray
) -> list[tuple[str, bool]]:
    """The usual codes at one end of a column, which `levels` lists from the outside in."""
    values, run = draft.values[levels], 0
    while run < len(values) - 2 and pattern.fullmatch(f"{values[run]:.15g}"):
        run += 1
    totals = draft.totals(counts)[levels] if run else np.zeros(0)
    for size in range(run, 0, -1):
        codes, real = values[:size], values[size:]
        step = np.abs(np.diff(real[:4])).max()
        gap, many = abs(codes[-1] - real[0]) / step, len(real) > FEW_VALUES
        ends_sharply = totals[size] >= _FEWEST_ROWS and (step == 1 or many)
        if codes[0] < 0 <= real[0] and (real[-1] > -codes[0] or gap >= _APART):
            # A count that runs on through zero is a difference, and a scale may skip its zero.
            runs_on = codes[-1] == -1 and real[0] == 0 and real[1] == 1
            piled = many and totals[:size].sum() >= _FEWEST_ROWS
            if not runs_on and (piled or gap >= _APART or (real[0] == 1 and ends_sharply)):
                return [
                    (label, piled or gap >= _FAR or (gap >= _APART and not many))
                    for label in draft.labels[levels[:size]]
                ]
        elif gap >= _FAR or (
            gap >= _APART and (ends_sharply or totals[:size].max() >= _FEWEST_ROWS)
        ):
            return [(label, gap >= _FAR) for label in draft.labels[levels[:size]]]
    return []
