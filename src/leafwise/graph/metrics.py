"""Distances between a learned graph and the true one."""

from collections.abc import Sequence

import numpy as np

from leafwise.graph.dag import forward_pairs
from leafwise.graph.equivalence import cpdag


def shd(graph: np.ndarray, truth: np.ndarray) -> int:
    """Pairs of variables that are joined differently; a reversal counts once."""
    differs = graph != truth
    return int(np.triu(differs | differs.T).sum())


def f1(graph: np.ndarray, truth: np.ndarray) -> float:
    total = graph.sum() + truth.sum()
    return float(2 * (graph & truth).sum() / total) if total else 1.0


def d_top(order: Sequence[int], truth: np.ndarray) -> int:
    """True arrows that point backwards in the order."""
    return int((truth & ~forward_pairs(order)).sum())


def compare(
    dag: np.ndarray, order: Sequence[int], undirected: np.ndarray, truth: np.ndarray
) -> dict[str, float]:
    """Every metric. `undirected` marks the DAG's edges whose direction the learner left open.

    The paper's convention lets an undirected edge match either direction in SHD, and counts it
    as both arrows in F1.
    """
    agreeing = undirected & truth.T
    return {
        "shd": shd(dag, truth),
        "class_shd": shd(cpdag(dag), cpdag(truth)),
        "f1": f1(dag, truth),
        "skeleton_f1": f1(dag | dag.T, truth | truth.T),
        "d_top": d_top(order, truth),
        "paper_shd": shd((dag & ~agreeing) | agreeing.T, truth),
        "paper_f1": f1(dag | undirected.T, truth),
    }
