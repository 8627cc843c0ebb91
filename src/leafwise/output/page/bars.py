"""The numbers behind a variable's stacked bars, from the rows as they were observed."""

from typing import Any

import numpy as np

from leafwise.output.rendering import significant
from leafwise.table.table import MISSING, Table

_MOST_SEGMENTS = 8  # colours that a reader can tell apart in a bar
_DIGITS_OF_A_MEAN = 4


class Bars:
    """Each level is a segment, unless they are too many. Rows where it was set do not count."""

    def __init__(self, table: Table, variable: int) -> None:
        self.table, self.levels, self.scale = table, table.labels[variable], table.scale(variable)
        self.rows = np.flatnonzero(table.natural(variable) & table.observed([variable]))
        codes, self.mass = table.codes[variable, self.rows], table.mass[self.rows]
        self.counts = table.counts[self.rows].astype(float)
        self.segment_of = self._segments(codes)  # [level]
        self.labels = [self._label(own) for own in range(self.segment_of.max() + 1)]
        self.segment = self.segment_of[codes]  # [row]
        values = None if self.scale.is_date else table.values.get(table.names[variable])
        self.values = None if values is None else values[self.rows]

    def record(self) -> dict[str, Any]:
        return {
            "levels": self.levels,
            "series": self.labels,
            "ranked": len(set(self.segment_of[: self.scale.ranked])),
            "bars": self._bars(np.zeros(len(self.rows), int)),
        }

    def against(self, other: int) -> list[dict[str, Any]]:
        return self._bars(self.table.codes[other].take(self.rows).astype(int))

    def _bars(self, level: np.ndarray) -> list[dict[str, Any]]:
        """One for each level that occurs."""
        sizes, width = np.bincount(level, self.counts), len(self.labels)
        cells = np.bincount(level * width + self.segment, self.mass, len(sizes) * width)
        means, bars = self._means(level), []
        for own, mass in enumerate(cells.reshape(-1, width)[:MISSING]):
            if mass.any():
                shares = (mass / mass.sum()).round(5).tolist()
                bars.append({"level": own, "rows": int(sizes[own]), "shares": shares})
                if own in means:
                    bars[-1]["mean"] = significant(means[own], _DIGITS_OF_A_MEAN)
        return bars

    def _means(self, level: np.ndarray) -> dict[int, float]:
        """Over the rows that hold a number."""
        if self.values is None:
            return {}
        known = np.isfinite(self.values)
        totals = np.bincount(level, np.where(known, self.mass * self.values, 0))
        weights = np.bincount(level, self.mass * known)
        return {int(own): totals[own] / weights[own] for own in np.flatnonzero(weights)}

    def _segments(self, codes: np.ndarray) -> np.ndarray:
        """Ranked levels join their neighbours. Of any others, the rarest share the last segment."""
        levels, ranked = np.arange(len(self.levels)), self.scale.ranked
        if len(levels) <= _MOST_SEGMENTS:
            return levels
        if ranked:
            runs = min(ranked, _MOST_SEGMENTS - (ranked < len(levels)))
            return np.minimum(levels * runs // ranked, runs)
        commonest = np.argsort(-np.bincount(codes, self.mass, len(levels)), kind="stable")
        return np.minimum(np.argsort(commonest), _MOST_SEGMENTS - 1)

    def _label(self, segment: int) -> str:
        levels = np.flatnonzero(self.segment_of == segment)
        if len(levels) == 1:
            return self.levels[levels[0]]
        if levels[-1] < self.scale.ranked:
            return f"{self.levels[levels[0]]} … {self.levels[levels[-1]]}"
        return f"({len(levels)} other levels)"
