"""The hunt for families that no single step leads to, within a budget of work.

Budgets are in modelled seconds, never the clock's, so that a slower machine finds the same graph.
"""

import math

import numpy as np

from leafwise.graph.dag import descendants
from leafwise.scoring.score import Score
from leafwise.search.beam import NEAR_MISS, beam
from leafwise.search.parity import ParityScreen
from leafwise.search.pool import Pool
from leafwise.search.rounds import Rounds
from leafwise.search.screen import Screen

# The budget is stated for a table up to this size, and grows beyond it.
_MODEST_VARIABLES, _MODEST_ROWS = 200, 10_000
_FULL_BEAM_FROM = 40  # variables; a narrower table has fewer sets to hide a family among

# A child that hides its parents looks like noise: it is unexplained and, as an average over many
# configurations, nearly uniform. Both figures are shares of a uniform variable's entropy.
_EXPLAINED, _NEARLY_UNIFORM = 0.02, 0.01
_HALVED_AT_RANK = 4
_NARROW = 1 / 64  # of the widest beam: for any other unexplained variable, and for a first try
_FOUND = 50.0  # nats gained by a first try, which spare the wide one

# The measured cost of a beam: each unit of its width screens some sets, at a cost per row.
_SETS_PER_WIDTH, _OVERHEAD_ROWS = 3.5, 2000
_SECONDS_PER_ROW, _SECONDS_PER_LANE = 5e-9, 4e-11
_PARITIES_PER_SECOND = 3e7


def find_interactions(rounds: Rounds, score: Score, beam_width: int, seconds: float) -> bool:
    """Returns whether any family was pooled."""
    pools, graph, (rng, threads, deadline) = rounds.pools, rounds.graph, rounds.means
    sample, counts = score.layouts.sample, score.table.counts
    screen, possible = Screen(sample, counts, rng), ~descendants(rounds.dag)
    seconds *= max(len(pools) / _MODEST_VARIABLES, 1)
    seconds *= math.sqrt(max(len(screen.rows) / _MODEST_ROWS, 1))
    wanted = _beam_widths(rounds, score, beam_width * min(len(pools) / _FULL_BEAM_FROM, 1))
    widths = np.rint(wanted * min(1, seconds / _modelled_seconds(wanted, screen))).astype(int)
    widths, narrow = np.maximum(widths, wanted > 0), round(beam_width * _NARROW)
    parity = ParityScreen(sample, counts, rng)
    # The variables with the widest beams are the likeliest parities too.
    parities = seconds * _PARITIES_PER_SECOND * (widths + 1) / (widths + 1).sum()

    def find(pool: Pool) -> bool:
        node, pooled = pool.variable, len(pool.exact)
        family, among = graph.parents[node], possible[node] & pool.allowed
        for width in sorted({min(widths[node], narrow), widths[node]} - {0}):
            if beam(pool, screen, graph.scores[node], among, width) > _FOUND:
                break
        among[list(family)] = False
        for members in parity.suspects(pool.guide.child, family, among, parities[node]):
            pool.offer([members, {*family, *members}], graph.scores[node] - NEAR_MISS)
        return len(pool.exact) != pooled

    return any(deadline.map(find, sorted(pools, key=lambda pool: -widths[pool.variable]), threads))


def _beam_widths(rounds: Rounds, score: Score, widest: float) -> np.ndarray:
    subjects, scores = [score.subject(pool.variable) for pool in rounds.pools], rounds.graph.scores
    uniform = np.maximum([own.individuals * math.log(len(own.marginal)) for own in subjects], 1)
    randomness = -scores / uniform
    alone = np.array([own.empty for own in subjects])
    explained, is_noise = (
        (scores - alone) / uniform > _EXPLAINED,
        1 + alone / uniform < _NEARLY_UNIFORM,
    )
    rank = np.argsort(np.lexsort((-randomness, explained)))
    shares = np.where(is_noise, np.maximum(1 / (1 + rank / _HALVED_AT_RANK), _NARROW), _NARROW)
    shares[explained] = 0
    return widest * shares


def _modelled_seconds(widths: np.ndarray, screen: Screen) -> float:
    per_row = _SECONDS_PER_ROW + screen.lanes * _SECONDS_PER_LANE
    return max(_SETS_PER_WIDTH * widths.sum(), 1) * (len(screen.rows) + _OVERHEAD_ROWS) * per_row
