"""Graphs from plain lists of edges: the true one, and those of any tool."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from leafwise.certainty.relations import CAUSES, CONFOUNDED, MAYBE_CONFOUNDED, OPEN
from leafwise.errors import InputError, unknown_name
from leafwise.graph.dag import is_acyclic, matrix_of
from leafwise.reading.read import read_columns
from leafwise.settings import Reading

_RELATIONS = (CAUSES, MAYBE_CONFOUNDED, CONFOUNDED, OPEN)


def read_edges(path: str | Path, names: Sequence[str]) -> pd.DataFrame:
    """A program's CSV file: `source` and `target`, and perhaps `relation` and `probability`."""
    try:
        options: dict[str, Any] = {"keep_default_na": False, "encoding": "utf-8-sig"}
        frame = pd.read_csv(path, sep=None, engine="python", dtype=str, **options)
    except (ValueError, csv.Error) as error:
        raise InputError(f"{path} is no CSV file in UTF-8: {error}") from None
    return _checked(frame[(frame != "").any(axis=1)], path, names)


def _checked(frame: pd.DataFrame, path: str | Path, names: Sequence[str]) -> pd.DataFrame:
    frame = frame.rename(columns=lambda name: name.strip().lower()).rename(
        columns={"from": "source", "to": "target"}
    )
    if not {"source", "target"} <= set(frame.columns):
        raise InputError(f"{path} needs the columns `source` and `target`.")
    allowed = {"source": sorted(names), "target": sorted(names), "relation": list(_RELATIONS)}
    edges = frame.filter(list(allowed)).astype(object).map(lambda text: str(text).strip())
    for column in edges:
        for text in sorted(set(edges[column]) - set(allowed[column])):
            raise unknown_name(f"{column} in {path}:", text, allowed[column])
    for name in edges.source[edges.source == edges.target]:
        raise InputError(f"{path} has an edge from {name} to itself.")
    if "probability" in frame:
        edges["probability"] = pd.to_numeric(frame.probability.astype(object), errors="coerce")
        if not edges.probability.between(0, 1).all():
            raise InputError(f"Each probability in {path} must be a number from 0 to 1.")
    return edges


def read_truth(path: str | Path, names: Sequence[str]) -> np.ndarray:
    """From any kind of file that a table may be."""
    frame = read_columns(path, Reading(header=True)).frame
    dag = matrix_of(_checked(frame, path, names), names)
    if not is_acyclic(dag):
        raise InputError(f"The true graph in {path} has a cycle.")
    return dag
