"""The mean outcome under two values of a treatment, with each row's influence on it."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import chdtrc

_PENALTY = 0.3  # on a standardised coefficient; it only keeps a perfect predictor finite
_PRODUCT_Z, _MOST_PRODUCTS, _MOST_SCREENED = 3.5, 10, 60  # for interactions among the covariates
_CURVED = 0.05  # the p-value under which a numeric treatment's effect is no straight line
_THIN = 0.03  # a row's chance of a treatment, over that of a typical row
_MOST_THIN = 0.02  # the share of such rows that may stay, with their weights capped
_LEAST_VARIATION = 0.02  # of a numeric treatment, that the covariates must leave


class Rows(NamedTuple):
    outcome: np.ndarray
    covariates: np.ndarray  # [row, column]
    weights: np.ndarray  # how many individuals each stands for, on average one a count
    is_risk: bool


class Means(NamedTuple):
    values: np.ndarray  # under the treated and the control value
    influence: np.ndarray  # [row, 2]: of one individual, times its weight they sum to the error
    comparable: np.ndarray  # bool [row]: those for whom it holds
    coefficients: int


def of_levels(
    rows: Rows, arm: np.ndarray, comparisons: Sequence[tuple[float, float]]
) -> list[Means]:
    """Augmented inverse-probability weighting: right if either of its two regressions is.

    mean(a) = Σ w [ m(a, x) + 1(arm = a) (y − m(a, x)) / p(a | x) ] / Σ w
    """
    values, arm_number = np.unique(arm, return_inverse=True)
    dummies = np.eye(len(values))[arm_number]
    covariates = _with_products(rows, dummies[:, 1:])
    chances = np.tile(np.average(dummies, axis=0, weights=rows.weights), (len(arm), 1))
    if covariates.shape[1]:
        chances = _logistic(covariates, arm_number, rows.weights).predict_proba(covariates)
    pairs = [np.searchsorted(values, comparison) for comparison in comparisons]
    return [_of_pair(rows, covariates, dummies, pair, chances[:, pair]) for pair in pairs]


def _of_pair(
    rows: Rows, covariates: np.ndarray, dummies: np.ndarray, pair: np.ndarray, chances: np.ndarray
) -> Means:
    shares = np.average(dummies, axis=0, weights=rows.weights)[pair]
    comparable = (chances / shares).min(axis=1) > _THIN
    if np.average(~comparable, weights=rows.weights) <= _MOST_THIN:
        comparable[:] = True
    weights = rows.weights * comparable
    inverse = dummies[:, pair] / chances.clip(_THIN * shares / 3)
    if not (weights @ inverse).all():
        return Means(np.full(2, np.nan), inverse, comparable & False, 0)
    inverse /= np.average(inverse, axis=0, weights=weights)
    expected, size = _expected_outcomes(rows, covariates, dummies, pair)
    terms = expected + inverse * (rows.outcome[:, None] - expected)
    means = np.average(terms, axis=0, weights=weights)
    return Means(means, (terms - means) * comparable[:, None] / weights.sum(), comparable, size)


def of_numbers(rows: Rows, curve: np.ndarray, at: np.ndarray) -> Means:
    """Robinson's partly linear estimate: right if the covariates' effect on either side is.

    `curve` is the treatment's columns [row, column], the first being itself, and `at` the same
    for the two values compared.
    """
    covariates, weights = _with_products(rows, curve[:, :1]), rows.weights
    both = np.column_stack([curve, rows.outcome])
    left = both - _least_squares(covariates, both, weights).predict(_or_constant(covariates))
    centre, size = np.average(both, axis=0, weights=weights), covariates.shape[1] + curve.shape[1]
    if weights @ left[:, 0] ** 2 < _LEAST_VARIATION * weights @ (both[:, 0] - centre[0]) ** 2:
        return Means(np.full(2, np.nan), left, np.zeros(len(left), bool), 0)

    def fit(width: int) -> tuple[np.ndarray, np.ndarray]:
        inputs = left[:, :width]
        inverse = np.linalg.pinv((inputs.T * weights) @ inputs, hermitian=True)
        slopes = inverse @ (inputs.T * weights) @ left[:, -1]
        return slopes, inputs * (left[:, -1] - inputs @ slopes)[:, None] @ inverse

    slopes, influence = fit(curve.shape[1])
    bends, spread = slopes[1:], (influence[:, 1:].T * weights) @ influence[:, 1:]
    if len(bends) and chdtrc(len(bends), bends @ np.linalg.pinv(spread) @ bends) > _CURVED:
        slopes, influence = fit(1)
    moves = (at - centre[:-1])[:, : len(slopes)]
    own = (
        rows.outcome - centre[-1] - (curve - centre[:-1])[:, : len(slopes)] @ slopes
    ) / weights.sum()
    return Means(
        centre[-1] + moves @ slopes,
        influence @ moves.T + own[:, None],
        np.ones(len(left), bool),
        size,
    )


def _expected_outcomes(
    rows: Rows, covariates: np.ndarray, dummies: np.ndarray, pair: np.ndarray
) -> tuple[np.ndarray, int]:
    """[row, 2], and the number of coefficients. A covariate acts by arm only if it clearly does."""
    plain = np.hstack([dummies[:, 1:], covariates])
    residuals = rows.outcome - _least_squares(plain, rows.outcome, rows.weights).predict(plain)
    centred = dummies - dummies.mean(axis=0)
    arms, columns = np.nonzero(
        _product_z(centred, covariates, residuals, rows.weights) > _PRODUCT_Z - 1
    )

    def design(own: np.ndarray) -> np.ndarray:
        return np.hstack([own[:, 1:], covariates, own[:, arms] * covariates[:, columns]])

    fitted, trials = (
        design(dummies),
        [design(np.eye(len(dummies.T))[[k] * len(dummies)]) for k in pair],
    )
    if rows.is_risk and covariates.shape[1] and np.ptp(rows.outcome):
        model = _logistic(fitted, rows.outcome, rows.weights)
        return np.column_stack([model.predict_proba(own)[:, 1] for own in trials]), fitted.shape[1]
    model = _least_squares(fitted, rows.outcome, rows.weights)
    return np.column_stack([model.predict(own) for own in trials]), fitted.shape[1]


def _with_products(rows: Rows, treatment: np.ndarray) -> np.ndarray:
    """The covariates, standardised, and those of their products that the outcome clearly needs."""
    varying = rows.covariates[:, np.ptp(rows.covariates, axis=0) > 0]
    scaled = (varying - varying.mean(axis=0)) / varying.std(axis=0)
    plain = np.hstack([treatment, scaled])
    residuals = rows.outcome - _least_squares(plain, rows.outcome, rows.weights).predict(plain)
    leading = scaled[
        :, np.argsort(-np.abs((rows.outcome * rows.weights) @ scaled))[:_MOST_SCREENED]
    ]
    z = np.triu(_product_z(leading, leading, residuals, rows.weights))
    best = np.argsort(-z, axis=None)[: min((z > _PRODUCT_Z).sum(), _MOST_PRODUCTS)]
    one, other = np.unravel_index(best, z.shape) if len(best) else ([], [])
    return np.hstack([scaled, leading[:, one] * leading[:, other]])


def _product_z(
    one: np.ndarray, other: np.ndarray, residuals: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """[column, column]: the score test for each product."""
    variance = ((one**2).T * (weights * residuals**2)) @ other**2
    return np.abs((one.T * (weights * residuals)) @ other) / np.sqrt(variance + 1e-300)


def _or_constant(inputs: np.ndarray) -> np.ndarray:
    return inputs if inputs.shape[1] else np.zeros((len(inputs), 1))


def _least_squares(inputs: np.ndarray, outputs: np.ndarray, weights: np.ndarray) -> Any:
    from sklearn.linear_model import Ridge

    return Ridge(_PENALTY / 1000, solver="cholesky").fit(_or_constant(inputs), outputs, weights)


def _logistic(inputs: np.ndarray, outputs: np.ndarray, weights: np.ndarray) -> Any:
    from sklearn.linear_model import LogisticRegression

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # where the arms do not overlap, which is reported anyway
        model = LogisticRegression(C=1 / _PENALTY, solver="newton-cholesky", max_iter=30)
        return model.fit(inputs, outputs, weights)
