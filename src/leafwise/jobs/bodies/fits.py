"""The jobs that learn from a table."""

import time
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from leafwise.graph.dag import matrix_of
from leafwise.graph.metrics import compare
from leafwise.jobs.planning.config import Observed
from leafwise.jobs.planning.plan import Run
from leafwise.ordering.score.chain import Chain
from leafwise.runtime.provenance import file_digest
from leafwise.study.bootstrap import replicate_edges
from leafwise.study.method import Method
from leafwise.study.pipeline import Outcome, Study
from leafwise.table.store import read_frame, read_table, write_frame, write_table
from leafwise.table.table import Table


@cache
def warm_up(name: str) -> None:
    """Load the method's libraries and kernels, so that its time and time limit are its own."""
    codes = np.random.default_rng(0).integers(0, 2, (3, 200)).cumsum(axis=0)
    Study(Table.from_codes(codes).canonical()).run(Method.build(name, device="cpu"))


def complete(run: Run, threads: int) -> None:
    study = _study(run, threads)
    study.check(run.variant.method)
    write_table(f"{run.order_folder}/completed.parquet", study.imputation.completed)


def train(run: Run, threads: int, first: int, last: int) -> None:
    """Steps `first` to `last`, all but the last one's choice of a leaf."""
    chain = _chain(run, threads)
    for step in range(first, last):
        chain.leaf(step)
    chain.scores(last)


def select_leaf(run: Run, threads: int, step: int) -> None:
    _chain(run, threads).leaf(step)


def fit(run: Run, threads: int) -> None:
    study, method = _study(run, threads), run.variant.method
    steps = _chain(run, threads).run() if run.order_folder else None
    started = time.perf_counter()
    outcome = study.run(method, steps)
    seconds = time.perf_counter() - started
    if steps is not None:
        seconds += steps.seconds[steps.leaf].sum()
    metrics = {"variables": study.table.variables, "seconds": seconds}
    if study.truth is not None:
        names, edges = study.table.names, outcome.edges
        order = [names.index(name) for name in outcome.order]
        undirected = matrix_of(edges[~edges.directed], names)
        metrics |= compare(matrix_of(edges, names), order, undirected, study.truth)
    write_frame(run.edges, outcome.edges, order=outcome.order, notes=outcome.notes, metrics=metrics)


def bootstrap(run: Run, threads: int, first: int, last: int) -> None:
    """On one thread: in the workflow, the blocks of replicates run side by side."""
    found = replicate_edges(_study(run, 1), run.variant.method, range(first, last))
    write_frame(f"{run.folder}/bootstrap-{first}-{last}.parquet", found)


def report(run: Run, threads: int) -> None:
    from leafwise.output.assemble import assemble

    spec = run.instance.spec
    assert isinstance(spec, Observed)
    edges, about = read_frame(run.edges)
    steps = _chain(run, threads).run() if run.order_folder else None
    found = [read_frame(path)[0] for path in run.bootstrap_files()]
    result = assemble(
        _study(run, threads),
        run.variant.method,
        spec.reading,
        Outcome(edges, about["order"], steps, about["notes"]),
        file_digest(str(run.instance.source)),
        spec.bootstrap,
        pd.concat(found) if found else None,
    )
    result.save(str(run.report_folder), report=spec.report)


def _study(run: Run, threads: int) -> Study:
    table, truth = _inputs(run.instance.folder)
    return Study(table, run.instance.knowledge, run.seed, threads, truth)


@lru_cache(maxsize=2)
def _inputs(folder: str) -> tuple[Table, np.ndarray | None]:
    """Safe to keep between jobs: a folder's name fixes its contents."""
    table = read_table(f"{folder}/table.parquet")
    edges, about = read_frame(f"{folder}/truth.parquet")
    return table, matrix_of(edges, table.names) if about["known"] else None


def _chain(run: Run, threads: int) -> Chain:
    study, folder = _study(run, threads), Path(str(run.order_folder))
    completed = read_table(folder / "completed.parquet") if study.table.has_missing else None
    return study.chain(run.variant.method, folder, completed)
