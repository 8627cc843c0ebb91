"""A number as a sum of its parents' terms, plus noise of any shape.

The other forms describe a number's bin, and leave its place within the bin to the marginal
density. This form describes the same values, so what it gains over that density is comparable.
"""

import math

import numpy as np

from leafwise.runtime.compiled import kernel
from leafwise.scoring.basis import Basis
from leafwise.scoring.least_squares import cholesky, choose_terms
from leafwise.scoring.moments import Moments
from leafwise.scoring.shape import shape_gain
from leafwise.scoring.subject import Family, Subject


def regression_form(subject: Subject, parents: Family, floor: float) -> float:
    layouts = subject.layouts
    if not layouts.table.values or not layouts.basis.continuous[subject.child.variable]:
        return -math.inf
    moments, child, inputs = subject.regressors(parents)
    best = -math.inf
    for reading in filter(None, moments.readings[child].tolist()):
        columns, _, gain, price = choose_terms(moments, child, reading, subject.individuals, inputs)
        output = moments.first_column[child] + reading.bit_length() - 1
        gain += _residual_shape(layouts.basis, moments, np.append(columns, output), subject.mass)
        best = max(best, gain - price - _own_shape(subject, moments, output))
    return subject.empty + best


def _own_shape(subject: Subject, moments: Moments, output: int) -> float:
    """What the marginal density already gains over a Gaussian, on the rows that count."""
    basis = subject.layouts.basis
    known = subject.individuals * basis.shape[moments.source[output]]
    if not subject.child.masked:
        return known
    return max(known, _residual_shape(basis, moments, np.array([output]), subject.mass))


@kernel
def _residual_shape(basis: Basis, moments: Moments, columns: np.ndarray, mass: np.ndarray) -> float:
    """The shape gain of the last column's residuals.

    The last row of the inverse of a Cholesky factor gives the standardised residual.
    """
    factor, last = cholesky(moments.correlations, columns), len(columns) - 1
    weights, residuals = np.zeros(len(columns)), np.zeros(len(mass))
    weights[last] = 1.0
    for place in range(last, -1, -1):
        weights[place] *= factor[place, place]
        for earlier in range(place):
            weights[earlier] -= weights[place] * factor[place, earlier]
        column = columns[place]
        source, weight = moments.source[column], weights[place] * moments.scale[column]
        lookup = basis.lookup[basis.first_entry[source] :]
        grades, centre = basis.grades[basis.owner[source]], moments.centre[column]
        for row in range(len(mass)):
            residuals[row] += weight * (lookup[grades[row]] - centre)
    return shape_gain(residuals, mass, moments.blur[columns[last]] * weights[last] ** 2)
