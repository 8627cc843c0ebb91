"""One column on its way to a variable: its distinct values, and the decisions made about it."""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta

import numpy as np
import pandas as pd

from leafwise.errors import InputError
from leafwise.reading.labels import (
    are_choices,
    find_blanks,
    is_aside,
    natural_key,
    spelling_groups,
    synonyms,
)
from leafwise.reading.orders import worded_order
from leafwise.reading.quantities import parse_dates, parse_number, parse_numbers
from leafwise.settings import Column, Reading
from leafwise.table.scale import Kind, Scale
from leafwise.table.table import Decision

FEW_VALUES = 20  # more numbers or dates than this are binned
MOST_LABELS = 60  # that a column keeps when its rare ones are pooled
EMPTY = "(empty)"
_FEWEST_TICKS, _LEAST_EMPTY = 5, 0.1  # rows and a share, for a column with one label to be a box


@dataclass(eq=False)
class Draft:
    name: str
    codes: np.ndarray  # [row]; -1 for a blank
    labels: np.ndarray  # [level], of str objects
    values: np.ndarray  # [level]: its number or date, or NaN
    is_date: bool = False
    kind: Kind | None = None  # where the user, the file or a rule has settled it
    numbers: np.ndarray | None = None  # [row]: the values behind the bins
    is_left_out: bool = False
    merged_into: "Draft | None" = None
    decisions: list[Decision] = field(default_factory=list)

    @property
    def is_numeric(self) -> bool:
        return bool(2 * np.isfinite(self.values).sum() >= max(len(self.values), 1))

    @property
    def is_whole(self) -> bool:
        """Words or integers."""
        return not self.is_date and not (self.values % 1 > 0).any()

    @property
    def scale(self) -> Scale:
        numbers = self.values[np.isfinite(self.values)]
        if self.kind == "unordered" or not (self.kind or self.is_numeric):
            return Scale()
        if self.kind == "number" or (
            len(numbers) and np.isfinite(self.values[: len(numbers)]).all()
        ):
            return Scale(
                self.kind or "ordered", len(numbers), tuple(numbers.tolist()), self.is_date
            )
        asides = [place for place, label in enumerate(self.labels) if is_aside(label)]
        return Scale("ordered", min(asides, default=len(self.labels)))

    def row_numbers(self, rows: np.ndarray) -> np.ndarray:
        """For `rows` of the file, which are those that the codes now have."""
        assert self.numbers is not None
        return np.where(self.rows_with(np.isfinite(self.values)), self.numbers[rows], np.nan)

    def leave_out(self, reason: str) -> None:
        self.is_left_out = True
        self.note("left out", reason)

    def merge_into(self, variable: "Draft", reason: str) -> None:
        self.merged_into = variable
        self.note("merged", reason)

    def note(self, action: str, detail: str) -> None:
        self.decisions.append(Decision(self.name, action, detail))

    def totals(self, counts: np.ndarray) -> np.ndarray:
        return np.bincount(self.codes + 1, counts, len(self.labels) + 1)[1:]

    def rows_with(self, levels: np.ndarray) -> np.ndarray:
        """From a mask over the levels to one over the rows. A blank has no level."""
        return np.append(levels, False)[self.codes]

    def regroup(self, level_of: np.ndarray, labels: Sequence[str] | np.ndarray) -> None:
        """Give each level a new one, or -1 to make it blank."""
        values = np.full(len(labels) + 1, np.nan)
        values[level_of] = self.values
        dtype = np.int16 if len(labels) < 1 << 15 else np.int32
        if (level_of == np.arange(len(level_of))).all():
            self.codes = self.codes.astype(dtype, copy=False)
        else:
            self.codes = np.append(level_of, -1).astype(dtype).take(self.codes)
        self.labels, self.values = np.array(labels, object), values[:-1]

    def add_level(self, label: str, rows: np.ndarray) -> None:
        self.codes[rows] = len(self.labels)
        self.labels, self.values = np.append(self.labels, label), np.append(self.values, np.nan)

    def reorder(self, levels: Sequence[int] | np.ndarray) -> None:
        """Make it ordered, with these levels from low to high and any others after them."""
        self._rearrange([*levels, *np.setdiff1d(np.arange(len(self.labels)), levels)])
        self.kind = "ordered"

    def set_aside(self, levels: np.ndarray) -> None:
        """Move these levels to the end, as words that are no part of its scale."""
        self.values[levels] = np.nan
        self._rearrange(np.argsort(levels, kind="stable"))

    def _rearrange(self, order: Sequence[int] | np.ndarray) -> None:
        self.regroup(np.argsort(order), self.labels[np.array(order, int)])

    def keep_levels(self, kept: np.ndarray) -> None:
        self.regroup(np.where(kept, kept.cumsum() - 1, -1), self.labels[kept])


def distinct_text(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Codes (-1 for a null), and the text of each distinct value without surrounding space."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, values = column.array.codes, column.array.categories
    else:
        try:
            codes, values = pd.factorize(column)
        except (TypeError, NotImplementedError):  # lists and the like
            codes, values = pd.factorize(column.astype("str"))
    return codes, np.array([as_text(value) for value in values.tolist()], object)


def as_text(value: object) -> str:
    if isinstance(value, timedelta):
        return f"{as_text(value.total_seconds())} s"
    text = str(value).removesuffix(".0") if isinstance(value, float) else str(value).strip()
    return text if text.isascii() else unicodedata.normalize("NFC", text).strip("\u200b\ufeff")


def draft_column(name: str, column: pd.Series, counts: np.ndarray, reading: Reading) -> Draft:
    """Blanks marked, spellings of one value made one level, and the levels put in order."""
    override = reading.columns.get(name, Column())
    codes, text = distinct_text(column)
    level_of, labels = pd.factorize(text)
    draft = Draft(name, codes.copy(), text, np.full(len(text), np.nan))
    draft.regroup(level_of, labels)
    draft.keep_levels(draft.totals(counts) > 0)
    found = _mark_blanks(draft, override, reading.blanks, column.dtype.kind in "iuf")
    if override.levels is not None:
        _use_levels(draft, override.levels)
    if override.levels or (getattr(column.dtype, "ordered", False) and not override.bins):
        _keep_order(draft, reading)
    else:
        if not override.keep:
            _fold_synonyms(draft, counts)
        if column.dtype.kind in "iuf" and EMPTY not in draft.labels[-1:]:
            draft.values = draft.labels.astype(float)
            draft.values[np.isinf(draft.values)] = np.nan
        else:
            _read_quantities(draft, reading)
        _fold_and_sort(draft, draft.totals(counts), fold=not override.keep)
        _order_by_wording(draft)
    draft.kind = override.kind or draft.kind
    if blanks := int(counts[draft.codes < 0].sum()):
        marked = f", marked {', '.join(found)}" if found else ""
        draft.note("blanks", f"{blanks:,} of {counts.sum():,} cells{marked}")
    return draft


def _mark_blanks(
    draft: Draft, override: Column, everywhere: list[str], all_numbers: bool
) -> list[str]:
    """Returns the marks that were found."""
    answers = {*override.not_blank, *(override.levels or ())}
    blank = draft.labels == "nan" if all_numbers else find_blanks(draft.labels)
    if marks := [*override.blanks, *everywhere]:
        keys = [_mark_key(label) for label in draft.labels]
        blank |= pd.Index(keys).isin(map(_mark_key, marks))
        for mark in (mark for mark in override.blanks if _mark_key(mark) not in keys):
            draft.note("check", f"no cell has the mark {mark!r} that `blanks` lists")
    blank[blank] = [label not in answers or not label for label in draft.labels[blank]]
    found, empty = sorted(repr(mark) for mark in draft.labels[blank] if mark), draft.codes < 0
    for level in np.flatnonzero(draft.labels == ""):
        empty |= draft.codes == level
    draft.keep_levels(~blank)
    if empty.any() and ("" in answers or _is_tick_box(draft, empty)):
        draft.add_level(EMPTY, empty)
        draft.note("tick box", "an empty cell is an answer here")
    return found


def _is_tick_box(draft: Draft, empty: np.ndarray) -> bool:
    """One box is exported as a mark, as 1 or as the text of its option."""
    if len(draft.labels) != 1:
        return are_choices(draft.labels)
    label = draft.labels[0].removesuffix(".0")
    is_word = math.isnan(parse_number(label, ".")) and not is_aside(label)
    is_mark = label == "1" or (is_word and label.casefold() not in ("n", "no", "false"))
    often_empty = empty.mean() >= _LEAST_EMPTY or label.casefold() in ("x", "✓", "✔", "checked")
    return is_mark and often_empty and (draft.codes == 0).sum() >= _FEWEST_TICKS


def _keep_order(draft: Draft, reading: Reading) -> None:
    draft.reorder([level for level, label in enumerate(draft.labels) if not is_aside(label)])
    values = np.array([parse_number(label, reading.decimal or ".") for label in draft.labels])
    if (np.diff(values) > 0).all():
        draft.values = values


def _order_by_wording(draft: Draft) -> None:
    if 2 < len(draft.labels) <= MOST_LABELS and not draft.is_numeric:
        answers = [level for level, label in enumerate(draft.labels) if not is_aside(label)]
        if len(answers) > 2 and (order := worded_order(draft.labels[answers].tolist())):
            draft.values[:] = np.nan
            draft.reorder(np.array(answers)[order])


def _mark_key(label: str) -> str:
    number = parse_number(label.replace(",", "."), ".")
    return label.casefold() if math.isnan(number) else repr(number)


def _use_levels(draft: Draft, levels: list[str]) -> None:
    level_of = pd.Index(dict.fromkeys(levels)).get_indexer(draft.labels)
    for label in draft.labels[level_of < 0]:
        raise InputError(f"The column {draft.name!r} has {label!r}, which is not in its `levels`.")
    draft.regroup(level_of, list(dict.fromkeys(levels)))


def _fold_synonyms(draft: Draft, counts: np.ndarray) -> None:
    if len(draft.labels) > FEW_VALUES:
        return
    if {"yes", "no", "1", "2"} <= {label.casefold() for label in draft.labels}:
        advice = "if those are two codings of one answer, recode one, since they add false edges"
        draft.note("warning", f"{draft.name!r} has both yes/no and 1/2; {advice}")
    if not (groups := synonyms(draft.labels)):
        return
    labels, totals, level_of = draft.labels, draft.totals(counts), np.arange(len(draft.labels))
    for places in groups:
        level_of[places] = min(places, key=lambda k: (-totals[k], labels[k]))
        _note_fold(draft, labels[places])
    kept, level_of = np.unique(level_of, return_inverse=True)
    draft.regroup(level_of, labels[kept])


def _note_fold(draft: Draft, spellings: np.ndarray) -> None:
    draft.note("folded", f"{', '.join(sorted(map(repr, spellings)))} are one level")


def _read_quantities(draft: Draft, reading: Reading) -> None:
    draft.values = parse_numbers(draft.labels, draft.name, reading.decimal)
    if 2 * np.isnan(draft.values).sum() > len(draft.values):
        many = len(draft.labels) > FEW_VALUES
        dates = parse_dates(draft.labels, draft.name, reading.day_first, many)
        if 2 * np.isfinite(dates).sum() > len(dates):
            draft.values, draft.is_date = dates, True


def _fold_and_sort(draft: Draft, totals: np.ndarray, fold: bool) -> None:
    """Numbers come first, in order, then words. A level takes its commonest spelling."""
    labels, numeric = draft.labels, np.flatnonzero(np.isfinite(draft.values))
    numeric = numeric[
        np.lexsort((np.fromiter(map(len, labels[numeric]), int), draft.values[numeric]))
    ]
    # Past 2⁵³ different integers are one float, so long codes are never folded.
    values = draft.values[numeric]
    new = np.append(True, (values[1:] != values[:-1]) | (abs(values[1:]) > 2**53))[: len(values)]
    new |= not fold
    level_of = np.empty(len(labels), np.int64)
    level_of[numeric] = new.cumsum() - 1
    words = np.flatnonzero(~np.isfinite(draft.values))
    if len(words) > 10_000:  # an ID or free text, which is not worth a look at each label
        chosen = words[pd.array(labels[words], "str").argsort()].tolist()
        level_of[chosen] = new.sum() + np.arange(len(words))
    else:
        text = labels[words].tolist()
        groups, apart = spelling_groups(text) if fold else ([[k] for k in range(len(text))], [])
        groups = [sorted(group, key=lambda k: (-totals[words[k]], text[k])) for group in groups]
        groups.sort(key=lambda group: natural_key(text[group[0]]))
        for level, group in enumerate(groups, new.sum()):
            level_of[words[group]] = level
        chosen = [words[group[0]] for group in groups]
        for group in apart[:10]:
            spellings = ", ".join(sorted(repr(text[k]) for k in group))
            draft.note("kept apart", f"{spellings} differ only in case, which may have a meaning")
    names = labels[np.concatenate([numeric[new], chosen]).astype(int)]
    folded = np.flatnonzero(np.bincount(level_of) > 1)
    for level in folded[:50]:
        _note_fold(draft, labels[level_of == level])
    if len(folded) > 50:
        draft.note("folded", f"so are the spellings of {len(folded) - 50:,} more")
    draft.regroup(level_of, names)
