"""The encoded table that every method reads."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from leafwise.table.limits import check_size
from leafwise.table.scale import Scale

MISSING = 255
NOT_ASKED = "(not asked)"
OTHER = "(other)"  # the rare labels, pooled
_UNORDERED = Scale()


class Decision(NamedTuple):
    """One row of the audit: what was done to a column of the user's file, and why."""

    column: str
    action: str
    detail: str


class Skip(NamedTuple):
    """After some answers to the gate, the follow-up takes its last level, NOT_ASKED."""

    gate: str
    follow_up: str


@dataclass(frozen=True, eq=False)
class Table:
    names: tuple[str, ...]
    labels: tuple[tuple[str, ...], ...]
    codes: np.ndarray  # uint8 [variable, row]; MISSING marks a blank
    counts: np.ndarray  # int64 [row]: how many individuals the row stands for
    weights: np.ndarray | None = None  # float64 [row]: each individual's sampling weight
    intervened: np.ndarray | None = None  # bool [variable, row]: set by the experimenter
    clusters: np.ndarray | None = None  # int64 [key, row], the largest groups first; -1 for none
    audit: tuple[Decision, ...] = ()
    skips: tuple[Skip, ...] = ()
    scales: Mapping[str, Scale] = field(default_factory=dict)  # of those that have an order
    values: Mapping[str, np.ndarray] = field(default_factory=dict)  # [row], of each number; or NaN
    titles: Mapping[str, str] = field(default_factory=dict)  # the file's variable labels

    @classmethod
    def from_codes(
        cls,
        codes: np.ndarray,
        names: Sequence[str] | None = None,
        labels: Sequence[Sequence[str]] | None = None,
    ) -> "Table":
        """A table taken as it is, from integer codes [variable, row]."""
        names = names or [f"X{variable + 1}" for variable in range(len(codes))]
        labels = labels or [
            [str(level) for level in range(int(column[column != MISSING].max()) + 1)]
            for column in codes
        ]
        return cls(
            tuple(names),
            tuple(map(tuple, labels)),
            np.ascontiguousarray(codes, dtype=np.uint8),
            np.ones(codes.shape[1], np.int64),
        )

    @property
    def variables(self) -> int:
        return len(self.names)

    @cached_property
    def rows(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def levels(self) -> np.ndarray:
        return np.array([len(labels) for labels in self.labels], np.int64)

    @property
    def fates(self) -> dict[str, str]:
        """The last decision on each column of the user's file."""
        return {column: f"{action}, {detail}" for column, action, detail in self.audit if column}

    @cached_property
    def skip_arrows(self) -> list[tuple[int, int]]:
        """Each skip's gate and follow-up, by number."""
        return [(self.names.index(gate), self.names.index(asked)) for gate, asked in self.skips]

    @cached_property
    def has_missing(self) -> bool:
        return bool((self.codes == MISSING).any())

    @cached_property
    def mass(self) -> np.ndarray:
        """Each row's weight, scaled so that the sum is Kish's effective sample size."""
        if self.weights is None:
            return self.counts.astype(np.float64)
        mass = self.counts * self.weights
        return mass * (mass.sum() / (mass * self.weights).sum())

    def scale(self, variable: int) -> Scale:
        return self.scales.get(self.names[variable], _UNORDERED)

    def natural(self, variable: int) -> np.ndarray:
        """The rows in which the variable followed its own mechanism."""
        if self.intervened is None:
            return np.ones(len(self.counts), bool)
        return ~self.intervened[variable]

    def asked(self, variable: int) -> np.ndarray:
        """The rows that did not skip the variable. Only they can show its other causes."""
        if any(follow_up == variable for _, follow_up in self.skip_arrows):
            return self.codes[variable] != self.levels[variable] - 1
        return np.ones(len(self.counts), bool)

    def observed(self, variables: Iterable[int]) -> np.ndarray:
        return (self.codes[list(variables)] != MISSING).all(axis=0)

    def take_rows(self, rows: np.ndarray, counts: np.ndarray) -> "Table":
        return replace(
            self,
            codes=self.codes.take(rows, axis=1),
            counts=counts,
            weights=None if self.weights is None else self.weights[rows],
            intervened=None if self.intervened is None else self.intervened.take(rows, axis=1),
            clusters=None if self.clusters is None else self.clusters[:, rows],
            values={name: own[rows] for name, own in self.values.items()},
        )

    def expanded(self, which: np.ndarray | bool = True) -> "Table":
        """With a row for each individual, in these rows or in all."""
        copies = np.where(which, self.counts, 1)
        check_size(int(copies.sum()), self.variables, "The table, with its counts expanded,")
        rows = np.repeat(np.arange(len(copies)), copies)
        return self.take_rows(rows, (self.counts // copies)[rows])

    def take_variables(self, variables: Sequence[int]) -> "Table":
        chosen = list(variables)
        names = tuple(self.names[variable] for variable in chosen)
        return replace(
            self,
            names=names,
            values={name: self.values[name] for name in names if name in self.values},
            labels=tuple(self.labels[variable] for variable in chosen),
            codes=self.codes[chosen],
            intervened=None if self.intervened is None else self.intervened[chosen],
        )

    def canonical(self) -> "Table":
        """The same data in a layout that forgets the order of its rows and columns.

        Columns are sorted by their counts, not by name, so names cannot leak a true order.
        """

        def signature(variable: int) -> tuple[list[float], str]:
            totals = np.bincount(self.codes[variable], self.counts)
            return sorted(totals[totals > 0].tolist()), self.names[variable]

        return self.take_variables(sorted(range(self.variables), key=signature)).distinct()

    def distinct(self) -> "Table":
        """Equal rows merged into one with their count, in sorted order."""
        keys = list(self.codes)
        if self.intervened is not None:
            keys += [column for column in self.intervened if column.any()]
        if self.clusters is not None:
            keys += list(self.clusters + 1)
        amounts = [*self.values.values(), *([] if self.weights is None else [self.weights])]
        keys += [np.unique(column, return_inverse=True)[1] for column in amounts]
        rank, first = rank_rows(keys, len(self.counts))
        return self.take_rows(first, np.bincount(rank, self.counts).astype(np.int64))


def rank_rows(columns: Iterable[np.ndarray], rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's rank among the distinct rows, and one row number for each rank."""
    key, span = np.zeros(rows, np.int64), 1
    for column in columns:
        radix = int(column.max(initial=0)) + 1
        if span * radix >= 1 << 62:
            key, span = _ranks(key, span)
            if span == rows:
                break
        key *= radix
        key += column
        span *= radix
    rank, span = _ranks(key, span)
    example = np.empty(span, np.int64)
    example[rank] = np.arange(rows)
    return rank, example


def _ranks(key: np.ndarray, span: int) -> tuple[np.ndarray, int]:
    if span <= 4 * len(key):  # a look-up table beats a sort
        ranks = np.cumsum(np.bincount(key, minlength=span) > 0)
        return ranks[key] - 1, int(ranks[-1])
    values, rank = np.unique(key, return_inverse=True)
    return rank, len(values)
