"""The self-contained page."""

from typing import Any

import numpy as np
import pandas as pd

from leafwise.counting.tables import contingency
from leafwise.graph.dag import parents_of
from leafwise.output.findings import Findings
from leafwise.output.rendering import render
from leafwise.output.summary import caveats, headline
from leafwise.table.table import Table

_ROWS_SHOWN = 30


def report_html(result: Findings, graph: str, left_out: list[str]) -> str:
    table = result.table
    return render(
        "report.html",
        result=result,
        summary=[*headline(result), *caveats(result)],
        notes=[*result.notes, *left_out],
        graph=graph,
        tables=[_conditional(table, *family) for family in enumerate(parents_of(result.dag))],
        steps=None if result.steps is None else _steps_picture(result.steps),
    )


def _conditional(table: Table, child: int, parents: tuple[int, ...]) -> dict[str, Any]:
    """Observed shares, for the commonest configurations of the parents."""
    counted = contingency(table, child, parents)
    totals = counted.mass.sum(axis=1)
    shown = np.sort(np.argsort(-totals, kind="stable")[:_ROWS_SHOWN])
    rows = [
        [
            [
                table.labels[p][code]
                for p, code in zip(parents, counted.parents[:, row], strict=True)
            ],
            (counted.mass[row] / totals[row]).round(3).tolist(),
            round(totals[row]),
        ]
        for row in shown
    ]
    return {
        "name": table.names[child],
        "labels": table.labels[child],
        "parents": [table.names[parent] for parent in parents],
        "rows": rows,
        "hidden": len(totals) - len(shown),
    }


def _steps_picture(steps: pd.DataFrame) -> dict[str, Any]:
    """Each variable's score until it is removed, and each step's margin, in drawing units."""
    leaves = steps[steps.leaf]
    low, high = steps.randomness.min(), steps.randomness.max()
    pitch = max(min(860 / len(leaves), 70), 13)
    drawn = steps.assign(
        x=(70 + pitch * (steps.step - 0.5)).round(1),
        y=(240 - 220 * (steps.randomness - low) / ((high - low) or 1)).round(1),
        bar=(70 * steps.margin.fillna(0) / (leaves.margin.fillna(0).max() or 1)).round(1),
    )
    lines = []
    for name, own in drawn.groupby("variable", sort=False):
        bends = own[(own.y.diff() != 0) | (own.y.diff(-1) != 0)]
        lines.append((name, " ".join(f"{x},{y}" for x, y in zip(bends.x, bends.y, strict=True))))
    return {
        "width": 100 + pitch * len(leaves),
        "lines": lines,
        "leaves": drawn[drawn.leaf].to_dict("records"),
        "ticks": [(20, high), (130, (high + low) / 2), (240, low)],
        "widest": leaves.margin.fillna(0).max(),
    }
