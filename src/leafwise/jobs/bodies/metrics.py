"""The job that gathers every run into `metrics.parquet`, and the summary of that file."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from leafwise.jobs.bodies.figures import draw
from leafwise.jobs.planning.plan import Plan, Run
from leafwise.jobs.planning.variants import CausalLearn, Own
from leafwise.table.store import read_frame, write_frame

_MEASURED = (
    *("seconds", "shd", "class_shd", "f1", "skeleton_f1", "d_top", "paper_shd", "paper_f1"),
    *("claims", "claim_precision", "claim_recall", "brier"),
)
_SUMMARISED = ["class_shd", "shd", "f1", "claim_precision", "claim_recall", "brier", "seconds"]
_MOST_LINES = 40  # of a summary that tells the sizes apart


def gather(runs: dict[str, Run], path: Path, stamp: Path | None) -> None:
    for old in path.parent.glob(".metrics-of-*"):
        old.unlink()
    rows = pd.DataFrame(map(_row, runs.values()))
    text = dict.fromkeys(("measure", "estimator", "reason"), "str")
    write_frame(
        path, rows.astype({"variables": "Int64", **text, **dict.fromkeys(_MEASURED, float)})
    )
    if stamp:
        stamp.touch()


def _row(run: Run) -> dict[str, Any]:
    instance, variant = run.instance, run.variant
    name = variant.method if isinstance(variant, CausalLearn) else "command"
    ordering = run.method.ordering if run.order_folder else None
    row = {
        "dataset": instance.dataset,
        "variables": instance.variables and instance.spec.seen(instance.variables),
        "replicate": instance.replicate,
        "method": variant.method.name if isinstance(variant, Own) else name,
        "measure": ordering and ordering.measure,
        "estimator": ordering and ordering.estimator,
        "variant": variant.label,
        "seed": run.seed,
        "status": "ok",
        "reason": None,
        **dict.fromkeys(_MEASURED),
    }
    folders = filter(None, (instance.folder, run.order_folder, run.folder))
    for path in (Path(run.scores), *(Path(folder, "failure.json") for folder in folders)):
        if path.exists():
            return row | json.loads(path.read_text())
    return row | {"status": "unfinished", "reason": "Its job was stopped, or never started."}


def keep_what_finished(plan: Plan) -> None:
    gather(plan.runs, Path(plan.metrics), None)
    draw(Path(plan.results), 1)


def summarise(plan: Plan) -> None:
    """Print the means, what did not finish, and where the rest is."""
    if not Path(plan.metrics).exists():
        return
    metrics = read_frame(plan.metrics)[0]
    done, failed = metrics[metrics.status == "ok"], metrics[metrics.status != "ok"]
    keys = ["dataset", "variables", "variant"]
    if done.groupby(keys).ngroups > _MOST_LINES:
        keys.remove("variables")
    if len(done):
        means = done.groupby(keys, sort=False)[_SUMMARISED].mean().dropna(axis=1, how="all")
        means = means.sort_index(level=keys[:-1], sort_remaining=False).reset_index()
        print(f"\n{means.to_string(index=False, float_format='{:.2f}'.format, na_rep='')}\n")
    print(f"{len(done)} of {len(metrics)} fits finished; see {plan.metrics}.")
    for (dataset, variant, status, reason), rows in failed.groupby(
        ["dataset", "variant", "status", "reason"]
    ):
        print(f"  {variant} on {dataset} ({len(rows)}): {status}. {reason}")
    if len(failed):
        print("The same command tries again what did not finish.")
    reports = f", and the reports in {plan.results}/reports" if plan.reports else ""
    print(f"The figures and tables are in {plan.results}/figures{reports}.")
