"""Least squares between the columns of a child and of its parents, from their correlations alone.

The gain in log likelihood is n/2 · log(det Σ(parents) / det Σ(parents | child)). So two Cholesky
factors grow side by side, one of which starts with the child's columns, and each new column adds
the log ratio of its two pivots. A term that extends the last one tried costs only its new columns.
"""

import math
from typing import NamedTuple

import numpy as np

from leafwise.counting.instructions import popcount
from leafwise.counting.special import log
from leafwise.runtime.compiled import in_place, kernel, subroutine
from leafwise.scoring.moments import Moments

_LEAST_LEFT = 1e-6  # of a variance, whatever rounding does
_EFFECT_VARIANCE = 0.25  # the prior's, for a standardised coefficient
_GUIDE_WIDTH = 14  # a guide reads no more of one variable's columns
_GUIDE_COLUMNS = (1 << _GUIDE_WIDTH) - 1
_ORDERED_GUIDE_COLUMNS = (1 << 5) - 1  # finer curves cost with their cube, and seldom move an edge


class _Work(NamedTuple):
    factors: np.ndarray  # [without or with the child, row, row], with reciprocals on the diagonal
    members: np.ndarray  # [without or with the child, row]: the columns
    running: np.ndarray  # [row + 1]: the gain for each row of data from the first so many columns
    outputs: int  # the child's columns
    individuals: float


@kernel
def term_price(coefficients: int, gain: float, individuals: float) -> float:
    """Occam's factor under a normal prior: of a fixed width, or else of the width that fits best.

    Choosing the width costs one coefficient and a nat more, and pays for many weak coefficients.
    """
    each = log(1 + individuals * _EFFECT_VARIANCE) / 2
    fitted = coefficients / 2 * (1 + log(max(2 * gain / coefficients, 1.0))) + each + 1
    return min(coefficients * each, fitted)


@in_place
def append_column(
    correlations: np.ndarray, factor: np.ndarray, members: np.ndarray, size: int, extra: float
) -> float:
    """Give the factor its row for members[size]. Returns the variance that the others leave it."""
    own, row, left = correlations[members[size]], factor[size], extra
    left += own[members[size]]
    for column in range(size):
        value, other = own[members[column]], factor[column]
        for earlier in range(column):
            value -= row[earlier] * other[earlier]
        row[column] = value * other[column]
        left -= row[column] ** 2
    left = max(left, _LEAST_LEFT)
    row[size] = 1 / math.sqrt(left)
    return left


@subroutine
def _start(
    moments: Moments, child: int, reading: int, parents: np.ndarray, spare: int, individuals: float
) -> _Work:
    outputs = popcount(np.uint64(reading))
    room = outputs + spare
    for parent in parents:
        room += moments.first_column[parent + 1] - moments.first_column[parent]
    factors, members = np.empty((2, room, room)), np.empty((2, room), np.int64)
    for place in range(outputs):
        column = moments.first_column[child] + popcount(np.uint64((reading & -reading) - 1))
        members[1, place], reading = column, reading & (reading - 1)
        append_column(moments.correlations, factors[1], members[1], place, moments.blur[column])
    return _Work(factors, members, np.zeros(room + 1), outputs, individuals)


@in_place
def _hold(moments: Moments, work: _Work, parent: int, term: int, start: int, held: int) -> int:
    """Make the rows from `start` this term's, keeping those that already are. Returns their end."""
    factors, members, running, outputs, _ = work
    size = start
    while term:
        column = moments.first_column[parent] + popcount(np.uint64((term & -term) - 1))
        term &= term - 1
        if size >= held or members[0, size] != column:
            held = 0
            members[0, size] = members[1, outputs + size] = column
            alone = append_column(moments.correlations, factors[0], members[0], size, 0.0)
            given = append_column(moments.correlations, factors[1], members[1], outputs + size, 0.0)
            running[size + 1] = running[size] + log(alone / given) / 2
        size += 1
    return size


@in_place
def _add_best_term(
    moments: Moments, work: _Work, parent: int, start: int, columns: int
) -> tuple[int, int, float]:
    """The factor's new size, and the parent's term with its price."""
    best, best_net, best_price, end = moments.terms[parent, 0] & columns, -np.inf, 0.0, start
    for term in moments.terms[parent]:
        if term:
            end = _hold(moments, work, parent, term & columns, start, end)
            gain = work.individuals * (work.running[end] - work.running[start])
            price = term_price((end - start) * work.outputs, gain, work.individuals)
            if gain - price > best_net:
                best, best_net, best_price = term & columns, gain - price, price
    return _hold(moments, work, parent, best, start, end), best, best_price


@kernel
def guide_scores(
    moments: Moments, child: int, individuals: float, base: np.ndarray, extras: np.ndarray
) -> np.ndarray:
    """[extra]: the gain of base + extra over no parents, less its price, in the best reading.

    Each parent takes the term that is best beside those before it.
    """
    scores = np.full(len(extras), -np.inf)
    for reading in moments.readings[child]:
        if not reading:
            continue
        outputs = reading & _guide_columns(moments, child) or reading
        work = _start(moments, child, outputs, base, np.int64(_GUIDE_WIDTH), individuals)
        size, base_price = np.int64(0), 0.0
        for parent in base:
            size, _, price = _add_best_term(
                moments, work, parent, size, _guide_columns(moments, parent)
            )
            base_price += price
        for place, extra in enumerate(extras):
            end, _, price = _add_best_term(
                moments, work, extra, size, _guide_columns(moments, extra)
            )
            net = individuals * work.running[end] - base_price - price
            scores[place] = max(scores[place], net)
    return scores


@in_place
def _guide_columns(moments: Moments, variable: int) -> int:
    return _ORDERED_GUIDE_COLUMNS if moments.terms[variable, 1] else _GUIDE_COLUMNS


@kernel
def added_evidence(
    moments: Moments, child: int, individuals: np.ndarray, base: np.ndarray, extras: np.ndarray
) -> np.ndarray:
    """[extra]: a generous log Bayes factor for adding it to the base, with that many individuals.

    It takes the best term and reading, and the prior's best width, all for free.
    """
    evidence, columns = np.zeros(len(extras)), np.int64(_GUIDE_COLUMNS)
    for reading in moments.readings[child]:
        if not reading:
            continue
        work = _start(
            moments, child, reading & columns, base, np.int64(_GUIDE_WIDTH), individuals.max()
        )
        size = np.int64(0)
        for parent in base:
            size = _add_best_term(moments, work, parent, size, columns)[0]
        for place, extra in enumerate(extras):
            end = size
            for term in moments.terms[extra]:
                if term:
                    end = _hold(moments, work, extra, term & columns, size, end)
                    half = (end - size) * work.outputs / 2
                    gain = individuals[place] * (work.running[end] - work.running[size])
                    share = max(gain / half, 1.0)
                    evidence[place] = max(evidence[place], half * (share - 1 - log(share)))
    return evidence


@kernel
def partial_statistics(
    moments: Moments, one: int, other: int, individuals: float, given: np.ndarray
) -> np.ndarray:
    """[test, (chi-square, degrees of freedom)] for two variables, given others in full.

    The first test is between their simplest terms, and the second between their fullest.
    """
    found, spare = np.zeros((2, 2)), moments.first_column[other + 1] - moments.first_column[other]
    for test in range(2):
        reading = moments.readings[one].max() if test else moments.readings[one, 0]
        work, size = _start(moments, one, reading, given, spare, individuals), np.int64(0)
        for variable in given:
            size = _hold(moments, work, variable, moments.terms[variable].max(), size, np.int64(0))
        term = moments.terms[other].max() if test else moments.terms[other, 0]
        end = _hold(moments, work, other, term, size, np.int64(0))
        found[test, 0] = 2 * max(individuals - end, 0) * (work.running[end] - work.running[size])
        found[test, 1] = (end - size) * work.outputs
    return found


@kernel
def choose_terms(
    moments: Moments, child: int, reading: int, individuals: float, parents: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float, float]:
    """Each parent's best term beside all the others' terms.

    Returns the columns, the terms, their gain and their price.
    """
    work, every = _start(moments, child, reading, parents, np.int64(0), individuals), np.int64(-1)
    terms, prices = np.empty(len(parents), np.int64), np.empty(len(parents))
    size = np.int64(0)
    for place, parent in enumerate(parents):
        size, terms[place], prices[place] = _add_best_term(moments, work, parent, size, every)
    # Backwards, so that the rows of the parents before each one still stand.
    for last in range(len(parents) - 2, -1, -1):
        held, size = size, np.int64(0)
        for place, parent in enumerate(parents):
            if place != last:
                size = _hold(moments, work, parent, terms[place], size, held * (place < last))
        size, terms[last], prices[last] = _add_best_term(moments, work, parents[last], size, every)
    total = 0.0
    for price in prices:
        total += price
    return work.members[0, :size].copy(), terms, individuals * work.running[size], total


@subroutine
def cholesky(correlations: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The lower factor of these columns, with reciprocals on the diagonal."""
    factor = np.empty((len(columns), len(columns)))
    for size in range(len(columns)):
        append_column(correlations, factor, columns, size, 0.0)
    return factor
