"""The jobs that run other people's methods. Each reads `table.csv`, and writes a list of edges."""

import os
import random
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from leafwise.certainty.relations import CAUSES, CONFOUNDED, MAYBE_CONFOUNDED, OPEN
from leafwise.errors import InputError
from leafwise.jobs.bodies.edge_lists import read_edges
from leafwise.jobs.bodies.scores import write_timing
from leafwise.jobs.planning.plan import Instance, Run
from leafwise.jobs.planning.variants import PLACEHOLDER, CausalLearn, Command
from leafwise.runtime.atomic import atomically, write_text
from leafwise.table.store import read_table
from leafwise.table.table import MISSING

_TAIL, _HEAD, _CIRCLE = -1, 1, 2  # causal-learn's marks
_RELATIONS = {
    (_TAIL, _HEAD): CAUSES,
    (_CIRCLE, _HEAD): MAYBE_CONFOUNDED,
    (_HEAD, _HEAD): CONFOUNDED,
}
_FCI = {"alpha": 0.01, "depth": 3, "max_path_length": 3}  # `pc`'s level and depth


def export_table(instance: Instance) -> None:
    """The variables that leafwise's own methods get: a row for each individual, shuffled."""
    table = read_table(f"{instance.folder}/table.parquet")
    if table.weights is not None or table.intervened is not None:
        raise InputError("A method from elsewhere cannot be given weights or interventions.")
    rows = np.repeat(np.arange(len(table.counts)), table.counts)
    codes = table.codes[:, np.random.default_rng(0).permutation(rows)].astype(np.int16)
    columns = {
        name: pd.Categorical.from_codes(np.where(own == MISSING, -1, own), list(labels))
        for name, labels, own in zip(table.names, table.labels, codes, strict=True)
    }
    with atomically(f"{instance.folder}/table.csv") as partial:
        pd.DataFrame(columns).to_csv(partial, index=False)


def warm_up(run: Run) -> None:
    """Calling it starts the worker, so that a command's time limit is its own."""


def run_command(run: Run, threads: int) -> None:
    """Its files move into place once they have been read without fault. Faulty ones stay aside."""
    assert isinstance(run.variant, Command)
    folder, table = Path(run.folder), Path(run.instance.folder, "table.csv")
    for old in folder.glob("attempt-*"):
        shutil.rmtree(old)
    attempt = Path(tempfile.mkdtemp(prefix="attempt-", dir=folder))
    files = {name: attempt / f"{name}.csv" for name in ("probabilities", "edges")}
    paths = {name: path.absolute() for name, path in {"table": table, **files}.items()}
    values = {**paths, "seed": run.seed, "threads": threads}
    command = PLACEHOLDER.sub(lambda at: shlex.quote(str(values[at[1]])), run.variant.command)
    write_timing(run, _in_the_shell(command, threads))
    if not files["edges"].exists():
        raise InputError("The command did not write {edges}.")
    names = read_table(table.with_suffix(".parquet")).names
    for name, path in files.items():
        if path.exists():
            try:
                read_edges(path, names)
            except InputError as error:
                raise InputError(str(error).replace(str(path), f"{{{name}}}")) from None
            path.replace(folder / path.name)
    shutil.rmtree(attempt)


def _in_the_shell(command: str, threads: int) -> float:
    """Returns its seconds."""
    print(command, flush=True)
    limits = {f"{name}_NUM_THREADS": str(threads) for name in ("OMP", "OPENBLAS", "MKL")}
    started = time.perf_counter()
    ended = subprocess.run(command, shell=True, stdin=subprocess.DEVNULL, env=os.environ | limits)
    if ended.returncode:
        raise InputError(f"The command ended with status {ended.returncode}; see its log.")
    return time.perf_counter() - started


def import_causal_learn(run: Run) -> None:
    """So that a method's time and time limit are its own."""
    import causallearn.search.ConstraintBased.FCI
    import causallearn.search.PermutationBased.GRaSP
    import causallearn.search.ScoreBased.GES  # noqa: F401


def run_causal_learn(run: Run) -> None:
    """GES and GRaSP with BDeu, or FCI with the G-test. None takes blanks, so those are a level."""
    from causallearn.search.ConstraintBased.FCI import fci
    from causallearn.search.PermutationBased.GRaSP import grasp
    from causallearn.search.ScoreBased.GES import ges

    assert isinstance(run.variant, CausalLearn)
    frame = pd.read_csv(f"{run.instance.folder}/table.csv", dtype=str, keep_default_na=False)
    codes = frame.apply(lambda column: column.factorize(sort=True)[0]).to_numpy()
    methods = {
        "ges": lambda: ges(codes, "local_score_BDeu")["G"],
        "grasp": lambda: grasp(codes, "local_score_BDeu", verbose=False),
        "fci": lambda: fci(codes, "gsq", show_progress=False, **_FCI)[0],
    }
    random.seed(run.seed)  # GRaSP draws on the global generator
    started = time.perf_counter()
    marks = methods[run.variant.method]().graph  # [i, j] is the mark at i
    write_timing(run, time.perf_counter() - started)
    rows = [
        (frame.columns[i], frame.columns[j], _RELATIONS.get((marks[i, j], marks[j, i]), OPEN))
        for i, j in np.argwhere(marks)
        if marks[i, j] != _HEAD or marks[j, i] == _HEAD
    ]
    edges = pd.DataFrame(rows, columns=["source", "target", "relation"])
    write_text(run.edges, edges.to_csv(index=False))
