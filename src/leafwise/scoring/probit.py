"""Cumulative probit regression, P(child ≤ k) = Φ(cutₖ − Σ effects), by Newton's method."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from leafwise.counting.counts import configurations
from leafwise.runtime.compiled import kernel, subroutine
from leafwise.table.table import Table

_FAR = 30.0  # stands for the ends of the latent scale


class Probit:
    def __init__(self, table: Table) -> None:
        """Levels that never occur get no parameter."""
        ranks = [np.unique(column, return_inverse=True)[1] for column in table.codes]
        self.codes, self.counts = np.array(ranks, np.uint8), table.counts.astype(np.float64)
        totals = [np.bincount(column, self.counts) for column in self.codes]
        self.levels = np.array(list(map(len, totals)), np.int64)
        self.cuts = [ndtri(own.cumsum()[:-1] / table.rows) for own in totals]

    def fit(self, child: int, parents: Sequence[int]) -> tuple[float, int]:
        """The maximum log likelihood, and the number of parameters."""
        family = np.array([child, *parents], np.int64)
        return _fit(self.codes, self.levels, self.counts, family, self.cuts[child])


@kernel
def _fit(
    codes: np.ndarray, levels: np.ndarray, counts: np.ndarray, family: np.ndarray, cuts: np.ndarray
) -> tuple[float, int]:
    places, sizes, count = _cells(codes, levels, counts, family)
    theta, trial = np.zeros(count + 1), np.zeros(count + 1)
    for cut in range(len(cuts)):
        theta[cut] = cuts[cut]
    likelihood, gradient, information = _derivatives(theta, places, sizes)
    for _ in range(50):
        step, gain = _solve(information, gradient, count), 0.0
        for k in range(count):
            gain += gradient[k] * step[k]
        if gain < 1e-2:
            return likelihood + gain / 2, count
        for halvings in range(60):
            for k in range(count):
                trial[k] = theta[k] + step[k] / (1 << halvings)
            reached, gradient, information = _derivatives(trial, places, sizes)
            if reached >= likelihood:
                break
        likelihood, theta, trial = reached, trial, theta
    return likelihood, count


@subroutine
def _cells(
    codes: np.ndarray, levels: np.ndarray, counts: np.ndarray, family: np.ndarray
) -> tuple[np.ndarray, np.ndarray, int]:
    """Each cell's parameters [upper cut, lower cut, *effects], its size, and the parameter count.

    A missing cut and a reference level have the place -1, a spare that stays zero.
    """
    index, size = configurations(codes, levels, family)
    sizes, example = np.zeros(size), np.zeros(size, np.int64)
    for row in range(len(index)):
        sizes[index[row]] += counts[row]
        example[index[row]] = row
    places, count = np.empty((size, len(family) + 1), np.int64), 0
    for member, variable in enumerate(family):
        for cell in range(size):
            level = np.int64(codes[variable, example[cell]])
            places[cell, member + 1] = count + level - 1 if level else -1
            if not member:
                places[cell, 0] = level if level < levels[variable] - 1 else -1
        count += levels[variable] - 1
    return places, sizes, count


@subroutine
def _derivatives(
    theta: np.ndarray, places: np.ndarray, sizes: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """The log likelihood, its gradient, and minus its Hessian."""
    likelihood, gradient = 0.0, np.zeros(len(theta))
    information = np.zeros((len(theta), len(theta)))
    for cell in range(len(sizes)):
        own, size, effect = places[cell], sizes[cell], 0.0
        if not size:
            continue
        for place in own[2:]:
            effect += theta[place]
        high = theta[own[0]] - effect if own[0] >= 0 else _FAR
        low = theta[own[1]] - effect if own[1] >= 0 else -_FAR
        scale = math.sqrt(0.5) * (1 if high + low > 0 else -1)  # the tail that keeps its digits
        p = max((math.erfc(scale * low) - math.erfc(scale * high)) * np.sign(scale) / 2, 1e-300)
        at_high = math.exp(-high * high / 2) / (math.sqrt(2 * math.pi) * p)
        at_low = math.exp(-low * low / 2) / (math.sqrt(2 * math.pi) * p)
        likelihood += size * math.log(p)
        for a in range(len(own)):
            up, down = _moves(a)
            slope = up * at_high - down * at_low
            gradient[own[a]] += size * slope
            for b in range(len(own)):
                other_up, other_down = _moves(b)
                bend = up * other_up * high * at_high - down * other_down * low * at_low
                other_slope = other_up * at_high - other_down * at_low
                information[own[a], own[b]] += size * (slope * other_slope + bend)
    return likelihood, gradient, information


@subroutine
def _moves(member: int) -> tuple[float, float]:
    """How a cell's parameter moves the upper and the lower end of its interval."""
    return (1.0, 0.0) if member == 0 else (0.0, 1.0) if member == 1 else (-1.0, -1.0)


@subroutine
def _solve(matrix: np.ndarray, vector: np.ndarray, count: int) -> np.ndarray:
    """Elimination, in place, with a faint ridge. numba's own solver takes seconds to compile."""
    for pivot in range(count):
        matrix[pivot, pivot] = max(matrix[pivot, pivot], 0.0) + 1e-6
    solution = vector.copy()
    for pivot in range(count):
        for row in range(pivot + 1, count):
            factor = matrix[pivot, row] / matrix[pivot, pivot]
            solution[row] -= factor * solution[pivot]
            for column in range(row, count if factor else 0):
                matrix[row, column] -= factor * matrix[pivot, column]
    for row in range(count - 1, -1, -1):
        for column in range(row + 1, count):
            solution[row] -= matrix[row, column] * solution[column]
        solution[row] /= matrix[row, row]
    return solution
