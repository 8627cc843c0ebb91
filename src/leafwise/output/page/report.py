"""The self-contained page."""

from typing import Any

import pandas as pd
from markupsafe import Markup

from leafwise.output import summary
from leafwise.output.figure.graph import WIDTH_MEANING, kinds_in
from leafwise.output.figure.marks import EDGE_STYLES, NAME_SIZE, edge_sample
from leafwise.output.figure.selection import Selection
from leafwise.output.figure.shapes import Picture
from leafwise.output.figure.svg import svg
from leafwise.output.findings import Findings
from leafwise.output.page import opening
from leafwise.output.page.forest import forests
from leafwise.output.page.steps import removal_order, steps_picture
from leafwise.output.page.variables import variable_records
from leafwise.output.rendering import render

_STOPS = {  # of the sliders. Most edges of a large table are all but certain, hence the second.
    "probability": (0, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99),
    "strength": (0, 3, 5, 10, 20, 30, 50, 100, 200, 300, 500, 1000, 2000, 5000, 10_000),
}


def report_html(
    result: Findings, selection: Selection, graph: Picture, file_notes: list[str]
) -> str:
    steps, edges = result.steps, selection.edges
    has_steps = steps is not None and len(steps) > 0
    return render(
        "report.html",
        result=result,
        title=result.record.get("input_name") or "What causes what",
        headline=summary.headline(result),
        strongest=opening.strongest(result),
        factors=summary.factor_sentences(result),
        doubts=opening.doubts(result),
        graph=svg(graph),
        key=[(_sample(kind), EDGE_STYLES[kind].meaning) for kind in kinds_in(edges)],
        remarks=[WIDTH_MEANING, *selection.remarks],
        sliders=_sliders(edges),
        forests=forests(result.effects),
        steps=has_steps and svg(steps_picture(steps)),
        steps_order=has_steps and removal_order(steps)[::-1],
        audit=_audit_by_column(result),
        file_notes=[note.removeprefix("Warning: ") for note in file_notes],
        data={
            "variables": variable_records(result, selection.names),
            "edges": _edge_records(selection),
            "rows": result.table.rows,
            "isWeighted": result.table.weights is not None,
            "hasInterventions": result.table.intervened is not None,
            "nameSize": NAME_SIZE,
        },
    )


def _sample(kind: str) -> Markup:
    return svg(edge_sample(kind)._replace(description="A sample line"))


def _sliders(edges: pd.DataFrame) -> dict[str, list[float]]:
    """The stops of each number that the edges have, as far as any edge would remain."""
    stops = {name: [s for s in own if s <= edges[name].max()] for name, own in _STOPS.items()}
    return {name: own for name, own in stops.items() if len(own) > 1}


def _edge_records(selection: Selection) -> dict[int, dict[str, Any]]:
    """By the number that the picture gives them. No slider hides an edge for a missing value."""
    place, edges = {name: k for k, name in enumerate(selection.names)}, selection.edges
    records = edges[list(_STOPS)].astype(object).where(edges[list(_STOPS)].notna(), None)
    records.loc[edges.imposed] = None
    return records.assign(source=edges.source.map(place), target=edges.target.map(place)).to_dict(
        "index"
    )


def _audit_by_column(result: Findings) -> dict[str, list[tuple[str, str]]]:
    """The whole table's decisions first, under no name."""
    columns: dict[str, list[tuple[str, str]]] = {}
    for column, action, detail in sorted(result.table.audit, key=lambda own: bool(own.column)):
        columns.setdefault(column, []).append((action, detail))
    return columns
