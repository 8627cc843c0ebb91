"""The paper's additive model: multinomial logistic regression on factors, with Wald tests."""

from itertools import combinations, combinations_with_replacement

import numpy as np
from pydantic import Field

from leafwise.learners.interface import Fit, Learner, LearnerSettings, Problem
from leafwise.learners.orient import orient
from leafwise.runtime.threads import thread_map
from leafwise.table.table import Table

_RIDGE = 0.1  # keeps a perfect predictor's coefficients finite, and so its Wald test sound
_ROWS_AT_ONCE = 1024


class GamSettings(LearnerSettings):
    cutoff: float = Field(1e-4, gt=0, lt=1)


def learn(problem: Problem, settings: GamSettings) -> Fit:
    import scipy.linalg  # noqa: F401 (its BLAS must be loaded for the limit to reach it)
    from threadpoolctl import threadpool_limits

    table = problem.table
    # With no order, every variable is adjusted for: knowledge must not change what is tested.
    candidates = ~np.eye(table.variables, dtype=bool) if problem.order is None else problem.allowed

    def significant(child: int) -> np.ndarray:
        found, factors = np.zeros(table.variables, bool), np.flatnonzero(candidates[:, child])
        found[factors] = factor_p_values(table, child, factors.tolist()) < settings.cutoff
        return found

    with threadpool_limits(1, "blas"):
        kept = np.array(thread_map(significant, range(table.variables), problem.threads))
    return orient(problem, kept | kept.T)


def factor_p_values(table: Table, child: int, factors: list[int]) -> np.ndarray:
    from scipy.special import chdtrc

    outcome = _dummies(table, child).astype(np.float64)
    if not factors or not len(outcome):
        return np.ones(len(factors))
    dummies = [_dummies(table, factor) for factor in factors]
    design = np.vstack([np.ones(len(table.counts), np.float32), *dummies]).T
    coefficients = _fit(design, outcome, table.counts)
    root = _whitener(_information(design, coefficients, table.counts)).T  # of the covariance
    numbers = np.arange(coefficients.size).reshape(coefficients.shape)
    p_values, start = [], 1
    for width in map(len, dummies):
        own, start = numbers[:, start : start + width].ravel(), start + width
        estimate = coefficients.ravel()[own]
        wald = estimate @ np.linalg.solve(root[own] @ root[own].T, estimate)
        p_values.append(chdtrc(len(own), wald) if len(own) else 1.0)
    return np.array(p_values)


def _dummies(table: Table, variable: int) -> np.ndarray:
    """[level, row], with the commonest level as the reference."""
    totals = np.bincount(table.codes[variable], table.counts)
    totals[totals.argmax()] = 0
    return (table.codes[variable] == np.flatnonzero(totals)[:, None]).astype(np.float32)


def _whitener(matrix: np.ndarray) -> np.ndarray:
    """The inverse of the lower Cholesky factor."""
    from scipy.linalg.lapack import dtrtri

    return dtrtri(np.linalg.cholesky(matrix).T, overwrite_c=True)[0].T


def _probabilities(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of every level but the reference, and the log normaliser."""
    top = logits.max(axis=0, initial=0.0)
    odds = np.exp(logits - top)
    total = odds.sum(axis=0) + np.exp(-top)
    return odds / total, np.log(total) + top


def _fit(design: np.ndarray, outcome: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Coefficients [level, column], by L-BFGS in coordinates that whiten the design."""
    from scipy.optimize import minimize

    gram = (design.T * counts.astype(np.float32)) @ design + np.eye(design.shape[1])
    columns = _whitener(gram)
    share = outcome @ counts / counts.sum()
    levels = _whitener(np.diag(share) - np.outer(share, share)).T
    origin = np.zeros((len(outcome), design.shape[1]))
    origin[:, 0] = np.log(share / (1 - share.sum()))

    def coefficients_at(whitened: np.ndarray) -> np.ndarray:
        return origin + levels @ whitened.reshape(origin.shape) @ columns

    def objective(whitened: np.ndarray) -> tuple[float, np.ndarray]:
        coefficients = coefficients_at(whitened)
        logits = (coefficients.astype(np.float32) @ design.T).astype(np.float64)
        p, normaliser = _probabilities(logits)
        slopes = coefficients - origin
        misfit = (normaliser - (logits * outcome).sum(axis=0)) @ counts
        loss = misfit + _RIDGE / 2 * (slopes**2).sum()
        gradient = ((p - outcome) * counts).astype(np.float32) @ design + _RIDGE * slopes
        return float(loss), (levels.T @ gradient @ columns.T).ravel()

    options = {"maxiter": 300, "gtol": 3e-3, "ftol": 1e-10}
    found = minimize(objective, np.zeros(origin.size), jac=True, method="L-BFGS-B", options=options)
    return coefficients_at(found.x)


def _information(design: np.ndarray, coefficients: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Σ over rows of (diag p − ppᵀ) ⊗ xxᵀ, plus the ridge."""
    levels, width = coefficients.shape
    blocks = np.zeros((levels, levels, width, width))
    for start in range(0, len(design), _ROWS_AT_ONCE):
        rows = design[start : start + _ROWS_AT_ONCE].astype(np.float64)
        p = _probabilities(coefficients @ rows.T)[0]
        weight = counts[start : start + _ROWS_AT_ONCE]
        for a, b in combinations_with_replacement(range(levels), 2):
            scaled = rows * np.sqrt(weight * p[a] * abs((a == b) - p[b]))[:, None]
            blocks[a, b] += scaled.T @ scaled
    for a, b in combinations(range(levels), 2):
        blocks[a, b] = blocks[b, a] = -blocks[a, b]
    information = blocks.transpose(0, 2, 1, 3).reshape(coefficients.size, -1)
    information[np.diag_indices(coefficients.size)] += _RIDGE
    return information


LEARNER = Learner(GamSettings, learn, max_variables=300, max_coefficients=5000)
