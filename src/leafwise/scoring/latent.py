"""Correlations of the continuous quantities that ordered answers may have been cut from.

By Mehler's formula, two variables cut from Gaussians with correlation ρ have normal scores with
correlation Σ aₖ bₖ ρᵏ, where a and b are the Hermite coefficients of their steps. That is solved
for ρ, which gives the polychoric correlation.
"""

import math

import numpy as np
from numpy.polynomial.hermite_e import hermevander
from scipy.special import ndtri

from leafwise.scoring.basis import normal_scores
from leafwise.scoring.moments import Moments
from leafwise.scoring.subject import Layouts

_POWERS, _ITERATIONS = 5, 6


def coarse_variables(layouts: Layouts) -> list[int]:
    """The ordered ones whose trend is a single column."""
    table, lines = layouts.table, layouts.basis.terms
    ordered = [v for v in range(table.variables) if table.scale(v).kind == "ordered"]
    return [variable for variable in ordered if lines[variable, 0] == 1 and lines[variable, 1]]


def latent_moments(layouts: Layouts, coarse: list[int]) -> tuple[Moments, float] | None:
    """Also the mean share of such a quantity's variance that its levels keep.

    None if no Gaussian has those correlations, so that the answers were cut from none.
    """
    moments, table = layouts.moments, layouts.table
    hermite = np.zeros((_POWERS, len(moments.correlations)))
    hermite[0] = 1.0
    for variable in coarse:
        column, totals = (
            moments.first_column[variable],
            np.bincount(table.codes[variable], table.mass),
        )
        hermite[:, column] = _hermite(totals[totals > 0])
        # The basis may have turned the line upside down, which changes the sign of even powers.
        first = layouts.basis.lookup[layouts.basis.first_entry[column] + (totals > 0).argmax()]
        hermite[1::2, column] *= -np.sign(first)
    lines = moments.first_column[coarse]
    observed, own = moments.correlations[lines], hermite[:, lines, None] * hermite[:, None, :]
    rho = observed / own[0]
    for _ in range(_ITERATIONS):
        higher = sum(own[k] * rho ** (k + 1) for k in range(1, _POWERS))
        rho = ((observed - higher) / own[0]).clip(-1, 1)
    correlations = moments.correlations.copy()
    terms, readings = moments.terms.copy(), moments.readings.copy()
    correlations[lines], correlations[:, lines] = rho, rho.T
    np.fill_diagonal(correlations, moments.correlations.diagonal())
    terms[coarse, 1:] = readings[coarse, 1:] = 0
    unused = [np.arange(*moments.first_column[v : v + 2])[1:] for v in coarse]
    used = np.delete(np.arange(len(correlations)), np.concatenate(unused))
    try:
        np.linalg.cholesky(correlations[np.ix_(used, used)])
    except np.linalg.LinAlgError:
        return None
    latent = moments._replace(correlations=correlations, terms=terms, readings=readings)
    return latent, float(np.mean(hermite[0, lines] ** 2))


def _hermite(totals: np.ndarray) -> np.ndarray:
    shares, scores = totals / totals.sum(), normal_scores(totals)
    cuts = ndtri(np.cumsum(shares)[:-1])
    steps = np.diff(scores) / math.sqrt(shares @ scores**2)
    density = np.exp(-(cuts**2) / 2) / math.sqrt(2 * math.pi)
    norms = [math.sqrt(math.factorial(k + 1)) for k in range(_POWERS)]
    return (steps * density) @ hermevander(cuts, _POWERS - 1) / norms
