"""The table and the search again, with a drawn column for each hidden factor."""

from typing import NamedTuple

import numpy as np

from leafwise.certainty.drawn import draw_factors, factor_names, with_columns, with_factors
from leafwise.certainty.factors import Correlations, Factor, FactorSearch
from leafwise.graph.dag import moral_graph
from leafwise.graph.knowledge import Constraints
from leafwise.scoring.score import Score
from leafwise.search.engine import EFFORTS, Search
from leafwise.study.confirm import confirm
from leafwise.table.limits import MAX_CELLS
from leafwise.table.table import Table

_FEW_REPEATS = 1.1  # individuals for each distinct row


class Augmented(NamedTuple):
    observed: Table
    known: Constraints
    search: Search  # whose table is the filled one
    factor_of: dict[str, str]  # each drawn column's factor


def add_factors(observed: Table, known: Constraints, search: Search) -> Augmented:
    """A factor stays only if its members need no more edges once the graph has settled."""
    if search.means.deadline.passed():
        return Augmented(observed, known, search, {})
    hunt = FactorSearch(search.score, search.dag, ~known.randomised, known.required)
    factors, measured = hunt.run(search.means.deadline.passed), observed.variables
    while factors:
        found = _with_factors(observed, known, search, hunt.correlations, factors)
        after = found.search.dag[:measured, :measured]
        savings = [_edges_saved(own, search.dag, after) for own in factors]
        if min(savings) >= 0:
            return found
        factors = [own for own, saved in zip(factors, savings, strict=True) if saved >= 0]
    return Augmented(observed, known, search, {})


def _edges_saved(factor: Factor, before: np.ndarray, after: np.ndarray) -> int:
    """An edge that only the factor calls for patches its misfit, and so counts twice."""
    members = np.isin(np.arange(len(before)), factor.members)
    at_members, patches = members | members[:, None], after & ~(before | before.T)
    old, kept, new = (int((own & at_members).sum()) for own in (before, after, patches))
    return old - kept - new - len(factor.members)


def _with_factors(
    observed: Table,
    known: Constraints,
    search: Search,
    correlations: Correlations,
    factors: list[Factor],
) -> Augmented:
    score, means = search.score, search.means
    if _FEW_REPEATS * len(observed.counts) < observed.rows < MAX_CELLS / observed.variables:
        # Equal rows need not share a hidden value.
        observed, score = observed.expanded(), Score(score.table.expanded(), score.calibration)
    related = moral_graph(search.dag)[[v for own in factors for v in own.members]].sum(axis=0) > 0
    codes = draw_factors(score, correlations, factors, related, means.rng)
    factor_of = {column: factor for factor, column in factor_names(factors, observed.names)}
    observed, filled = (
        with_columns(own, list(factor_of), codes) for own in (observed, score.table)
    )
    wider = Score(filled, score.calibration)
    wider.inherit(score)
    constraints, start = with_factors(search.constraints, factors, search.dag)
    known = with_factors(known, factors, search.dag)[0]
    search = Search(wider, constraints, means, start)
    search.improve(EFFORTS["fast"].pace._replace(rounds=1))
    search.settle()
    if observed.has_missing or observed.weights is not None:
        search = search.keeping(
            confirm(observed, wider, search.dag, known.required, means.threads, means.deadline)
        )
    return Augmented(observed, known, search, factor_of)


def without_knowledge(
    augmented: Augmented, implied: Constraints, measured: Constraints
) -> Constraints:
    """Only the `implied` constraints, and those that hold the factors in place."""
    padding, known = (0, len(augmented.factor_of)), augmented.known
    return Constraints(
        **vars(implied)
        | {
            part: getattr(implied, part)
            | (getattr(known, part) & ~np.pad(getattr(measured, part), padding))
            for part in ("required", "forbidden")
        }
    )
