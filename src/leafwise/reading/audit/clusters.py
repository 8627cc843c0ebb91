"""Cluster keys: columns whose rows are alike where they share a value.

People of one age are alike too, but so are those a year apart. The rows of one patient, firm or
school are alike, and those of the next number are not.
"""

from typing import NamedTuple

import numpy as np

from leafwise.reading.audit.chance import screened_rows
from leafwise.reading.audit.identifiers import is_even, is_named_id, is_time
from leafwise.reading.column import FEW_VALUES, MOST_LABELS, Draft

_MOST_ROWS, _MOST_VARIABLES = 20_000, 40  # that are looked at
_SIGNIFICANT = 4.0  # standard errors
_LEAST_INFLATION = 0.1  # of the chi-square between the two most clustered variables
_LARGE_GROUP = 20  # rows; a few such groups are a variable, which can be a cause of anything
_FEWEST_EFFECTIVE = 12  # groups: a heaped number, with most rows in a few values, has fewer
_CONSTANT = 0.9  # likeness of a variable that belongs to the cluster and not to the row
_MOST_GAPS = 1.25  # the range of dense codes, over their number
_EVEN_SIZES = 0.6  # the effective number of groups over the actual; heaping lowers it
_SMOOTH = 0.25  # of the likeness within a value, that neighbouring values of a quantity share


class Likeness(NamedTuple):
    """Each other variable's correlation over pairs of rows."""

    within: np.ndarray  # that share the value
    across: np.ndarray  # that have neighbouring values
    error: np.ndarray
    partners: float  # that a row has, on average

    @property
    def lumps(self) -> np.ndarray:
        """The significant excesses of `within` over `across`, largest first, then zeros."""
        excess = self.within - self.across.clip(0)
        return np.append(np.sort(excess * (excess > _SIGNIFICANT * self.error))[::-1], [0, 0, 0])


def is_few_large_groups(draft: Draft, counts: np.ndarray) -> bool:
    """So it is with hospitals, or with countries of which a few hold most of the rows."""
    largest = np.sort(draft.totals(counts))[-MOST_LABELS:]
    return bool(
        largest.sum() >= max(0.8 * counts[draft.codes >= 0].sum(), _LARGE_GROUP * len(largest))
    )


def possible_keys(drafts: list[Draft], counts: np.ndarray) -> list[Draft]:
    """Those that look like codes first, and of them the finest."""

    def could_be(draft: Draft) -> bool:
        if len(draft.labels) <= FEW_VALUES or draft.is_date or draft.kind:
            return False
        sizes = draft.totals(counts)
        shared = sizes[sizes > 1].sum() / sizes.sum()
        enough = shared > (0 if is_named_id(draft) else 0.2 if draft.is_whole else 0.8)
        return enough and sizes.sum() ** 2 > _FEWEST_EFFECTIVE * (sizes @ sizes)

    def rank(draft: Draft) -> tuple[bool, int, bool, str]:
        return not looks_like_code(draft), -len(draft.labels), not is_named_id(draft), draft.name

    return sorted(filter(could_be, drafts), key=rank)


def looks_like_code(draft: Draft) -> bool:
    if is_named_id(draft) or not draft.is_numeric:
        return True
    numbers = draft.values[np.isfinite(draft.values)]
    dense = np.ptp(numbers) < _MOST_GAPS * len(numbers) or len(set(np.diff(numbers))) == 1
    spread = len(numbers) > MOST_LABELS and is_even(numbers)
    return draft.is_whole and not is_time(draft) and bool(dense or spread)


def find_keys(drafts: list[Draft], candidates: list[Draft], counts: np.ndarray) -> list[Draft]:
    """The keys, each of which is noted as left out unless it may also be a quantity."""
    if not candidates:
        return []
    rows = screened_rows(len(counts), _MOST_ROWS)
    others = sorted((d for d in drafts if not is_named_id(d)), key=lambda draft: draft.name)
    others = others[:: 1 + len(others) // _MOST_VARIABLES]
    scores = np.array([_standardised(other.codes[rows]) for other in others]).reshape(-1, len(rows))
    keys, finer = [], None
    for draft in candidates:
        codes = draft.codes[rows].astype(np.int64)
        alike = _likeness(codes, scores[[other is not draft for other in others]], finer)
        first, second, third = alike.lumps[:3]
        partners = alike.partners * len(counts) / len(rows)
        if first * second * partners < _LEAST_INFLATION and second < _CONSTANT:
            continue
        is_code = looks_like_code(draft)
        if is_code and draft.is_numeric and not is_named_id(draft):
            sizes = draft.totals(counts)
            even = sizes.sum() ** 2 > _EVEN_SIZES * len(sizes) * (sizes @ sizes)
            abrupt = alike.across.sum() < _SMOOTH * alike.within.sum()
            is_code = sum(map(bool, (abrupt, even, first > _CONSTANT))) >= 2
        # Failing a code, a measure of the cluster itself can stand in for one.
        if not is_code and (finer is not None or third < _CONSTANT):
            continue
        finer = codes if finer is None else finer
        if is_code and is_few_large_groups(draft, counts):
            draft.kind = "unordered"
            if draft.is_numeric:
                draft.note("codes", "its numbers name groups; `kind` can make it a number")
            continue
        keys.append(draft)
        found = f"rows are alike within its {len(draft.labels):,} groups"
        advice = "so edges are weighed by the effective sample; `keep_repeats` turns that off"
        draft.note("clusters", f"{found}, {advice}")
        if is_code:
            draft.leave_out("it is the key of the clusters")
    return keys


def _standardised(codes: np.ndarray) -> np.ndarray:
    seen = codes >= 0
    centred = np.where(seen, codes - codes[seen].sum() / max(seen.sum(), 1), 0)
    return centred / (centred.std() or 1)


def _likeness(key: np.ndarray, scores: np.ndarray, finer: np.ndarray | None) -> Likeness:
    """`scores` is [variable, row]. Pairs that also share the `finer` key are explained already."""
    known = np.flatnonzero(key >= 0)
    parts = known if finer is None else np.where(finer[known] >= 0, finer[known], -1 - known)
    order = np.lexsort((parts, key[known]))
    key, parts, scores = key[known[order]], parts[order], scores[:, known[order]]
    new_part = np.flatnonzero((np.diff(key, prepend=-1) != 0) | (np.diff(parts, prepend=0) != 0))
    new_group = np.flatnonzero(np.diff(key[new_part], prepend=-1))
    by_part = np.add.reduceat(np.vstack([scores, np.ones(len(key))]), new_part, axis=1)
    sums, squares = (np.add.reduceat(own, new_group, axis=1) for own in (by_part, by_part**2))
    products, beside = (sums**2 - squares).sum(axis=1), (sums[:, 1:] * sums[:, :-1]).sum(axis=1)
    variance = 2 * ((squares**2).sum(axis=1) - (by_part**4).sum(axis=1)).clip(0)
    pairs = max(products[-1], 1)
    across = beside[:-1] / max(beside[-1], 1)
    return Likeness(products[:-1] / pairs, across, variance[:-1] ** 0.5 / pairs, pairs / len(key))
