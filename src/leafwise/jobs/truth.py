"""A true graph, from a file of edges."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from leafwise.errors import InputError, unknown_name
from leafwise.graph.dag import is_acyclic
from leafwise.settings import Reading
from leafwise.table.read import read_columns


def read_truth(path: str | Path, names: Sequence[str]) -> np.ndarray:
    frame = read_columns(path, Reading(header=True))[0].rename(columns=str.lower)
    frame = frame.rename(columns={"from": "source", "to": "target"})
    if not {"source", "target"} <= set(frame.columns):
        raise InputError(f"{path} needs the columns `source` and `target`.")
    numbers, dag = {name: k for k, name in enumerate(names)}, np.zeros((len(names),) * 2, bool)
    for edge in zip(frame.source, frame.target, strict=True):
        source, target = (str(name).strip() for name in edge)
        for name in {source, target} - numbers.keys():
            raise unknown_name(f"variable in {path}:", name, sorted(names))
        dag[numbers[source], numbers[target]] = True
    if not is_acyclic(dag):
        raise InputError(f"The true graph in {path} has a cycle.")
    return dag
