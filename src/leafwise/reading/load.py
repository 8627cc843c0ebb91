"""From a user's table to variables, with every decision on record."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from leafwise.errors import InputError, unknown_name
from leafwise.reading.audit.copies import count_copies_once
from leafwise.reading.audit.design import (
    read_amounts,
    read_clusters,
    read_interventions,
    refuse_totals,
)
from leafwise.reading.audit.doubts import doubts_about
from leafwise.reading.audit.dummies import merge_dummies
from leafwise.reading.audit.individuals import Repeats
from leafwise.reading.audit.non_answers import blank_non_answers
from leafwise.reading.audit.recodings import merge_recodings
from leafwise.reading.audit.reduce import is_id, reason_to_leave_out, reduce_levels
from leafwise.reading.audit.skips import doubt_about, mark_skips
from leafwise.reading.audit.straight import blank_straight_lines
from leafwise.reading.column import Draft, draft_column
from leafwise.reading.read import read_columns
from leafwise.settings import Column, Reading
from leafwise.table.table import MISSING, NOT_ASKED, Decision, Skip, Table

_ROLES = ("interventions", "weights", "counts", "cluster")
_WEIGHT_NAME = re.compile(r"(?i)wgt|(sampl|survey|person).*weight|^(freq|frequency|count|n)$")


def load_table(source: pd.DataFrame | str | Path, reading: Reading) -> Table:
    """The canonical table of a file or DataFrame."""
    audit = Audit(*read_columns(source, reading), reading)
    table = audit.table().canonical()
    if not reading.keep_repeats:
        dates = {draft.name for draft in audit.drafts if draft.is_date}
        table = count_copies_once(table, dates, may_thin=not audit.has_frequencies)
    return replace(table, audit=(*table.audit, *doubts_about(table)))


class Audit:
    def __init__(self, frame: pd.DataFrame, general: list[Decision], reading: Reading) -> None:
        self.general, self.reading = general, reading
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
        self.has_frequencies = bool((self.counts > 1).any())
        self.weights = amounts["weights"][present] if "weights" in amounts else None
        self.drafts: list[Draft] = []  # all of them, for their decisions
        self.ids: list[Draft] = []
        self.absorbed_by: dict[str, str] = {}

    def table(self) -> Table:
        variables = self._variables()
        skips = self._settle_blanks(variables)
        rows = self._usable_rows(variables)
        if not self.reading.keep_repeats:
            self._thin_out(variables, rows)
        for variable in variables:
            variable.codes = variable.codes[rows]
            variable.keep_levels(variable.totals(self.counts[rows]) > 0)
            if self.reading.missing == "level" and (variable.codes < 0).any():
                variable.add_level("(missing)", variable.codes < 0)
            if len(variable.labels) < 2:
                variable.note("left out", "constant in the rows and levels that remain")
            else:
                shown = ", ".join(variable.labels[:12]) + ", ..." * (len(variable.labels) > 12)
                variable.note("used", f"{len(variable.labels)} levels: {shown}")
        variables = [variable for variable in variables if len(variable.labels) > 1]
        self._need_two(variables)
        if self.reading.counts:
            refuse_totals(variables, self.counts[rows])
        cluster = self.reading.cluster
        labels = {variable.name: tuple(variable.labels) for variable in variables}
        return Table(
            names=tuple(labels),
            labels=tuple(labels.values()),
            codes=np.array([(variable.codes & MISSING).astype(np.uint8) for variable in variables]),
            counts=self.counts[rows],
            # Rounded, so that neither their scale nor a file's digits reach the result.
            weights=None if self.weights is None else _relative(self.weights[rows]),
            intervened=self._intervened(variables, rows),
            clusters=None if cluster is None else read_clusters(self.frame[cluster][rows])[None],
            audit=self._decisions(),
            skips=tuple(
                skip
                for skip in skips
                if skip.gate in labels and NOT_ASKED in labels.get(skip.follow_up, ())
            ),
        )

    def _variables(self) -> list[Draft]:
        candidates, tailored, fixed = [], [], []
        for name in self.frame.columns:
            if name in self.roles or name in self.reading.drop:
                draft = Draft(name, np.empty(0), np.empty(0), np.empty(0))
                draft.note(self.roles.get(name, "left out"), "as asked")
            else:
                draft = draft_column(name, self.frame[name], self.counts, self.reading)
                override = self.reading.columns.get(name, Column())
                if override.keep:
                    fixed.append(draft)
                elif override.levels or override.bins:
                    tailored.append(draft)
                elif reason := reason_to_leave_out(draft, self.counts):
                    draft.note("left out", reason)
                    if is_id(draft):
                        self.ids.append(draft)
                else:
                    candidates.append(draft)
                if _WEIGHT_NAME.search(name):
                    draft.note(
                        "check",
                        "if these are weights or frequencies, use `weights` or `counts`",
                    )
            self.drafts.append(draft)
        answers = {
            name: [*own.not_blank, *(own.levels or ())]
            for name, own in self.reading.columns.items()
        }
        self.general += blank_non_answers(tailored + candidates, self.counts, answers)
        # A column that the user has tailored comes first, so that it is the one that stays.
        candidates = tailored + merge_dummies(candidates, self.counts, self._absorb)
        variables = [*merge_recodings(candidates, self.counts, self._absorb), *fixed]
        self._need_two(variables)
        for variable in variables:
            reduce_levels(variable, self.counts, self.reading.columns.get(variable.name, Column()))
        return variables

    def _absorb(self, column: Draft, variable: Draft) -> None:
        self.absorbed_by[column.name] = variable.name
        if variable not in self.drafts:
            self.drafts.insert(self.drafts.index(column), variable)

    def _settle_blanks(self, variables: list[Draft]) -> list[Skip]:
        overrides = self.reading.columns
        items = [v for v in variables if not overrides.get(v.name, Column()).keep]
        self.general += blank_straight_lines(items, self.counts)
        if self.reading.missing != "impute":
            return []
        unrecorded = {name for name, override in overrides.items() if override.unrecorded}
        if skips := mark_skips(variables, self.counts, unrecorded):
            self.general.append(doubt_about(skips))
        return skips

    def _thin_out(self, variables: list[Draft], rows: np.ndarray) -> None:
        """Takes out of `rows` those that are about the same individual as another."""
        if not self.ids and self.reading.cluster is None:
            return
        design = [
            self.weights if role == "weights" else self.frame[name].astype("str")
            for name, role in self.roles.items()
        ]
        repeats = Repeats(variables, design, self.general)
        for draft in sorted(self.ids, key=lambda draft: (-len(draft.labels), draft.name)):
            repeats.settle(draft.name, draft.codes[rows], rows, not self.has_frequencies)
        if (cluster := self.reading.cluster) is not None:
            repeats.settle(cluster, read_clusters(self.frame[cluster][rows]), rows, may_thin=False)

    def _usable_rows(self, variables: list[Draft]) -> np.ndarray:
        blanks = np.zeros(len(self.counts), np.int32)
        for variable in variables:
            blanks += variable.codes < 0
        rows = blanks == 0 if self.reading.missing == "drop" else blanks < len(variables)
        if not rows.any():
            raise InputError("Every row has a blank, so `missing: drop` leaves no rows.")
        if dropped := int(self.counts[~rows].sum()):
            which = "have a blank" if self.reading.missing == "drop" else "are blank throughout"
            self.general.append(Decision("", "rows left out", f"{dropped:,} {which}"))
        if self.reading.missing == "level" and blanks[rows].any():
            warning = "blanks are a level, so columns that are blank in the same rows get an edge"
            self.general.append(Decision("", "warning", warning))
        return rows

    def _intervened(self, variables: list[Draft], rows: np.ndarray) -> np.ndarray | None:
        if self.reading.interventions is None:
            return None
        places = {variable.name: place for place, variable in enumerate(variables)}
        intervened = np.zeros((len(variables), int(rows.sum())), bool)
        column = self.frame[self.reading.interventions]
        for name, was_set in read_interventions(column, list(self.frame.columns)).items():
            while name in self.absorbed_by:
                name = self.absorbed_by[name]
            if name in places:
                intervened[places[name]] |= was_set[rows]
        return intervened

    def _decisions(self) -> tuple[Decision, ...]:
        return (*self.general, *(entry for draft in self.drafts for entry in draft.decisions))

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
    return np.maximum((weights / weights.max()).round(9), 1e-9)
