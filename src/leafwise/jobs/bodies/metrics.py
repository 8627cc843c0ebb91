"""The job that gathers every run into `metrics.parquet`."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from leafwise.jobs.bodies.figures import draw
from leafwise.jobs.planning.plan import Plan, Run
from leafwise.table.store import read_about, write_frame

_MEASURED = ("seconds", "shd", "class_shd", "f1", "skeleton_f1", "d_top", "paper_shd", "paper_f1")


def gather(plan: Plan, complete: bool = True) -> pd.DataFrame:
    for stamp in Path(plan.results).glob(".metrics-of-*"):
        stamp.unlink()
    rows = pd.DataFrame([_row(run) for run in plan.runs.values()])
    text = dict.fromkeys(("measure", "estimator", "reason"), "str")
    metrics = rows.astype({"variables": "Int64", **text, **dict.fromkeys(_MEASURED, float)})
    write_frame(plan.metrics, metrics)
    if complete:
        Path(plan.stamp).touch()
    return metrics


def _row(run: Run) -> dict[str, Any]:
    instance, method = run.instance, run.variant.method
    scoring = method.order == "score"
    row = {
        "dataset": instance.dataset,
        "variables": instance.variables,
        "replicate": instance.replicate,
        "method": method.name,
        "measure": method.ordering.measure if scoring else None,
        "estimator": method.ordering.estimator if scoring else None,
        "variant": run.variant.label,
        "seed": run.seed,
        "status": "ok",
        "reason": None,
        **dict.fromkeys(_MEASURED),
    }
    if Path(run.edges).exists():
        return row | read_about(run.edges)["metrics"]
    for folder in filter(None, (instance.folder, run.order_folder, run.folder)):
        if (failure := Path(folder) / "failure.json").exists():
            return row | json.loads(failure.read_text())
    return row | {"status": "unfinished", "reason": "Its job was stopped, or never started."}


def summarise_failures(plan: Plan) -> None:
    """After a run that failed in part: keep what finished, and say what did not."""
    metrics = gather(plan, complete=False)
    draw(plan, 1)
    failed = metrics[metrics.status != "ok"]
    print(f"{len(metrics) - len(failed)} of {len(metrics)} fits finished; see {plan.metrics}.")
    for (dataset, variant, status, reason), rows in failed.groupby(
        ["dataset", "variant", "status", "reason"]
    ):
        print(f"  {variant} on {dataset} ({len(rows)}): {status}. {reason}")
    print("The same command tries again what did not finish.")
