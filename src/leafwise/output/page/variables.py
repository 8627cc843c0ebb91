"""What the page's script shows for a chosen variable: its links, and a plot against each."""

from typing import Any

import numpy as np

from leafwise.output.findings import Findings
from leafwise.output.rendering import decimal, percent, significant
from leafwise.table.table import Table

_MOST_SERIES = 8  # colours that a reader can tell apart in a bar
_DIGITS_OF_A_MEAN = 4
_FACTOR_REASONS = {
    "hidden": "The factor accounts for the links among its variables.",
    "open": "The model links these two, but the data do not say which way.",
}


def variable_records(result: Findings, names: list[str]) -> list[dict[str, Any]]:
    """One for each name. A link gives the other variable by its place among them."""
    table, place = result.table, {name: k for k, name in enumerate(names)}
    series = {name: _Series(table, variable) for variable, name in enumerate(table.names)}
    labels, records = result.labels, []
    for name in names:
        measured = series[name].record() if name in series else {"isFactor": True}
        records.append({"name": name, "label": labels.get(name, ""), "links": [], **measured})
    edges = result.with_factors.sort_values("strength", ascending=False, kind="stable")
    for edge in edges.to_dict("records"):
        source, target = edge["source"], edge["target"]
        roles = ("cause", "effect") if edge["compelled"] else ("partner", "partner")
        for own, other, role in ((target, source, roles[0]), (source, target, roles[1])):
            link = {"other": place[other], "role": role, **_described(edge)}
            if role != "effect" and own in series and other in series:
                link["bars"] = series[own].against(series[other].variable)
            records[place[own]]["links"].append(link)
    return records


def _described(edge: dict[Any, Any]) -> dict[str, str]:
    facts = [edge["relation"] if edge["relation"] != "hidden" else "hidden factor"]
    if edge["imposed"]:
        facts.append("required")
    elif np.isfinite(edge["probability"]):
        facts.append(f"probability {percent(edge['probability'])}")
    if np.isfinite(edge["strength"]):
        facts.append(f"strength {decimal(edge['strength'])}")
    return {
        "facts": " · ".join(facts),
        "reason": edge["reason"] or _FACTOR_REASONS[edge["relation"]],
    }


class _Series:
    """A variable's levels as the segments of a bar. If they are many, some share a segment."""

    def __init__(self, table: Table, variable: int) -> None:
        self.table, self.variable, self.scale = table, variable, table.scale(variable)
        labels, self.usable = table.labels[variable], table.natural(variable)
        self.usable = self.usable & table.observed([variable])
        self.segment = np.arange(len(labels))  # [level]
        if len(labels) > _MOST_SERIES:
            self.segment = self._runs() if self.scale.ranked else self._commonest()
        self.labels = [self._label(own) for own in range(self.segment.max() + 1)]

    def record(self) -> dict[str, Any]:
        ranked = len(set(self.segment[: self.scale.ranked]))
        levels = self.table.labels[self.variable]
        return {
            "levels": levels,
            "series": self.labels,
            "ranked": ranked,
            "bars": self.against(None),
        }

    def against(self, other: int | None) -> list[dict[str, Any]]:
        """A bar for each level of the other that occurs, or one for the whole table."""
        table = self.table
        rows = self.usable if other is None else self.usable & table.observed([other])
        level = np.zeros(rows.sum(), int) if other is None else table.codes[other, rows].astype(int)
        sizes, weight = np.bincount(level, table.counts[rows]), table.mass[rows]
        cells = level * len(self.labels) + self.segment[table.codes[self.variable, rows]]
        mass = np.bincount(cells, weight, len(sizes) * len(self.labels))
        means = self._means(rows, level, weight)
        return [
            {
                "level": own,
                "rows": int(sizes[own]),
                "shares": (shares / shares.sum()).round(4).tolist(),
            }
            | ({"mean": significant(means[own], _DIGITS_OF_A_MEAN)} if own in means else {})
            for own, shares in enumerate(mass.reshape(-1, len(self.labels)))
            if shares.any()
        ]

    def _means(self, rows: np.ndarray, level: np.ndarray, weight: np.ndarray) -> dict[int, float]:
        """Of a number, over the rows that hold one."""
        values = self.table.values.get(self.table.names[self.variable])
        if values is None or self.scale.is_date:
            return {}
        known = np.isfinite(values[rows])
        totals = np.bincount(level[known], (weight * values[rows])[known])
        weights = np.bincount(level[known], weight[known])
        return {int(own): totals[own] / weights[own] for own in np.flatnonzero(weights)}

    def _runs(self) -> np.ndarray:
        """Neighbouring levels together. Words after the ranked levels share the last segment."""
        ranked, levels = self.scale.ranked, len(self.segment)
        runs = min(ranked, _MOST_SERIES - (ranked < levels))
        return np.minimum(np.arange(levels) * runs // ranked, runs)

    def _commonest(self) -> np.ndarray:
        codes = self.table.codes[self.variable, self.usable]
        totals = np.bincount(codes, self.table.mass[self.usable], len(self.segment))
        return np.minimum(np.argsort(np.argsort(-totals, kind="stable")), _MOST_SERIES - 1)

    def _label(self, segment: int) -> str:
        levels, labels = np.flatnonzero(self.segment == segment), self.table.labels[self.variable]
        if len(levels) == 1:
            return labels[levels[0]]
        if levels[-1] < self.scale.ranked:
            return f"{labels[levels[0]]} … {labels[levels[-1]]}"
        return f"({len(levels)} other levels)"
