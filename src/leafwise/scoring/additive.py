"""A family whose parents' effects add on the log-odds scale: multinomial logistic regression.

A full table pays for every interaction. Alone, it would turn some of an outcome's many causes
into its effects, since that is cheaper.
"""

import math

import numpy as np

from leafwise.counting.instructions import FLOAT_LANES, add_multiple, multiply_vector
from leafwise.counting.sample import FIXED_POINT_TOTAL
from leafwise.counting.special import log
from leafwise.runtime.compiled import in_place, kernel, subroutine
from leafwise.scoring.dirichlet import COMPONENTS, Prior, table_score
from leafwise.scoring.subject import Family, Subject

_TINY = 1e-30
_LEAD = 2.0  # nats
_ROWS_PER_NAT, _MOST_LEAD_EACH = 5000, 1.5  # the further lead for each coefficient
_MOST_SWEEPS, _TOLERANCE = 40, 0.1  # of the fit, in nats
_SWEEPS_TO_COME = 6  # a fit is given up if this many more of its last gain would not do
_PSEUDO_COUNT = 1e-3  # keeps an empty cell's factor finite
_RAKINGS = 6


def additive_form(subject: Subject, parents: Family, floor: float) -> float:
    if len(parents) < 2 or not subject.individuals:
        return -math.inf
    if subject.layouts.table.values and subject.layouts.basis.continuous[subject.child.variable]:
        return -math.inf  # a regression is its additive form
    sample, members = subject.layouts.sample, np.array(parents)
    rows, counts = subject.cells(parents)
    codes = sample.codes[members].take(rows, axis=1)
    return additive_score(codes, sample.levels[members], counts, subject.prior, floor)[0]


@kernel
def additive_score(
    parents: np.ndarray, sizes: np.ndarray, counts: np.ndarray, prior: Prior, to_beat: float
) -> tuple[float, np.ndarray]:
    """The log marginal likelihood, or -inf once it cannot reach `to_beat`, and the odds' factors.

    `parents` is [parent, configuration] and `counts` [configuration, child level]. The factors are
    [parent, its level, child level], and multiply the marginal. Each parent pays what a table on
    it alone would pay, so that this score and the tables' are on one scale.
    """
    observed = _margins(parents, sizes, counts)
    marginal = np.zeros((1, counts.shape[1]))
    for row in observed[0]:
        for level in range(len(row)):
            marginal[0, level] += row[level]
    unconditional = _occam(marginal, prior)
    price, alone = unconditional + _lead(sizes, marginal[0]), np.empty(len(sizes))
    for parent in range(len(sizes)):
        alone[parent] = _occam(observed[parent, : sizes[parent]], prior)
        price += alone[parent] - unconditional
    likelihood, factors = _fit(parents, observed, counts, marginal[0], to_beat + price)
    if likelihood - price < to_beat:
        return -np.inf, factors
    for parent in range(len(sizes)):
        # An effect that shows only beside the other parents must pay for its true size.
        own = _rake(factors[parent, : sizes[parent]], observed[parent], marginal[0])
        price += max(_occam(own, prior) - alone[parent], 0.0)
    return likelihood - price, factors


@subroutine
def _lead(sizes: np.ndarray, marginal: np.ndarray) -> float:
    """The nats that this form must lead by, more for each coefficient beyond the largest parent's.

    A near tie would otherwise make a collider out of a chain. The lead grows with the rows, as
    does the evidence from every small misfit in a real table.
    """
    free = largest = 0
    for size in sizes:
        free, largest = free + size - 1, max(largest, size - 1)
    individuals = 0.0
    for count in marginal:
        individuals += count
    return _LEAD + (free - largest) * (len(marginal) - 1) * lead_each(individuals)


@kernel
def lead_each(individuals: float) -> float:
    return min(individuals / _ROWS_PER_NAT, _MOST_LEAD_EACH)


@subroutine
def _margins(parents: np.ndarray, sizes: np.ndarray, counts: np.ndarray) -> np.ndarray:
    most = 0
    for size in sizes:
        most = max(most, size)
    margins = np.zeros((len(sizes), most, counts.shape[1]))
    for parent in range(len(sizes)):
        for row in range(len(counts)):
            for level in range(counts.shape[1]):
                margins[parent, parents[parent, row], level] += counts[row, level]
    return margins


@subroutine
def _fit(
    parents: np.ndarray,
    observed: np.ndarray,
    counts: np.ndarray,
    marginal: np.ndarray,
    needed: float,
) -> tuple[float, np.ndarray]:
    """Iterative proportional fitting: scale the odds to match each parent's margin in turn.

    The odds [configuration, level] are padded to whole vectors, and never normalised.
    """
    rows, levels = counts.shape
    lanes = -(-levels // FLOAT_LANES) * FLOAT_LANES
    odds, totals, norms = np.zeros((rows, lanes)), np.zeros(rows), np.empty(rows)
    for row in range(rows):
        for level in range(levels):
            odds[row, level] = marginal[level]
            totals[row] += counts[row, level]
    factors, step = np.ones(observed.shape), np.ones((observed.shape[1], lanes))
    expected = np.empty(step.shape)
    _rescale(odds, totals, parents[0], step, parents[0], expected, norms)
    likelihood, hurry = _likelihood(observed, factors, marginal, totals, norms), False
    for sweep in range(_MOST_SWEEPS):
        for parent in range(len(parents)):
            for a in range(len(step)):
                for b in range(levels):
                    ratio = (observed[parent, a, b] + _PSEUDO_COUNT) / (
                        expected[a, b] + _PSEUDO_COUNT
                    )
                    step[a, b] = ratio * np.sqrt(ratio) if hurry else ratio
                    factors[parent, a, b] *= step[a, b]
            following = parents[(parent + 1) % len(parents)]
            _rescale(odds, totals, parents[parent], step, following, expected, norms)
        gain = _likelihood(observed, factors, marginal, totals, norms) - likelihood
        likelihood += gain
        hope = likelihood + gain * (_SWEEPS_TO_COME if sweep else 1)
        if abs(gain) < _TOLERANCE or (gain > 0 and hope < needed):
            break
        hurry = sweep > 1 and gain > 0  # a slow fit takes longer steps
    return likelihood, factors


@in_place
def _rescale(
    odds: np.ndarray,
    totals: np.ndarray,
    column: np.ndarray,
    step: np.ndarray,
    following: np.ndarray,
    expected: np.ndarray,
    norms: np.ndarray,
) -> None:
    """Apply one parent's step to the odds, and sum the next parent's margin into `expected`."""
    lanes = odds.shape[1]
    for cell in range(expected.size):
        expected.flat[cell] = 0.0
    for row in range(len(odds)):
        own, norm = column[row] * lanes, 1e-300
        for lane in range(0, lanes, FLOAT_LANES):
            norm += multiply_vector(odds, row * lanes + lane, step, own + lane)
        norms[row] = norm
    for row in range(len(odds)):
        other, share = following[row] * lanes, totals[row] / norms[row]
        for lane in range(0, lanes, FLOAT_LANES):
            add_multiple(expected, other + lane, odds, row * lanes + lane, share)


@in_place
def _likelihood(
    observed: np.ndarray,
    factors: np.ndarray,
    marginal: np.ndarray,
    totals: np.ndarray,
    norms: np.ndarray,
) -> float:
    """The margins are sufficient, so each configuration needs only one logarithm."""
    total = 0.0
    for count in marginal:
        total += count * log(count + _TINY)
    for cell in range(observed.size):
        total += observed.flat[cell] * log(factors.flat[cell] + 1e-300)
    for row in range(len(totals)):
        total -= totals[row] * log(norms[row])
    return total


@subroutine
def _rake(factors: np.ndarray, observed: np.ndarray, marginal: np.ndarray) -> np.ndarray:
    """The table with these odds ratios and the observed margins."""
    table, sums = factors.copy(), np.empty(len(marginal))
    for level in range(len(marginal)):
        sums[level] = 1.0
    for _ in range(_RAKINGS):
        for a in range(len(table)):
            wanted = found = 0.0
            for b in range(len(marginal)):
                table[a, b] *= marginal[b] / (sums[b] + _TINY)
                wanted, found = wanted + observed[a, b], found + table[a, b]
            for b in range(len(marginal)):
                table[a, b] *= wanted / (found + _TINY)
        sums[:] = 0.0
        for a in range(len(table)):
            for b in range(len(marginal)):
                sums[b] += table[a, b]
    return table


@subroutine
def _occam(table: np.ndarray, prior: Prior) -> float:
    """What a table's score falls short of its maximum log likelihood."""
    best = individuals = 0.0
    for row in table:
        total = 0.0
        for count in row:
            total += count
            best += count * log(count + _TINY)
        best, individuals = best - total * log(total + _TINY), individuals + total
    unit, cells = individuals / FIXED_POINT_TOTAL + _TINY, np.empty(table.size, np.int32)
    for cell, count in enumerate(table.flat):
        cells[cell] = count / unit + 0.5
    return best - table_score(cells, unit, 1.0, prior, np.empty(COMPONENTS))
