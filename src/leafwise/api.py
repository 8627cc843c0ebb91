"""The Python door."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import NonNegativeInt, PositiveInt

from leafwise.output.assemble import assemble
from leafwise.output.folder import STEPS
from leafwise.output.replacing import claim
from leafwise.output.result import Result, load
from leafwise.reading.load import load_table
from leafwise.runtime.provenance import file_digest
from leafwise.runtime.threads import available_threads
from leafwise.settings import Knowledge, Reading, Seed, Settings, Training
from leafwise.study.bootstrap import replicate_edges
from leafwise.study.method import Method
from leafwise.study.outcome import run_study
from leafwise.study.pipeline import Study

__all__ = ["Result", "discover", "load"]


class _Numbers(Settings):
    seed: Seed
    threads: PositiveInt | None
    bootstrap: NonNegativeInt


def discover(
    data: pd.DataFrame | str | Path,
    method: str = "search",
    seed: int = 0,
    threads: int | None = None,
    measure: str = "kl",
    estimator: str = "mlp",
    knowledge: Mapping[str, Any] | str | Path | None = None,
    interventions: str | None = None,
    weights: str | None = None,
    counts: str | None = None,
    bootstrap: int = 0,
    *,
    settings: Settings | Mapping[str, Any] | None = None,
    training: Training | Mapping[str, Any] | None = None,
    device: str = "auto",
    checkpoints: str | Path | None = None,
    **reading: Any,
) -> Result:
    """Learn a causal graph from a DataFrame or a file. Raises `InputError` on bad input.

    `settings` are the learner's own, and `training` the diffusion estimator's. A `score+` method
    saves its steps under `checkpoints`, and resumes from them. Any other keyword is a field of
    `leafwise.settings.Reading`, such as `missing`, `drop`, `columns` or `cluster`.
    """
    numbers = _Numbers.parse({"seed": seed, "threads": threads, "bootstrap": bootstrap})
    ordering = {"measure": measure, "estimator": estimator, "training": training or {}}
    chosen = Method.build(method, settings, device=device, **ordering)
    if device == "cuda":
        from leafwise.runtime.devices import resolve_device

        resolve_device(device)
    roles = {"interventions": interventions, "weights": weights, "counts": counts}
    options, known = Reading.parse({**roles, **reading}), Knowledge.load(knowledge)
    table = load_table(data, options)
    study = Study(table, known, numbers.seed, numbers.threads or available_threads())
    steps = None
    if chosen.order == "score" and checkpoints is not None:
        chain = study.chain(chosen, Path(checkpoints) / STEPS)
        claim(Path(checkpoints), [STEPS])
        steps = chain.run()
    outcome = run_study(study, chosen, steps)
    found = replicate_edges(study, chosen, range(numbers.bootstrap)) if numbers.bootstrap else None
    digest = None if isinstance(data, pd.DataFrame) else file_digest(data)
    name = None if isinstance(data, pd.DataFrame) else Path(data).name
    result = assemble(study, chosen, options, outcome, digest, numbers.bootstrap, found, name)
    for note in result.notes:
        if note.startswith("Warning: "):
            warnings.warn(note.removeprefix("Warning: "), stacklevel=2)
    return result
