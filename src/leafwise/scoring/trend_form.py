"""A logistic regression in which an ordered parent, or the ordered child, enters as a trend.

Least squares chooses the terms. Where it chooses no trend, this is the additive form's family.
"""

import math

import numpy as np

from leafwise.counting.cells import gather
from leafwise.runtime.compiled import kernel
from leafwise.scoring.additive import lead_each
from leafwise.scoring.basis import Basis
from leafwise.scoring.least_squares import cholesky, choose_terms
from leafwise.scoring.logistic import logistic_gain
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


def trend_form(subject: Subject, parents: Family, floor: float) -> float:
    table, variable = subject.layouts.table, subject.child.variable
    kinds = {table.scale(member).kind for member in (variable, *parents)}
    if kinds == {"unordered"} or np.count_nonzero(subject.marginal) < 2:
        return -math.inf
    basis = subject.layouts.basis
    if basis.continuous[variable]:
        return -math.inf
    moments, child, inputs = subject.regressors(parents)
    readings = list(filter(None, moments.readings[child].tolist()))
    choices = [choose_terms(moments, child, own, subject.individuals, inputs) for own in readings]
    leader = max(gain - price for _, _, gain, price in choices)
    start, best = subject.empty, -math.inf
    for place, (columns, terms, gain, price) in enumerate(choices):
        contends = not place or gain - price > leader - _FAR_BEHIND
        contrasts, trend = subject.contrasts
        responding = len(contrasts) if place else trend
        has_trend = (
            responding < len(contrasts) or (terms != moments.terms[inputs].max(axis=1)).any()
        )
        if "number" not in kinds:
            price += _lead(subject, terms, responding)
        work = min(len(subject.mass), _MOST_ROWS_COUNTED) * len(columns) * responding
        affordable = responding <= _ALWAYS_AFFORDABLE or work <= _MOST_WORK
        hope = start + _MOST_RATIO * gain + _MOST_EXCESS - price
        if contends and affordable and hope > floor and (has_trend or "number" in kinds):
            needed = max(floor - start, best) + price
            best = max(best, _fit(subject, parents, moments, columns, responding, needed) - price)
    return start + best


def _lead(subject: Subject, terms: np.ndarray, responding: int) -> float:
    """The additive form's, for what is no trend: one trend must not let the rest off it.

    In a table whose orders have proved useless, the trends owe it too.
    """
    coefficients = np.bitwise_count(terms).astype(int) * responding
    owing = coefficients - subject.trusts_order
    lead = (owing.sum() - owing.max()) * lead_each(subject.individuals)
    doubt = _DOUBT_OF_ORDER * (1 if subject.trusts_order else len(terms))
    return doubt + lead + _NO_TREND * (coefficients - 1).sum()


def _fit(
    subject: Subject,
    parents: Family,
    moments: Moments,
    columns: np.ndarray,
    responding: int,
    needed: float,
) -> float:
    layouts, child = subject.layouts, subject.child
    if any(layouts.table.scale(parent).kind == "number" for parent in parents):
        rows, counts = _row_counts(layouts.sample.codes[child.variable], subject.mass)
    else:
        rows, counts = gather(layouts.sample, child, np.array(parents))
    inputs, factor = _inputs(layouts.basis, moments, columns, rows)
    contrasts = subject.contrasts[0][:, : counts.shape[1]]
    return logistic_gain(
        inputs, factor, counts, np.ascontiguousarray(contrasts), responding, needed
    )


@kernel
def _row_counts(codes: np.ndarray, mass: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Beside a number nearly every row differs, so each is a cell of its own."""
    counts = np.zeros((len(mass), np.int64(codes.max()) + 1))
    for row in range(len(mass)):
        counts[row, codes[row]] = mass[row]
    return np.arange(len(mass)), counts


@kernel
def _inputs(
    basis: Basis, moments: Moments, columns: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """float32 [column, cell], standardised, at each cell's example row; and their factor."""
    inputs = np.empty((len(columns), len(rows)), np.float32)
    for place, column in enumerate(columns):
        source, out = moments.source[column], inputs[place]
        lookup = basis.lookup[basis.first_entry[source] :]
        grades = basis.grades[basis.owner[source]]
        centre, scale = moments.centre[column], moments.scale[column]
        for cell in range(len(rows)):
            out[cell] = (lookup[grades[np.uint64(rows[cell])]] - centre) * scale
    return inputs, cholesky(moments.correlations, columns)
