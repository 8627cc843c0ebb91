"""Columns that only relabel another.

Matching one to one is not enough: each state has its own price. So one of the two must be a set
of codes, or a formula of the other.
"""

import numpy as np

from leafwise.reading.audit.chance import screened_rows
from leafwise.reading.column import FEW_VALUES, Draft

_FEWEST_AGREEMENTS = 5  # rows, beyond each label's first and the commonest label's
_LARGEST_CODE = 100
_FORMULAS = (np.positive, np.log, np.log1p, np.square, np.sqrt, np.reciprocal, lambda x: x**3)
_ROUNDING = 1e-6  # of the variance, that a formula may leave unexplained


def merge_recodings(drafts: list[Draft], counts: np.ndarray) -> list[Draft]:
    """Of such columns the first stays, and takes the others' answers where it is blank."""
    if len(drafts) < 2:
        return drafts
    rows = screened_rows(len(counts))
    sample = np.array([draft.codes[rows] for draft in drafts])
    known = (sample[:, 1:] >= 0) & (sample[:, :-1] >= 0)
    same = ((sample[:, 1:] == sample[:, :-1]) & known).astype(np.float32)
    # Two rows that agree in one column but not in the other rule the pair out.
    clashes = same @ (known - same).T
    levels = np.array([len(draft.labels) for draft in drafts])
    suspects = np.triu((clashes + clashes.T == 0) & (levels[:, None] == levels), 1)
    for one, other in np.argwhere(suspects).tolist():
        kept, copy = drafts[one], drafts[other]
        if not (kept.merged_into or copy.merged_into) and _take_over(kept, copy, counts):
            copy.merge_into(kept, f"it only recodes {kept.name!r}")
    return [draft for draft in drafts if not draft.merged_into]


def _take_over(kept: Draft, copy: Draft, counts: np.ndarray) -> bool:
    both = np.flatnonzero((kept.codes >= 0) & (copy.codes >= 0))
    translation = np.full(len(copy.labels) + 1, -1, kept.codes.dtype)
    translation[copy.codes[both]] = kept.codes[both]
    totals = np.bincount(kept.codes[both], counts[both], len(kept.labels))
    if not totals.all() or not np.array_equal(translation[copy.codes[both]], kept.codes[both]):
        return False
    agreements = totals.sum() - len(totals) - (totals.max() - 1)
    relabels = agreements >= _FEWEST_AGREEMENTS and _are_labels(kept) and _are_labels(copy)
    if not relabels and not _by_formula(kept.values[translation[:-1]], copy.values):
        return False
    kept.codes = np.where(kept.codes < 0, translation[copy.codes], kept.codes)
    if (
        copy.is_numeric
        and not (kept.is_numeric or kept.kind)
        and (np.diff(translation[:-1]) < 0).any()
    ):
        kept.reorder(translation[:-1])  # the codes give the labels their order
    return True


def _are_labels(draft: Draft) -> bool:
    if len(draft.labels) == 2 or not draft.is_numeric:
        return True
    small = np.nanmax(np.abs(draft.values)) < _LARGEST_CODE and len(draft.labels) <= FEW_VALUES
    return draft.is_whole and bool(small or (np.diff(draft.values) == 1).all())


def _by_formula(one: np.ndarray, other: np.ndarray) -> bool:
    steps = np.diff(one)
    if len(one) < _FEWEST_AGREEMENTS or not ((steps > 0).all() or (steps < 0).all()):
        return False
    with np.errstate(all="ignore"):
        fits = [
            np.corrcoef(f(x), y)[0, 1] for f in _FORMULAS for x, y in ((one, other), (other, one))
        ]
    return any(1 - fit**2 < _ROUNDING for fit in fits)
