"""Distances between a learned graph and the true one."""

from collections.abc import Sequence

import numpy as np

from leafwise.graph.dag import descendants, forward_pairs, is_acyclic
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


def judge_claims(claims: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    """A claim that a causes b is right if a is an ancestor of b."""
    made, right = int(claims.sum()), int((claims & descendants(truth)).sum())
    return {
        "claims": made,
        "claim_precision": right / made if made else np.nan,
        "claim_recall": float(claims[truth].mean()) if truth.any() else np.nan,
    }


def brier(probabilities: np.ndarray, truth: np.ndarray) -> float:
    """Squared errors, summed over all ordered pairs."""
    return float(np.square(probabilities - truth).sum())


def compare(
    dag: np.ndarray, order: Sequence[int] | None, undirected: np.ndarray, truth: np.ndarray
) -> dict[str, float]:
    """Every metric. `undirected` marks the DAG's edges whose direction the learner left open.

    The paper's convention lets an undirected edge match either direction in SHD, and counts it
    as both arrows in F1. A graph with a cycle has neither a class nor an order.
    """
    agreeing = undirected & truth.T
    return {
        "shd": shd(dag, truth),
        "class_shd": shd(cpdag(dag) if is_acyclic(dag) else dag | undirected.T, cpdag(truth)),
        "f1": f1(dag, truth),
        "skeleton_f1": f1(dag | dag.T, truth | truth.T),
        "d_top": np.nan if order is None else d_top(order, truth),
        "paper_shd": shd((dag & ~agreeing) | agreeing.T, truth),
        "paper_f1": f1(dag | undirected.T, truth),
    }
