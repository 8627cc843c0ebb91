"""How strongly the observed data support each edge of a graph."""

from collections.abc import Sequence

import numpy as np

from leafwise.counting.sample import FIXED_POINT_TOTAL
from leafwise.counting.tables import Contingency, contingency, group_sums
from leafwise.graph.dag import parents_of
from leafwise.runtime.threads import thread_map
from leafwise.scoring.additive import additive_score
from leafwise.scoring.scores import COMPONENTS, Prior, make_prior, table_score
from leafwise.table.table import Table, rank_rows


def edge_strengths(table: Table, dag: np.ndarray, threads: int) -> np.ndarray:
    """[source, target]: each edge's log Bayes factor, given its child's other parents."""
    strengths, families = np.zeros(dag.shape), parents_of(dag)

    def weigh(child: int) -> None:
        parents = list(families[child])
        counted = contingency(table, child, parents, table.asked(child))
        strengths[parents, child] = log_bayes_factors(counted, range(len(parents)))

    thread_map(weigh, np.flatnonzero(dag.any(axis=0)).tolist(), threads)
    for gate, follow_up in table.skip_arrows:
        pair = contingency(table, follow_up, [gate])
        strengths[gate, follow_up] = log_bayes_factors(pair, [0])[0]
    return strengths


def log_bayes_factors(counted: Contingency, places: Sequence[int]) -> list[float]:
    """For the child depending on the parent at each place, against only on the others."""
    if not len(counted.mass):
        return [0.0] * len(places)
    weighted, scaled = counted.squares is not counted.mass, counted
    factors: list[float] = []
    for place in places:
        others = np.delete(counted.parents, place, axis=0)
        stratum, example = rank_rows(others, len(counted.mass))
        if weighted:
            scaled = counted._replace(mass=_effective_counts(counted, stratum))
        if weighted or not factors:
            prior = make_prior("adaptive", scaled.mass.sum(axis=0))
            whole = best_form(scaled, prior)[0]
        mass, levels = group_sums(scaled.mass, stratum), np.delete(counted.levels, place)
        rest = Contingency(others.take(example, axis=1), levels, mass, mass)
        factors.append(whole - best_form(rest, prior)[0])
    return factors


def best_form(counted: Contingency, prior: Prior) -> tuple[float, np.ndarray | None]:
    """A family's score as a full table or as additive, and if it is additive its odds' factors."""
    parents, levels, mass, _ = counted
    unit = 1.0 if (mass == np.rint(mass)).all() else mass.sum() / FIXED_POINT_TOTAL
    cells = np.rint(mass / unit).astype(np.int32).ravel()
    score = table_score(cells, unit, 1.0, prior, np.empty(COMPONENTS))
    if len(parents) < 2 or not len(mass):
        return score, None
    additive, factors = additive_score(parents, levels, mass, prior, score)
    return (additive, factors) if additive > score else (score, None)


def _effective_counts(counted: Contingency, stratum: np.ndarray) -> np.ndarray:
    """Scale every margin of the table to its own effective sample size.

    One overall scale would overrate the cells where heavy rows gather. Scaling margins keeps a
    conditional independence exact.
    """
    mass, squares = counted.mass, counted.squares
    for _ in range(4):
        scale = (group_sums(mass, stratum) / (group_sums(squares, stratum) + 1e-300))[stratum]
        mass, squares = mass * scale, squares * scale**2
        scale = mass.sum(axis=1, keepdims=True) / (squares.sum(axis=1, keepdims=True) + 1e-300)
        mass, squares = mass * scale, squares * scale**2
    return mass
