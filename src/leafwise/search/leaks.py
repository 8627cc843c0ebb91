"""Edges that only the coarseness of ordered answers explains.

A five-point answer does not fully screen off what the quantity behind it would, so its neighbours
stay a little dependent. Where those quantities have a sparser graph than the answers do, the
pairs that it links only through a coarse variable are ruled out.
"""

import numpy as np

from leafwise.graph.dag import parents_of
from leafwise.scoring.guide import Guide
from leafwise.scoring.latent import coarse_variables, latent_moments
from leafwise.scoring.least_squares import choose_terms
from leafwise.scoring.score import Score
from leafwise.scoring.subject import Family
from leafwise.search.rounds import Rounds

# The sample shrinks by this power of the variance that the levels keep: twice for a pair's two
# ends, and as much again for the variables that they are tested against.
_LOSS = 4
_STRONG_PATH = 0.25  # the correlation of its ends
_MOSTLY_LINES = 0.9  # of a graph's evidence; in a large table, tables beat trends by a little
_MORE_THAN_A_TREND = 4.0  # an edge's evidence over what a line would gain


def is_mostly_trends(score: Score, rounds: Rounds) -> bool:
    if rounds.means.deadline.passed():
        return False
    families = rounds.graph.parents
    trends = sum(len(own) for child, own in enumerate(families) if not score.is_counted(child, own))
    return 2 * trends > sum(map(len, families))


def latent_guides(score: Score, rounds: Rounds) -> list[Guide]:
    """Least squares on the quantities behind the answers. Empty unless most edges are trends."""
    if rounds.means.deadline.passed() or not (coarse := coarse_variables(score.layouts)):
        return []
    if not is_mostly_trends(score, rounds):
        families = [(child, own) for child, own in enumerate(rounds.graph.parents) if own]
        whole = sum(score.family(child, own) - score.family(child, ()) for child, own in families)
        lines = sum(_line_gain(score, *family) for family in families)
        if 2 * len(coarse) <= len(rounds.pools) or lines <= _MOSTLY_LINES * whole:
            return []
    if (latent := latent_moments(score.layouts, coarse)) is None:
        return []
    moments, kept = latent
    return [
        guide._replace(
            by_least_squares=True,
            moments=moments,
            child=guide.child._replace(individuals=guide.child.individuals * kept**_LOSS),
        )
        for guide in (pool.guide for pool in rounds.pools)
    ]


def leaky_pairs(
    score: Score, dag: np.ndarray, latent: np.ndarray, required: np.ndarray
) -> np.ndarray:
    """[variable, variable], both ways."""
    kept, linked = required | _more_than_trends(score, dag), latent | latent.T
    if (linked | kept | kept.T).sum() >= 2 * dag.sum():
        return np.zeros_like(dag)
    beside = linked[:, coarse_variables(score.layouts)].astype(np.float32)
    through_one = beside @ beside.T > 0
    # Pairs one step further leak only along a strong path, or in place of those ruled out.
    lines = score.layouts.moments.first_column[:-1]
    strong = np.abs(score.layouts.moments.correlations[np.ix_(lines, lines)]) > _STRONG_PATH
    further = (through_one.astype(np.float32) @ linked > 0) & (strong | ~(dag | dag.T))
    return (through_one | further | further.T) & ~(linked | kept | kept.T)


def _more_than_trends(score: Score, dag: np.ndarray) -> np.ndarray:
    """The edges that a search on lines could have missed."""
    found = np.zeros_like(dag)
    for child, family in enumerate(parents_of(dag)):
        for parent in family:
            others = tuple(other for other in family if other != parent)
            line = _line_gain(score, child, family) - _line_gain(score, child, others)
            found[parent, child] = score.evidence(child, family, parent) > _MORE_THAN_A_TREND * line
    return found


def _line_gain(score: Score, child: int, parents: Family) -> float:
    moments, rows = score.layouts.moments, score.subject(child).individuals
    lines = moments._replace(terms=np.ascontiguousarray(moments.terms[:, :1]))
    members = np.array(parents, np.int64)
    return choose_terms(lines, child, moments.readings[child, 0], rows, members)[2]
