"""From a user's columns to variables, with every decision on record.

A rule of the audit changes the table only on evidence that an honest table would not give. Short
of that it keeps the data, and notes what it saw and which option settles it.
"""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from leafwise.errors import InputError, unknown_name
from leafwise.reading.audit.baseline import carry_baseline
from leafwise.reading.audit.clusters import (
    find_keys,
    is_few_large_groups,
    looks_like_code,
    possible_keys,
)
from leafwise.reading.audit.copies import cluster_copies
from leafwise.reading.audit.design import (
    read_amounts,
    read_clusters,
    read_interventions,
    refuse_totals,
)
from leafwise.reading.audit.doubts import doubts_about
from leafwise.reading.audit.dummies import merge_dummies
from leafwise.reading.audit.identifiers import is_named_id, reason_to_leave_out
from leafwise.reading.audit.non_answers import blank_non_answers
from leafwise.reading.audit.recodings import merge_recodings
from leafwise.reading.audit.reduce import reduce_levels
from leafwise.reading.audit.skips import blank_unreached_boxes, mark_skips
from leafwise.reading.audit.straight import blank_straight_lines
from leafwise.reading.column import Draft, draft_column
from leafwise.reading.read import Columns, read_columns
from leafwise.settings import Column, Reading
from leafwise.table.table import MISSING, NOT_ASKED, Decision, Skip, Table

_ROLES = ("interventions", "weights", "counts", "cluster")
_WEIGHT_NAME = re.compile(r"(?i)wgt|(sampl|survey|person).*weight|^(freq|frequency|count|n)$")
_LEVELS_SHOWN = 12
_USUAL = Column()


def load_table(source: pd.DataFrame | str | Path, reading: Reading) -> Table:
    """The canonical table of a file or DataFrame."""
    table = Audit(read_columns(source, reading), reading).table().canonical()
    if table.clusters is None and not reading.keep_repeats and reading.counts is None:
        table = cluster_copies(table)
    return replace(table, audit=(*table.audit, *doubts_about(table)))


class Audit:
    def __init__(self, columns: Columns, reading: Reading) -> None:
        frame, self.general, self.titles = columns
        self.reading = reading
        self.roles = {name: role for role in _ROLES if (name := getattr(reading, role)) is not None}
        for name in [*self.roles, *reading.drop, *reading.columns]:
            if name not in frame.columns:
                raise unknown_name("column", name, frame.columns)
        if len(self.roles) < sum(getattr(reading, role) is not None for role in _ROLES):
            raise InputError(f"One column cannot be two of {', '.join(_ROLES)}.")
        amounts = {
            role: read_amounts(frame[name], role, reading.decimal)
            for name, role in self.roles.items()
            if role in ("weights", "counts")
        }
        present = np.all([np.ones(len(frame)), *amounts.values()], axis=0)
        self.frame = frame if present.all() else frame[present]
        self.counts = amounts.get("counts", np.ones(len(frame)))[present].astype(np.int64)
        self.weights = amounts["weights"][present] if "weights" in amounts else None
        self.drafts = {name: self._draft(name) for name in frame.columns}
        self.keys: list[Draft] = []
        self.emptied = np.zeros(len(self.counts), bool)  # rows whose answers moved to others

    def table(self) -> Table:
        variables = self._variables()
        skips = self._settle_blanks(variables)
        for variable in variables:
            reduce_levels(variable, self.counts, self._override(variable))
        rows = self._usable_rows(variables)
        variables = [variable for variable in variables if self._finish(variable, rows)]
        self._need_two(variables)
        if self.reading.counts:
            refuse_totals(variables, self.counts[rows])
        labels = {variable.name: tuple(variable.labels) for variable in variables}
        scales = {variable.name: variable.scale for variable in variables}
        return Table(
            names=tuple(labels),
            labels=tuple(labels.values()),
            codes=np.array([(variable.codes & MISSING).astype(np.uint8) for variable in variables]),
            counts=self.counts[rows],
            weights=None if self.weights is None else _relative(self.weights[rows]),
            intervened=self._intervened(variables, rows),
            clusters=np.array([key.codes[rows] for key in self.keys], np.int64)
            if self.keys
            else None,
            audit=self._decisions(),
            skips=tuple(
                skip
                for skip in skips
                if skip.gate in labels and NOT_ASKED in labels.get(skip.follow_up, ())
            ),
            scales={name: scale for name, scale in scales.items() if scale.ranked},
            values={v.name: v.row_numbers(rows) for v in variables if v.scale.kind == "number"},
            titles={name: self.titles[name] for name in labels if name in self.titles},
        )

    def _draft(self, name: str) -> Draft:
        if name in self.roles or name in self.reading.drop:
            draft = Draft(name, np.empty(0), np.empty(0), np.empty(0), is_left_out=True)
            draft.note(self.roles.get(name, "left out"), "as asked")
            return draft
        draft = draft_column(name, self.frame[name], self.counts, self.reading)
        if _WEIGHT_NAME.search(name) or _WEIGHT_NAME.search(self.titles.get(name, "")):
            draft.note("check", "if these are weights or frequencies, use `weights` or `counts`")
        return draft

    def _override(self, draft: Draft) -> Column:
        return self.reading.columns.get(draft.name, _USUAL)

    def _variables(self) -> list[Draft]:
        drafts = [draft for draft in self.drafts.values() if not draft.is_left_out]
        fixed = [draft for draft in drafts if self._override(draft).keep]
        tailored = [d for d in drafts if self._override(d).is_tailored and d not in fixed]
        free = [draft for draft in drafts if not self._override(draft).is_tailored]
        vouched = {
            name: [*own.not_blank, *(own.levels or ())]
            for name, own in self.reading.columns.items()
        }
        blank_non_answers([d for d in tailored + free if not is_named_id(d)], self.counts, vouched)
        self._find_clusters(drafts, free)
        for draft in free:
            if (
                not draft.is_left_out
                and draft.kind != "unordered"
                and (reason := reason_to_leave_out(draft, self.counts))
            ):
                draft.leave_out(reason)
        free = merge_dummies([draft for draft in free if not draft.is_left_out], self.counts)
        self.drafts |= {f"{draft.name} (combined)": draft for draft in free if draft not in drafts}
        # A column that the user has tailored comes first, so that it is the one that stays.
        variables = [*merge_recodings(tailored + free, self.counts), *fixed]
        self._need_two(variables)
        return variables

    def _find_clusters(self, drafts: list[Draft], free: list[Draft]) -> None:
        candidates = possible_keys(free, self.counts)
        if self.reading.cluster is not None:
            self.keys = [read_clusters(self.frame[self.reading.cluster])]
        codes = [*self.keys, *filter(looks_like_code, candidates)]
        if (emptied := carry_baseline(drafts, codes)) is not None:
            self.emptied = emptied
        for draft in candidates:
            if is_named_id(draft) and is_few_large_groups(draft, self.counts):
                draft.kind = "unordered"
        if not self.keys and not self.reading.keep_repeats:
            # Copied, since a key that stays a variable will be binned.
            self.keys = [replace(key) for key in find_keys(drafts, candidates, self.counts)[::-1]]

    def _settle_blanks(self, variables: list[Draft]) -> list[Skip]:
        items = [variable for variable in variables if not self._override(variable).keep]
        counts = self.counts * ~self.emptied
        self.general += blank_straight_lines(items, counts)
        if self.reading.missing != "impute":
            return []
        blank_unreached_boxes([v for v in items if "" not in self._override(v).not_blank], counts)
        unrecorded = {name for name, own in self.reading.columns.items() if own.unrecorded}
        return mark_skips(variables, counts, unrecorded)

    def _usable_rows(self, variables: list[Draft]) -> np.ndarray:
        blanks = np.zeros(len(self.counts), np.int32)
        for variable in variables:
            blanks += variable.codes < 0
        rows = blanks == 0 if self.reading.missing == "drop" else blanks < len(variables)
        if not rows.any():
            raise InputError("Every row has a blank, so `missing: drop` leaves no rows.")
        which = "have a blank" if self.reading.missing == "drop" else "are blank throughout"
        for gone, reason in ((~rows, which), (self.emptied & rows, "held only what was carried")):
            if gone.any():
                detail = f"{self.counts[gone].sum():,} {reason}"
                self.general.append(Decision("", "rows left out", detail))
        if self.reading.missing == "level" and blanks[rows].any():
            warning = "blanks are a level, so columns that are blank in the same rows get an edge"
            self.general.append(Decision("", "warning", warning))
        return rows & ~self.emptied

    def _finish(self, variable: Draft, rows: np.ndarray) -> bool:
        """Returns whether it still varies."""
        variable.codes = variable.codes[rows]
        variable.keep_levels(variable.totals(self.counts[rows]) > 0)
        if self.reading.missing == "level" and (variable.codes < 0).any():
            variable.add_level("(missing)", variable.codes < 0)
        if len(variable.labels) < 2:
            variable.leave_out("constant in the rows and levels that remain")
            return False
        shown = ", ".join(variable.labels[:_LEVELS_SHOWN])
        shown += ", ..." * (len(variable.labels) > _LEVELS_SHOWN)
        variable.note("used", f"{variable.scale.kind}, {len(variable.labels)} levels: {shown}")
        return True

    def _intervened(self, variables: list[Draft], rows: np.ndarray) -> np.ndarray | None:
        if self.reading.interventions is None:
            return None
        intervened = np.zeros((len(variables), int(rows.sum())), bool)
        column = self.frame[self.reading.interventions]
        for name, was_set in read_interventions(column, list(self.frame.columns)).items():
            draft = self.drafts[name]
            while draft.merged_into:
                draft = draft.merged_into
            if draft in variables:
                intervened[variables.index(draft)] |= was_set[rows]
        return intervened

    def _decisions(self) -> tuple[Decision, ...]:
        return (*self.general, *(own for draft in self.drafts.values() for own in draft.decisions))

    def _need_two(self, variables: list[Draft]) -> None:
        if len(variables) < 2:
            gone = [entry for entry in self._decisions() if entry.action in ("left out", "merged")]
            reasons = "".join(f" {entry.column!r}: {entry.detail}." for entry in gone[:8])
            hint = " Is the `separator` unusual?" if self.frame.shape[1] < 2 else ""
            raise InputError(
                f"The table has {'one' if variables else 'no'} usable column, and a graph needs "
                f"two.{reasons}{hint}"
            )


def _relative(weights: np.ndarray) -> np.ndarray:
    """Rounded, so that neither their scale nor a file's digits reach the result."""
    return np.maximum((weights / weights.max()).round(9), 1e-9)
