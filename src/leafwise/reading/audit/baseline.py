"""Long exports, such as REDCap's, that give an individual's baseline on only one of its rows."""

import numpy as np

from leafwise.reading.column import EMPTY, Draft

_MOST_HAVE_IT = 0.8  # of the individuals; a rarer entry may be an event at one visit
_DOUBLES_DUE = 10  # individuals who would have it on two rows, were its blanks scattered


def carry_baseline(drafts: list[Draft], keys: list[Draft]) -> np.ndarray | None:
    """Copies each such column to all the individual's rows. Returns the rows that it emptied."""
    gappy = [draft for draft in drafts if 4 * (draft.codes < 0).sum() > len(draft.codes)]
    is_redcap = any(draft.name.startswith("redcap_") for draft in drafts)
    for key in keys if gappy else ():
        known = key.codes >= 0
        sizes = np.bincount(key.codes[known])
        carried = [
            draft for draft in gappy if _once_each(draft.codes[known], key.codes[known], sizes)
        ]
        has_more = np.zeros(len(known), bool)
        for draft in drafts:
            if draft is not key and draft not in carried:
                has_more |= draft.rows_with(draft.labels != EMPTY)
        # A change since the last wave is given once too, but on a row like any other.
        carried = [draft for draft in carried if is_redcap or not has_more[draft.codes >= 0].any()]
        if not carried:
            continue
        for draft in carried:
            given, own = known & (draft.codes >= 0), np.full(len(sizes), -1, draft.codes.dtype)
            own[key.codes[given]] = draft.codes[given]
            draft.codes = np.where(known, own[key.codes], draft.codes)
            draft.note("carried", f"given once for each {key.name!r}, so it holds on all its rows")
        return known & ~has_more & key.rows_with(key.totals(has_more) > 0)
    return None


def _once_each(codes: np.ndarray, key: np.ndarray, sizes: np.ndarray) -> bool:
    times, share = np.bincount(key, codes >= 0), (codes >= 0).mean()
    doubles = 1 - (1 - share) ** (sizes - 1) * (1 - share + sizes * share)
    return bool(times.max() == 1 and times.mean() > _MOST_HAVE_IT and doubles.sum() > _DOUBLES_DUE)
