"""A logistic regression in which an ordered parent, or the ordered child, enters as a trend.

Least squares chooses the terms. Where it chooses no trend, this is the additive form's family.
"""

import math

import numpy as np

from leafwise.counting.cells import gather
from leafwise.runtime.compiled import kernel
from leafwise.scoring.basis import Basis
from leafwise.scoring.least_squares import cholesky, choose_terms
from leafwise.scoring.logistic import logistic_gain
from leafwise.scoring.moments import Moments
from leafwise.scoring.subject import Family, Subject

# A logistic fit is taken to gain less than this many times what least squares does, plus some nats.
_MOST_RATIO, _MOST_EXCESS = 2.0, 5.0
_FAR_BEHIND = 5.0  # nats by least squares, which spare a reading of the child its fit
# Integer codes and lists of labels are often in no real order, so their trends start behind.
_DOUBT_OF_ORDER = 1.0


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
    start, best = subject.empty - _DOUBT_OF_ORDER * ("number" not in kinds), -math.inf
    for place, (columns, terms, gain, price) in enumerate(choices):
        contrasts, trend = subject.contrasts
        responding = len(contrasts) if place else trend
        has_trend = (
            responding < len(contrasts) or (terms != moments.terms[inputs].max(axis=1)).any()
        )
        hope = start + _MOST_RATIO * gain + _MOST_EXCESS - price
        contends = gain - price > leader - _FAR_BEHIND and hope > floor
        if contends and (has_trend or "number" in kinds):
            best = max(best, _fit(subject, parents, moments, columns, responding) - price)
    return start + best


def _fit(
    subject: Subject, parents: Family, moments: Moments, columns: np.ndarray, responding: int
) -> float:
    layouts, child = subject.layouts, subject.child
    if any(layouts.table.scale(parent).kind == "number" for parent in parents):
        rows, counts = _row_counts(layouts.sample.codes[child.variable], subject.mass)
    else:
        rows, counts = gather(layouts.sample, child, np.array(parents))
    inputs = _whitened(layouts.basis, moments, columns, rows)
    contrasts = subject.contrasts[0][:, : counts.shape[1]]
    return logistic_gain(inputs, counts, np.ascontiguousarray(contrasts), responding)


@kernel
def _row_counts(codes: np.ndarray, mass: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Beside a number nearly every row differs, so each is a cell of its own."""
    counts = np.zeros((len(mass), np.int64(codes.max()) + 1))
    for row in range(len(mass)):
        counts[row, codes[row]] = mass[row]
    return np.arange(len(mass)), counts


@kernel
def _whitened(basis: Basis, moments: Moments, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """[column, cell]: uncorrelated, with variance 1, at each cell's example row."""
    factor, inputs = cholesky(moments.correlations, columns), np.empty((len(columns), len(rows)))
    for place, column in enumerate(columns):
        source, out = moments.source[column], inputs[place]
        lookup = basis.lookup[basis.first_entry[source] :]
        grades = basis.grades[basis.owner[source]]
        centre, scale = moments.centre[column], moments.scale[column] * factor[place, place]
        for cell in range(len(rows)):
            out[cell] = (lookup[grades[np.uint64(rows[cell])]] - centre) * scale
        for earlier in range(place):
            weight, other = factor[place, earlier] * factor[place, place], inputs[earlier]
            for cell in range(len(rows)):
                out[cell] -= weight * other[cell]
    return inputs
