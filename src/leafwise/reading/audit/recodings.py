"""Columns that only relabel another."""

import numpy as np

from leafwise.reading.audit.redundancy import BY_CHANCE, Absorb, screened_rows
from leafwise.reading.column import Draft


def merge_recodings(drafts: list[Draft], counts: np.ndarray, absorb: Absorb) -> list[Draft]:
    """Of columns whose labels match one to one, the first stays and takes the others' answers."""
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
    absorbed: set[int] = set()
    for one, other in np.argwhere(suspects).tolist():
        kept, copy = drafts[one], drafts[other]
        if not {one, other} & absorbed and _take_over(kept, copy, counts):
            copy.note("merged", f"it only recodes {kept.name!r}")
            absorb(copy, kept)
            absorbed.add(other)
    return [draft for place, draft in enumerate(drafts) if place not in absorbed]


def _take_over(kept: Draft, copy: Draft, counts: np.ndarray) -> bool:
    both = np.flatnonzero((kept.codes >= 0) & (copy.codes >= 0))
    translation = np.full(len(copy.labels) + 1, -1, kept.codes.dtype)
    translation[copy.codes[both]] = kept.codes[both]
    if not np.array_equal(translation[copy.codes[both]], kept.codes[both]):
        return False
    totals = np.bincount(kept.codes[both], counts[both], len(kept.labels))
    if not totals.all():
        return False
    # Two measurements without ties always match one to one; only the same ranking is a recoding.
    steps = np.diff(translation[:-1])
    monotone = len(steps) >= 10 and ((steps > 0).all() or (steps < 0).all())
    repeats = totals.sum() - len(totals) - (totals.max() - 1)
    if not monotone and repeats < BY_CHANCE:
        return False
    kept.codes = np.where(kept.codes < 0, translation[copy.codes], kept.codes)
    return True
