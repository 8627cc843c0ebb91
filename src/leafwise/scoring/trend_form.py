"""A logistic regression in which an ordered parent, or the ordered child, enters as a trend.

Least squares chooses the terms. Where it chooses no trend, this is the additive form's family.
"""

import math
from typing import NamedTuple

import numpy as np

from leafwise.counting.instructions import popcount
from leafwise.runtime.compiled import kernel, subroutine
from leafwise.scoring.additive import lead_each
from leafwise.scoring.basis import Basis
from leafwise.scoring.least_squares import cholesky, choose_terms
from leafwise.scoring.logistic import BLOCK, logistic_gain
from leafwise.scoring.moments import Moments
from leafwise.scoring.subject import Family, Subject

# A logistic fit is taken to gain less than this many times what least squares does, plus some nats.
_MOST_RATIO, _MOST_EXCESS = 2.0, 5.0
_FAR_BEHIND = 5.0  # nats by least squares, which spare the child's full reading its fit
# A child with many unordered levels has this form only while rows × coefficients is modest. Beyond
# that a fit takes a tenth of a second, and the additive form on the bins stands in.
_ALWAYS_AFFORDABLE, _MOST_WORK, _MOST_ROWS_COUNTED = 2, 1_000_000, 30_000
# Integer codes and lists of labels are often in no real order, so their trends start behind.
_DOUBT_OF_ORDER = 1.0
_NO_TREND = 0.5  # nats more for each such coefficient, so that the additive form keeps its families
_SINGLE_UP_TO = 200_000  # individuals, for whom single precision errs by under a tenth of a nat


class _Case(NamedTuple):
    """A family, as the kernels need it."""

    child: int  # its number in the moments
    parents: np.ndarray  # theirs
    contrasts: np.ndarray  # [contrast, level], of the child
    trend: int  # how many of them make up its trend
    individuals: float
    has_number: bool
    trusts_order: bool


def trend_form(subject: Subject, parents: Family, floor: float) -> float:
    layouts, variable = subject.layouts, subject.child.variable
    kinds = {layouts.kinds[member] for member in (variable, *parents)}
    if kinds == {"unordered"} or layouts.basis.continuous[variable] or not subject.varies:
        return -math.inf
    moments, child, members = subject.regressors(parents)
    has_number, to_gain, best = "number" in kinds, floor - subject.empty, -math.inf
    case = _Case(
        child, members, *subject.contrasts, subject.individuals, has_number, subject.trusts_order
    )
    precision = np.float32 if subject.individuals <= _SINGLE_UP_TO else np.float64
    for columns, responding, price in _contenders(moments, case, len(subject.mass), to_gain):
        if any(layouts.kinds[parent] == "number" for parent in parents):
            rows, counts = subject.row_counts
        else:
            rows, counts = subject.cells(parents)
        needed = max(to_gain, best) + price
        inputs = np.zeros((len(columns), -(-len(rows) // BLOCK) * BLOCK), precision)
        factor = _fill_inputs(layouts.basis, moments, columns, rows, inputs)
        gain = logistic_gain(inputs, factor, counts, case.contrasts, responding, needed)
        best = max(best, gain - price)
    return subject.empty + best


@kernel
def _contenders(
    moments: Moments, case: _Case, rows: int, to_gain: float
) -> list[tuple[np.ndarray, int, float]]:
    """The readings of the child that are worth a fit: columns, responding contrasts and price."""
    found, leader = [(case.parents, 0, 0.0) for _ in range(0)], -np.inf
    for place, reading in enumerate(moments.readings[case.child]):
        if not reading:
            break
        columns, terms, gain, price = choose_terms(
            moments, case.child, reading, case.individuals, case.parents
        )
        contends, leader = gain - price > leader - _FAR_BEHIND, gain - price
        responding = len(case.contrasts) if place else case.trend
        has_trend = responding < len(case.contrasts)
        for parent, term in zip(case.parents, terms):  # noqa: B905
            has_trend |= term != moments.terms[parent].max()
        if not case.has_number:
            price += _lead(case, terms, responding)
        work = min(rows, _MOST_ROWS_COUNTED) * len(columns) * responding
        affordable = responding <= _ALWAYS_AFFORDABLE or work <= _MOST_WORK
        hope = _MOST_RATIO * gain + _MOST_EXCESS - price
        if contends and affordable and hope > to_gain and (has_trend or case.has_number):
            found.append((columns, responding, price))
    return found


@subroutine
def _lead(case: _Case, terms: np.ndarray, responding: int) -> float:
    """The additive form's, for what is no trend: one trend must not let the rest off it.

    In a table whose orders have proved useless, the trends owe it too.
    """
    total = most = 0
    for term in terms:
        coefficients = popcount(np.uint64(term)) * responding
        total, most = total + coefficients, max(most, coefficients)
    owing = total - most - case.trusts_order * (len(terms) - 1)
    doubt = _DOUBT_OF_ORDER * (1 if case.trusts_order else len(terms))
    return doubt + owing * lead_each(case.individuals) + _NO_TREND * (total - len(terms))


@kernel
def _fill_inputs(
    basis: Basis, moments: Moments, columns: np.ndarray, rows: np.ndarray, inputs: np.ndarray
) -> np.ndarray:
    """inputs[column, cell]: standardised, at each cell's example row. Returns their factor."""
    for place, column in enumerate(columns):
        source, out = moments.source[column], inputs[place]
        lookup = basis.lookup[basis.first_entry[source] :]
        grades = basis.grades[basis.owner[source]]
        centre, scale = moments.centre[column], moments.scale[column]
        for cell in range(len(rows)):
            out[cell] = (lookup[grades[np.uint64(rows[cell])]] - centre) * scale
    return cholesky(moments.correlations, columns)
