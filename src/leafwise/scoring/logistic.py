"""Multinomial logistic regression by L-BFGS, with a slope for only some contrasts of the child.

    log p(level | x) = log marginal(level) + Σⱼ contrast[j, level] (aⱼ + bⱼ·x) − log Z(x)

The contrasts are orthonormal, so the Hessian is near n times the inputs' correlations, and with
that as a start a few steps suffice. The data enter through their sufficient statistics, and a
step only sums log Z and its gradient, over blocks of cells in loops that vectorise.
Within a block the arithmetic has the inputs' precision, and the sums over blocks are double.
"""

from typing import Any, NamedTuple

import numpy as np

from leafwise.counting.special import exp, log, single_exp, single_log
from leafwise.runtime.compiled import in_place, kernel, subroutine

BLOCK = 256  # cells, whose work stays in the fastest cache
_MEMORY = 8  # steps that L-BFGS remembers
_MOST_STEPS = 60
_TOLERANCE, _RELATIVE_TOLERANCE = 0.02, 3e-5  # nats, and of the gain
_STEPS_TO_COME = 8  # a fit is given up if this many more of its last gain would not do
_RIDGE = 1e-3  # keeps a perfect predictor finite, and still lets a total follow from its items


class _Problem(NamedTuple):
    inputs: np.ndarray  # [input, cell]
    totals: np.ndarray  # [cell]
    log_marginal: np.ndarray  # [level]
    contrasts: np.ndarray  # [contrast, level]
    responding: int  # the first contrasts, which have slopes
    statistics: np.ndarray  # [parameter]: the intercepts, then each responding contrast's slopes


class _Work(NamedTuple):
    """For one block, in the inputs' precision."""

    contrasts: np.ndarray
    odds: np.ndarray  # [level, cell]
    line: np.ndarray  # [cell]
    norm: np.ndarray  # [cell]


@kernel
def logistic_gain(
    inputs: np.ndarray,
    factor: np.ndarray,
    counts: np.ndarray,
    contrasts: np.ndarray,
    responding: int,
    needed: float,
) -> float:
    """The log likelihood above the marginal's, or -inf once it cannot reach `needed`.

    inputs     in  [input, cell]: standardised, and padded with zeros to whole blocks
    factor     in  [input, input]: their Cholesky factor, with reciprocals on the diagonal
    counts     in  [cell, level]
    contrasts  in  [contrast, level]: the first `responding` have slopes
    """
    assert inputs.shape[1] % BLOCK == 0
    problem, individuals = _summarise(inputs, counts, contrasts, responding)
    size = len(problem.statistics)
    theta, trial, gradient = np.zeros(size), np.empty(size), problem.statistics.copy()
    moves, turns = np.empty((_MEMORY, size)), np.empty((_MEMORY, size))
    gain = 0.0
    for step in range(_MOST_STEPS):
        direction = _direction(gradient, moves, turns, step, individuals, factor, len(contrasts))
        promised = _dot(direction, gradient) / 2
        if promised < max(_TOLERANCE, _RELATIVE_TOLERANCE * gain):
            return gain + max(promised, 0.0)
        length, reached, following = 1.0, -np.inf, gradient
        while not reached > gain:
            if length < 1e-4:
                return gain
            for k in range(size):
                trial[k] = theta[k] + length * direction[k]
            reached, following = _evaluate(problem, trial)
            length /= 3
        for k in range(size):
            moves[step % _MEMORY, k] = trial[k] - theta[k]
            turns[step % _MEMORY, k] = gradient[k] - following[k]
        if step > 1 and reached + _STEPS_TO_COME * max(reached - gain, promised) < needed:
            return -np.inf
        theta, trial, gain, gradient = trial, theta, reached, following
    return gain


@subroutine
def _summarise(
    inputs: np.ndarray, counts: np.ndarray, contrasts: np.ndarray, responding: int
) -> tuple[_Problem, float]:
    cells, levels = counts.shape
    totals, marginal, individuals = np.zeros(inputs.shape[1], inputs.dtype), np.zeros(levels), 0.0
    for cell in range(cells):
        for level in range(levels):
            totals[cell] += counts[cell, level]
            marginal[level] += counts[cell, level]
            individuals += counts[cell, level]
    statistics, response = np.zeros(len(contrasts) + responding * len(inputs)), np.empty(cells)
    for j in range(responding):
        for cell in range(cells):
            total = 0.0
            for level in range(levels):
                total += counts[cell, level] * contrasts[j, level]
            response[cell] = total
        for k in range(len(inputs)):
            statistics[len(contrasts) + j * len(inputs) + k] = _dot(response, inputs[k])
    for level in range(levels):
        marginal[level] = log(marginal[level] / individuals + 1e-200)
    return _Problem(inputs, totals, marginal, contrasts, responding, statistics), individuals


@subroutine
def _direction(
    gradient: np.ndarray,
    moves: np.ndarray,
    turns: np.ndarray,
    step: int,
    individuals: float,
    factor: np.ndarray,
    first: int,
) -> np.ndarray:
    """The two loops of L-BFGS."""
    direction, shares, curvatures = gradient.copy(), np.empty(_MEMORY), np.empty(_MEMORY)
    oldest, scale = max(step - _MEMORY, 0), 1 / individuals
    for past in range(step - 1, oldest - 1, -1):
        k = past % _MEMORY
        curvatures[k] = max(_dot(moves[k], turns[k]), 1e-300)
        shares[k] = _dot(moves[k], direction) / curvatures[k]
        _add(direction, -shares[k], turns[k])
        if past == step - 1:
            scale = curvatures[k] / max(
                _dot(turns[k], _decorrelated(turns[k], factor, first)), 1e-300
            )
    direction = _decorrelated(direction, factor, first)
    _add(direction, scale - 1, direction)
    for past in range(oldest, step):
        k = past % _MEMORY
        _add(direction, shares[k] - _dot(turns[k], direction) / curvatures[k], moves[k])
    return direction


@subroutine
def _decorrelated(vector: np.ndarray, factor: np.ndarray, first: int) -> np.ndarray:
    """Each contrast's slopes, which start at `first`, times the inverse of the correlations."""
    out, size = vector.copy(), len(factor)
    for start in range(first, len(out), size):
        own = out[start : start + size]
        for row in range(size):
            own[row] = (own[row] - _dot(own[:row], factor[row])) * factor[row, row]
        for row in range(size - 1, -1, -1):
            own[row] *= factor[row, row]
            _add(own[:row], -own[row], factor[row])
    return out


@subroutine
def _evaluate(problem: _Problem, theta: np.ndarray) -> tuple[float, np.ndarray]:
    """The penalised gain, and its gradient."""
    inputs, _, log_marginal, contrasts, responding, statistics = problem
    gain, gradient = _dot(theta, statistics) - _RIDGE / 2 * _dot(theta, theta), statistics.copy()
    _add(gradient, -_RIDGE, theta)
    intercepts, expected = log_marginal.copy(), np.zeros(len(log_marginal))
    for j in range(len(contrasts)):
        _add(intercepts, theta[j], contrasts[j])
    slopes = theta[len(contrasts) :].astype(inputs.dtype).reshape(responding, len(inputs))
    odds, room = (
        np.empty((len(intercepts), BLOCK), inputs.dtype),
        np.empty((2, BLOCK), inputs.dtype),
    )
    work = _Work(contrasts.astype(inputs.dtype), odds, room[0], room[1])
    gain -= _all_blocks(problem, intercepts, slopes, work, expected, gradient[len(contrasts) :])
    for j in range(len(contrasts)):
        gradient[j] -= _dot(expected, contrasts[j])
    return gain, gradient


@in_place
def _all_blocks(
    problem: _Problem,
    intercepts: np.ndarray,  # [level]
    slopes: np.ndarray,  # [contrast, input]
    work: _Work,
    expected: np.ndarray,  # in/out [level]: takes the expected counts
    gradient: np.ndarray,  # in/out [contrast × input]: loses the expected statistics
) -> float:
    """The weighted sum of log Z."""
    (contrasts, odds, line, norm), inputs, total = work, problem.inputs, 0.0
    for start in range(0, len(problem.totals), BLOCK):
        for level in range(len(intercepts)):
            _fill(odds[level], intercepts[level])
        for j in range(len(slopes)):
            _fill(line, 0.0)
            for k in range(len(inputs)):
                _add_block(line, slopes[j, k], inputs[k][start:])
            for level in range(len(intercepts)):
                _add_block(odds[level], contrasts[j, level], line)
        total += _normalise(odds, problem.totals[start:], norm, expected)
        for j in range(len(slopes)):
            _fill(line, 0.0)
            for level in range(len(intercepts)):
                _add_block(line, contrasts[j, level], odds[level])
            for k in range(len(inputs)):
                gradient[j * len(inputs) + k] -= _dot_block(line, inputs[k][start:])
    return total


@in_place
def _normalise(
    odds: np.ndarray, weights: np.ndarray, norm: np.ndarray, expected: np.ndarray
) -> float:
    """Turn log odds [level, cell] into expected counts, and add their sums to `expected`.

    Returns the weighted sum of log Z.
    """
    _fill(norm, -np.inf)
    for level in range(len(odds)):
        own = odds[level]
        for cell in range(BLOCK):
            norm[cell] = max(norm[cell], own[cell])
    total = 0.0
    for cell in range(BLOCK):
        total += np.float64(weights[cell]) * norm[cell]
    for level in range(len(odds)):
        own = odds[level]
        for cell in range(BLOCK):
            own[cell] = _exp(own[cell] - norm[cell])
    _fill(norm, 0.0)
    for level in range(len(odds)):
        _add_block(norm, np.float32(1), odds[level])
    for cell in range(BLOCK):
        total += np.float64(weights[cell]) * _log(norm[cell])
        norm[cell] = weights[cell] / norm[cell]
    for level in range(len(odds)):
        own, count = odds[level], np.float32(0)
        for cell in range(BLOCK):
            own[cell] *= norm[cell]
            count += own[cell]
        expected[level] += count
    return total


@in_place
def _exp(x: Any) -> Any:
    if isinstance(x, np.float32):
        return single_exp(x)
    return exp(x)


@in_place
def _log(x: Any) -> Any:
    if isinstance(x, np.float32):
        return single_log(x)
    return log(x)


@in_place
def _dot_block(one: np.ndarray, other: np.ndarray) -> np.float32:
    total = np.float32(0)
    for cell in range(BLOCK):
        total += one[cell] * other[cell]
    return total


@in_place
def _add_block(target: np.ndarray, factor: np.float32, source: np.ndarray) -> None:
    for cell in range(BLOCK):
        target[cell] += factor * source[cell]


@in_place
def _dot(one: np.ndarray, other: np.ndarray) -> float:
    total = 0.0
    for k in range(len(one)):
        total += one[k] * other[k]
    return total


@in_place
def _add(target: np.ndarray, factor: float, source: np.ndarray) -> None:
    for k in range(len(target)):
        target[k] += factor * source[k]


@in_place
def _fill(target: np.ndarray, value: float) -> None:
    for k in range(len(target)):
        target[k] = value
