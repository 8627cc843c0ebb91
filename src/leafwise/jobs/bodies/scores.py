"""The job that scores a list of edges against the true graph, whichever tool wrote it."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from leafwise.certainty.relations import CAUSES, CONFOUNDED
from leafwise.graph.dag import is_acyclic, matrix_of, topological_order
from leafwise.graph.equivalence import arrows_of, cpdag, extend_to_dag
from leafwise.graph.metrics import brier, compare, judge_claims
from leafwise.jobs.bodies.datasets import stored_inputs
from leafwise.jobs.bodies.edge_lists import read_edges
from leafwise.jobs.planning.plan import Run
from leafwise.runtime.atomic import write_text
from leafwise.table.store import read_frame


def write_timing(run: Run, seconds: float) -> None:
    write_text(f"{run.folder}/timing.json", json.dumps({"seconds": seconds}))


def score(run: Run) -> None:
    table, truth = stored_inputs(run.instance.folder)
    timing = json.loads(Path(run.folder, "timing.json").read_text())
    measured = {"variables": table.variables, **timing}
    if truth is not None:
        measured |= _against(truth, table.names, run)
    write_text(run.scores, json.dumps(measured))


def _against(truth: np.ndarray, names: tuple[str, ...], run: Run) -> dict[str, float]:
    edges, order = _read(Path(run.edges), names)
    if "relation" in edges:
        edges = edges[edges.relation != CONFOUNDED]
    listed = matrix_of(edges, names)
    pattern = listed | matrix_of(edges[~edges.directed], names).T if "directed" in edges else listed
    # An edge that is listed both ways has no direction, and takes one that its class allows.
    arrows = arrows_of(listed)
    dag = extend_to_dag(listed) if is_acyclic(arrows) else arrows | np.triu(listed & listed.T)
    if order is None and is_acyclic(dag):
        order = topological_order(dag)
    measured = compare(dag, order, dag & pattern.T, truth)
    if not run.instance.spec.judges_certainty:
        return measured
    claims = arrows_of(cpdag(dag)) & arrows_of(pattern)
    if "relation" in edges:
        claims = matrix_of(edges[edges.relation == CAUSES], names)
    chances = _probabilities(run, names)
    chances = np.where(pattern & pattern.T, 0.5, pattern) if chances is None else chances
    return measured | judge_claims(claims, truth) | {"brier": brier(chances, truth)}


def _read(path: Path, names: tuple[str, ...]) -> tuple[pd.DataFrame, list[int] | None]:
    """leafwise's own files also hold the order that the graph was learned under."""
    if path.suffix == ".csv":
        return read_edges(path, names), None
    edges, about = read_frame(path)
    return edges, list(map(names.index, about["order"])) if "order" in about else None


def _probabilities(run: Run, names: tuple[str, ...]) -> np.ndarray | None:
    path = Path(run.edges).with_stem("probabilities")
    if not path.exists():
        return None
    listed, chances = _read(path, names)[0], np.zeros((len(names),) * 2)
    ends = (pd.Index(names).get_indexer(listed[end]) for end in ("source", "target"))
    chances[*ends] = listed.get("probability", 1.0)
    return chances
