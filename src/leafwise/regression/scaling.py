"""The maximum likelihood of a multinomial regression on given terms, and its gradient.

A term has a free weight for each level of the child in each configuration of its inputs, so the
terms are fitted in turn by scaling each cell's probabilities. One term alone takes one step.
A set of terms is an array [term, place] of variables, padded with -1.
"""

import math

import numpy as np

from leafwise.runtime.compiled import kernel, subroutine

_SETTLED_NATS = 0.02  # a sweep that gains less ends the fit
_MOST_SWEEPS = 40
_LONGEST_STEP = 1.0  # in log odds; beyond it Newton's step may overshoot


@kernel
def fit_terms(
    codes: np.ndarray,  # [variable, row]
    levels: np.ndarray,
    terms: np.ndarray,
    observed: np.ndarray,  # [row, level]: counts of the child
) -> tuple[float, np.ndarray]:
    """Minus the log likelihood at its maximum, and the probabilities [row, level] there."""
    totals, fitted = observed.sum(axis=1), np.full(observed.shape, 1 / observed.shape[1])
    cells = [_cells(codes, levels, term) for term in terms]
    wanted = [_sums(cell, size, observed) for cell, size in cells]
    loss = math.inf
    for sweep in range(_MOST_SWEEPS if len(terms) > 1 else 1):
        for place in range(len(terms)):
            _scale(cells[place][0], wanted[place], totals, sweep > 0, fitted)
        before, loss = loss, 0.0
        for row in range(len(observed)):
            for level in range(observed.shape[1]):
                if observed[row, level]:
                    loss -= observed[row, level] * math.log(fitted[row, level])
        if before - loss < _SETTLED_NATS:
            break
    return loss, fitted


@kernel
def term_gains(
    codes: np.ndarray,
    levels: np.ndarray,
    terms: np.ndarray,
    observed: np.ndarray,
    expected: np.ndarray,  # [row, level]
) -> np.ndarray:
    """The nats that one step along each term's gradient promises: gradient² / 2·curvature."""
    gains = np.zeros(len(terms))
    for place in range(len(terms)):
        cell, size = _cells(codes, levels, terms[place])
        seen, due = _sums(cell, size, observed).ravel(), _sums(cell, size, expected).ravel()
        for k in range(len(seen)):
            gains[place] += (seen[k] - due[k]) ** 2 / (2 * due[k] + 1)
    return gains


@subroutine
def _scale(
    cell: np.ndarray, wanted: np.ndarray, totals: np.ndarray, hasten: bool, fitted: np.ndarray
) -> None:
    """Move `fitted` towards one term's observed counts, in place.

    Proportional scaling is always safe, but slow where other terms nearly decide the child.
    With `hasten`, its step is lengthened to Newton's.
    """
    due, squares = np.zeros(wanted.shape), np.zeros(len(wanted))
    for row in range(len(cell)):
        square = 0.0
        for level in range(wanted.shape[1]):
            due[cell[row], level] += totals[row] * fitted[row, level]
            square += fitted[row, level] ** 2
        squares[cell[row]] += totals[row] * square
    factors = wanted / (due + 1e-300)
    for k in range(len(wanted) if hasten else 0):
        size, longest, pooled = due[k].sum(), 1e-9, 0.0
        for level in range(wanted.shape[1] if size else 0):
            pooled += due[k, level] ** 2 / size
            longest = max(longest, abs(math.log(factors[k, level] + 1e-300)))
        stretch = min((size - pooled) / (size - squares[k] + 1e-9), _LONGEST_STEP / 2 / longest)
        for level in range(wanted.shape[1] if stretch > 1 else 0):
            factors[k, level] **= stretch
    for row in range(len(cell)):
        total = 0.0
        for level in range(wanted.shape[1]):
            fitted[row, level] *= factors[cell[row], level]
            total += fitted[row, level]
        for level in range(wanted.shape[1]):
            fitted[row, level] /= total


@subroutine
def _cells(codes: np.ndarray, levels: np.ndarray, term: np.ndarray) -> tuple[np.ndarray, int]:
    cell, size = np.zeros(codes.shape[1], np.uint32), 1
    for variable in term:
        if variable >= 0:
            radix, column = np.uint32(levels[variable]), codes[variable]
            size *= levels[variable]
            for row in range(len(cell)):
                cell[row] = cell[row] * radix + column[row]
    return cell, size


@subroutine
def _sums(cell: np.ndarray, size: int, values: np.ndarray) -> np.ndarray:
    sums = np.zeros((size, values.shape[1]))
    for row in range(len(cell)):
        for level in range(values.shape[1]):
            sums[cell[row], level] += values[row, level]
    return sums
