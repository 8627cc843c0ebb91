"""A figure of a dataset's metrics, written with its tables."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from leafwise.jobs.plots.metric_tables import TITLES, metric_table
from leafwise.jobs.plots.published import published
from leafwise.runtime.atomic import atomically, write_text

_COLOURS = [*colormaps["tab10"](range(10)), *colormaps["tab20b"](range(0, 20, 2))]


def draw_dataset(rows: pd.DataFrame, folder: Path, with_published: bool) -> None:
    """Means of finished fits over replicates and seeds, with their standard errors."""
    dataset = rows.dataset.iloc[0]
    rows = rows.assign(variant=rows.variant.str.replace(r"_seed-\d+", "", regex=True))
    shown = ["d_top", "paper_shd", "paper_f1"] if with_published else ["d_top", "shd", "f1"]
    shown += ["class_shd", "claim_precision", "claim_recall", "brier", "seconds"]
    columns = [column for column in shown if column in rows and rows[column].notna().any()]
    reported = published().query("dataset == @dataset") if with_published else None
    figure = _figure(dataset, rows, columns, reported)
    for ending in ("png", "pdf"):
        with atomically(folder / f"{dataset}.{ending}") as partial:
            figure.savefig(partial, dpi=130)
    tables = [metric_table(rows, column, reported) for column in columns]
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
    corner = (len(columns) % across + 0.6) / across, 0.55 / down
    figure.legend(handles=handles, loc="center", bbox_to_anchor=corner, frameon=False, fontsize=9)
    return figure


def _panel(
    axes: Axes, rows: pd.DataFrame, column: str, colours: dict, reported: pd.DataFrame | None
) -> None:
    sizes = sorted(rows.variables.unique())
    summaries = rows.groupby(["variant", "variables"])[column].agg(["mean", "sem"])
    methods = rows.groupby("variant").method.first()
    for place, (variant, colour) in enumerate(colours.items()):
        summary = summaries.loc[variant]
        mean, error = summary.to_numpy().T
        # With one size there is no trend to draw, so the methods stand side by side.
        across = summary.index.to_numpy(float) if len(sizes) > 1 else np.array([place])
        axes.plot(across, mean, color=colour, marker="o", ms=3.5, lw=1.2)
        # All its error bars are one broken line, which draws far quicker than `errorbar`.
        bars = np.column_stack([mean - error, mean + error, mean * np.nan]).ravel()
        axes.plot(across.repeat(3), bars, color=colour, marker="_", ms=4, lw=1.2)
        if reported is not None and column in reported:
            theirs = reported[reported.method == methods[variant]]
            at = theirs.variables if len(sizes) > 1 else [place] * len(theirs)
            axes.plot(at, theirs[column], "x", color=colour)
    # Fixed places spare matplotlib from measuring every tick.
    axes.set_title(TITLES[column], fontsize=10, y=1.0)
    axes.xaxis.set_label_coords(0.5, -0.14)
    axes.yaxis.set_label_coords(0, 0)
    axes.locator_params("y", nbins=5)
    axes.set_xticks(sizes if len(sizes) > 1 else [])
    axes.set_xlabel("variables" if len(sizes) > 1 else f"{sizes[0]} variables")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.25)
    if column == "seconds" and rows.seconds.max() > 30 * rows.seconds.min():
        axes.set_yscale("log")
        axes.minorticks_off()
        axes.yaxis.set_major_formatter("{x:g}")
