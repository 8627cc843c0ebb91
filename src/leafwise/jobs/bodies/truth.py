"""A true graph, from a file of edges."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from leafwise.errors import InputError, unknown_name
from leafwise.graph.dag import is_acyclic, matrix_of
from leafwise.reading.read import read_columns
from leafwise.settings import Reading


def read_truth(path: str | Path, names: Sequence[str]) -> np.ndarray:
    frame = read_columns(path, Reading(header=True))[0].rename(columns=str.lower)
    frame = frame.rename(columns={"from": "source", "to": "target"})
    if not {"source", "target"} <= set(frame.columns):
        raise InputError(f"{path} needs the columns `source` and `target`.")
    edges = frame[["source", "target"]].astype(object).map(lambda name: str(name).strip())
    for name in sorted({*edges.source, *edges.target} - set(names)):
        raise unknown_name(f"variable in {path}:", name, sorted(names))
    dag = matrix_of(edges, names)
    if not is_acyclic(dag):
        raise InputError(f"The true graph in {path} has a cycle.")
    return dag
