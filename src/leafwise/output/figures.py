"""A figure and a table of the metrics for each dataset."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from leafwise.atomic import atomically, write_text
from leafwise.output.published import published

_TITLES = {
    "shd": "SHD",
    "class_shd": "Class SHD",
    "f1": "F1",
    "d_top": "Arrows against the order (D_top)",
    "paper_shd": "SHD, the paper's convention",
    "paper_f1": "F1, the paper's convention",
    "seconds": "Seconds",
}
_COLOURS = [*colormaps["tab10"](range(10)), *colormaps["tab20b"](range(0, 20, 2))]


def draw_metrics(metrics: pd.DataFrame, folder: Path, with_published: bool = False) -> None:
    """Means over replicates and seeds, with their standard errors."""
    folder.mkdir(parents=True, exist_ok=True)
    finished = metrics[metrics.status == "ok"]
    finished = finished.assign(variant=finished.variant.str.replace(r"_seed-\d+", "", regex=True))
    shown = ["d_top", "paper_shd", "paper_f1"] if with_published else ["d_top", "shd", "f1"]
    for dataset, rows in finished.groupby("dataset", sort=False):
        columns = [
            column for column in (*shown, "class_shd", "seconds") if rows[column].notna().any()
        ]
        reported = published().query("dataset == @dataset") if with_published else None
        figure = _figure(str(dataset), rows, columns, reported)
        for ending in ("png", "pdf"):
            with atomically(folder / f"{dataset}.{ending}") as partial:
                figure.savefig(partial, dpi=130)
        tables = [_table(rows, column, reported) for column in columns]
        write_text(folder / f"{dataset}.md", f"# {dataset}\n\n" + "\n".join(tables))


def _figure(
    dataset: str, rows: pd.DataFrame, columns: list[str], reported: pd.DataFrame | None
) -> Figure:
    across = min(len(columns) + 1, 3)
    down = -(-(len(columns) + 1) // across)
    figure = Figure(figsize=(4 * across, 3.2 * down + 0.4))
    figure.subplots_adjust(0.06, 0.17 / down, 0.98, 1 - 0.18 / down, 0.22, 0.38)
    figure.suptitle(f"{dataset} (mean and standard error)")
    colours = {name: _COLOURS[k % len(_COLOURS)] for k, name in enumerate(rows.variant.unique())}
    for place, column in enumerate(columns, 1):
        _panel(figure.add_subplot(down, across, place), rows, column, colours, reported)
    handles = [
        Line2D([], [], color=colour, marker="o", label=name) for name, colour in colours.items()
    ]
    if reported is not None:
        handles.append(Line2D([], [], color="grey", marker="x", linestyle="", label="published"))
    corner = figure.add_subplot(down, across, len(columns) + 1)
    corner.set_axis_off()
    corner.legend(handles=handles, loc="center", frameon=False, fontsize=9)
    return figure


def _panel(
    axes: Axes, rows: pd.DataFrame, column: str, colours: dict, reported: pd.DataFrame | None
) -> None:
    sizes = sorted(rows.variables.unique())
    for place, (variant, own) in enumerate(rows.groupby("variant", sort=False)):
        summary = own.groupby("variables")[column].agg(["mean", "sem"]).fillna({"sem": 0})
        # With one size there is no trend to draw, so the methods stand side by side.
        across = summary.index.to_numpy(float) if len(sizes) > 1 else np.array([place])
        colour = colours[variant]
        axes.errorbar(
            across,
            summary["mean"],
            summary["sem"],
            color=colour,
            marker="o",
            ms=3.5,
            lw=1.2,
            capsize=2,
        )
        if reported is not None and column in reported:
            theirs = reported[reported.method == own.method.iloc[0]]
            at = theirs.variables if len(sizes) > 1 else [place] * len(theirs)
            axes.plot(at, theirs[column], "x", color=colour)
    axes.set_title(_TITLES[column], fontsize=10)
    axes.set_xticks(sizes if len(sizes) > 1 else [])
    axes.set_xlabel("variables" if len(sizes) > 1 else f"{sizes[0]} variables")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.25)
    if column == "seconds" and rows.seconds.max() > 30 * rows.seconds.min():
        axes.set_yscale("log")
        axes.minorticks_off()
        axes.yaxis.set_major_formatter("{x:g}")


def _table(rows: pd.DataFrame, column: str, reported: pd.DataFrame | None) -> str:
    """Markdown, with the published value in brackets."""
    means = rows.pivot_table(column, "variant", "variables", sort=False).sort_index(axis=1)
    methods, digits = dict(zip(rows.variant, rows.method, strict=True)), 2 if "f1" in column else 1
    theirs = {}
    if reported is not None and column in reported:
        theirs = reported.set_index(["method", "variables"])[column].dropna().to_dict()
    lines = [["method", *(f"d={size}" for size in means.columns)], ["---"] * (means.shape[1] + 1)]
    for variant, values in means.iterrows():
        cells = {
            size: "" if pd.isna(mean) else f"{mean:.{digits}f}" for size, mean in values.items()
        }
        for size in cells:
            if (methods[variant], size) in theirs:
                cells[size] += f" ({theirs[methods[variant], size]:.{digits}f})"
        lines.append([str(variant), *cells.values()])
    return f"## {_TITLES[column]}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)
