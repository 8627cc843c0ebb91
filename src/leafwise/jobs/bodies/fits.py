"""The jobs that learn from a table."""

import time
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from leafwise.graph.dag import edges_of
from leafwise.jobs.bodies.datasets import stored_inputs
from leafwise.jobs.bodies.scores import write_timing
from leafwise.jobs.planning.config import Observed
from leafwise.jobs.planning.plan import Run
from leafwise.ordering.score.chain import Chain
from leafwise.runtime.provenance import file_digest
from leafwise.study.bootstrap import replicate_edges
from leafwise.study.method import Method
from leafwise.study.outcome import Outcome, run_study
from leafwise.study.pipeline import Study
from leafwise.table.store import read_frame, read_table, write_frame, write_table
from leafwise.table.table import Table

_PARTS = ("probabilities", "hidden", "network")


def warm_up(run: Run) -> None:
    """Load the method's libraries and kernels, so that its time and time limit are its own."""
    _learn_once(run.method.learner)


def warm_up_training(run: Run) -> None:
    _learn_once("score+gam")


@cache
def _learn_once(name: str) -> None:
    codes = np.random.default_rng(0).integers(0, 2, (3, 200)).cumsum(axis=0)
    Study(Table.from_codes(codes).canonical()).learn(Method.build(name, device="cpu"))


def complete(run: Run, threads: int) -> None:
    study = _study(run, threads)
    study.check(run.method)
    write_table(f"{run.order_folder}/completed.parquet", study.imputation.completed)


def train(run: Run, threads: int, first: int, last: int) -> None:
    """Steps `first` to `last`, all but the last one's choice of a leaf."""
    chain = _chain(run, threads)
    for step in range(first, last):
        chain.leaf(step)
    chain.scores(last)


def select_leaf(run: Run, step: int) -> None:
    _chain(run, 1).leaf(step)


def fit(run: Run, threads: int) -> None:
    study, method = _study(run, threads), run.method
    steps = _chain(run, threads).run() if run.order_folder else None
    started = time.perf_counter()
    outcome = run_study(study, method, steps) if run.instance.spec.judges_certainty else None
    edges, ordered = (
        (outcome.edges, outcome.order) if outcome else _best_graph(study, method, steps)
    )
    seconds = time.perf_counter() - started
    if steps is not None:
        seconds += steps.seconds[steps.leaf].sum()
    write_timing(run, seconds)
    if outcome:
        write_table(f"{run.folder}/filled.parquet", outcome.filled)
        for part in _PARTS:
            write_frame(f"{run.folder}/{part}.parquet", getattr(outcome, part))
    write_frame(run.edges, edges, order=ordered, notes=outcome.notes if outcome else [])


def _best_graph(
    study: Study, method: Method, steps: pd.DataFrame | None
) -> tuple[pd.DataFrame, list[str]]:
    """All that the scoring of a simulation needs."""
    (found, order, _), names = study.learn(method, steps), study.table.names
    rows = [(names[a], names[b], found.directed[a, b]) for a, b in edges_of(found.dag)]
    kinds = {"source": "str", "target": "str", "directed": bool}
    arranged = study.constraints.arrange(order or range(len(names)), found.dag)
    return pd.DataFrame(rows, columns=list(kinds)).astype(kinds), [names[v] for v in arranged]


def bootstrap(run: Run, first: int, last: int) -> None:
    """On one thread: in the workflow, the blocks of replicates run side by side."""
    found = replicate_edges(_study(run, 1), run.method, range(first, last))
    write_frame(f"{run.folder}/bootstrap-{first}-{last}.parquet", found)


def report(run: Run, threads: int) -> None:
    from leafwise.output.assemble import assemble

    spec = run.instance.spec
    assert isinstance(spec, Observed)
    edges, about = read_frame(run.edges)
    steps = _chain(run, threads).run() if run.order_folder else None
    found = [read_frame(path)[0] for path in run.bootstrap_files()]
    parts = {part: read_frame(f"{run.folder}/{part}.parquet")[0] for part in _PARTS}
    filled = read_table(f"{run.folder}/filled.parquet")
    result = assemble(
        _study(run, threads),
        run.method,
        spec.reading,
        Outcome(edges, about["order"], steps, about["notes"], filled=filled, **parts),
        file_digest(str(run.instance.source)),
        spec.bootstrap,
        pd.concat(found) if found else None,
        Path(str(run.instance.source)).name,
    )
    if spec.effects:
        result.effects = pd.concat(result.effect(**dict(own)).to_frame() for own in spec.effects)
    result.save(str(run.report_folder), report=spec.report)


def _study(run: Run, threads: int) -> Study:
    table, truth = stored_inputs(run.instance.folder)
    return Study(table, run.instance.knowledge, run.seed, threads, truth)


def _chain(run: Run, threads: int) -> Chain:
    study, folder = _study(run, threads), Path(str(run.order_folder))
    completed = read_table(folder / "completed.parquet") if study.table.has_missing else None
    return study.chain(run.method, folder, completed)
