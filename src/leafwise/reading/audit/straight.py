"""Rows that give one answer to a whole battery. A few of them would link all its items."""

from collections import defaultdict

import numpy as np

from leafwise.reading.column import FEW_VALUES, Draft
from leafwise.table.table import Decision

_FEWEST_ITEMS = 6
_FEWEST_ROWS = 3


def blank_straight_lines(variables: list[Draft], counts: np.ndarray) -> list[Decision]:
    """A battery is all the columns that have the same three or more labels."""
    batteries = defaultdict(list)
    for variable in variables:
        if len(variable.labels) <= FEW_VALUES:
            batteries[tuple(variable.labels)].append(variable)
    decisions = []
    for labels, items in batteries.items():
        if len(labels) > 2 and len(items) >= _FEWEST_ITEMS:
            decisions += _settle(items, counts)
    return decisions


def _settle(items: list[Draft], counts: np.ndarray) -> list[Decision]:
    answer = _straight_answers(items, counts)
    rows = answer >= 0
    if not 2 * _FEWEST_ROWS <= counts[rows].sum() <= counts.sum() / 5:
        return []
    found = (
        f"{counts[rows].sum():,} rows give one answer to all of "
        f"{', '.join(item.name for item in items)}, and few come close"
    )
    # Careless people pick any answer. A clump at one or two may be real, such as the healthy.
    if len(np.unique(answer[rows])) < 3:
        advice = ". That can link the items; if those rows are careless, remove them"
        return [Decision("", "warning", found + advice)]
    for item in items:
        item.codes[rows] = -1
    return [Decision("", "straight lines", f"{found}, so those cells are blank unless you `keep`")]


def _straight_answers(items: list[Draft], counts: np.ndarray) -> np.ndarray:
    """Each row's one answer, or -1."""
    highest = np.full(len(counts), -1, items[0].codes.dtype)
    lowest = highest.view(f"u{highest.itemsize}").copy()  # unsigned, a blank is never the lowest
    for item in items:
        np.maximum(highest, item.codes, out=highest)
        np.minimum(lowest, item.codes.astype(lowest.dtype), out=lowest)
    uniform, straight = highest == lowest, np.full(len(counts), -1)
    slack = max(len(items) // 5, 1)
    for level in np.flatnonzero(np.bincount(highest[uniform], counts[uniform]) >= _FEWEST_ROWS):
        times, others = np.zeros((2, len(counts)), np.int16)
        for item in items:
            times += item.codes == level
            others += (item.codes != level) & (item.codes >= 0)
        exact = (others == 0) & (times >= len(items) - slack)
        close = (others <= slack) & (2 * times > len(items)) & ~exact
        # People who really are extreme have neighbours who differ in an item or two.
        if counts[exact].sum() >= max(2 * counts[close].sum(), _FEWEST_ROWS):
            straight[exact] = level
    return straight
