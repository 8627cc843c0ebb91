"""How much better than a Gaussian a flexible density describes some standardised numbers.

This is their negentropy, from a smoothed histogram. Smoothing can only lower it, and makes it
change gently with a regression's coefficients.
"""

import math

import numpy as np
from scipy.special import ndtr

from leafwise.counting.special import log
from leafwise.runtime.compiled import kernel

_SMOOTHING = 0.15  # standard deviations
_REACH = 8.0  # standard deviations; the little that lies beyond is counted at the edge
_STEPS = 2  # cells of the histogram in one width of the smoothing
_TAPS = 4 * _STEPS
_CHANCE = 12.0  # nats, which Gaussian numbers almost never reach
_GAUSSIAN_ENTROPY = math.log(2 * math.pi * math.e) / 2


@kernel
def shape_gain(values: np.ndarray, mass: np.ndarray, blur: float) -> float:
    """Nats in all, beyond chance. `blur` is the variance that rounding took from the `values`.

    values  in  [row]: with mean 0 and variance 1
    mass    in  [row]
    """
    width = max(_SMOOTHING, math.sqrt(blur)) / _STEPS
    middle = int(_REACH / width) + _TAPS + 2
    cells, total = np.zeros(2 * middle), 0.0
    for row in range(len(values)):
        place = min(max(values[row], -_REACH), _REACH) / width + middle
        cell = np.uint64(place)
        beyond = mass[row] * (place - cell)
        cells[cell] += mass[row] - beyond
        cells[cell + np.uint64(1)] += beyond
        total += mass[row]
    smooth = np.zeros(len(cells))
    for tap in range(-_TAPS, _TAPS + 1):
        weight = math.exp(-0.5 * (tap / _STEPS) ** 2) / (_STEPS * math.sqrt(2 * math.pi))
        for source in range(_TAPS, len(cells) - _TAPS):
            smooth[source + tap] += weight * cells[source]
    entropy = norm = 0.0
    for count in smooth:
        entropy, norm = entropy - count * log(count + 1e-30), norm + count
    entropy = entropy / norm + log(norm * width)
    variance = 1 + width**2 * (_STEPS**2 + 1 / 6)  # sharing between two cells adds the sixth
    return max(total * (_GAUSSIAN_ENTROPY + log(variance) / 2 - entropy) - _CHANCE, 0.0)


def marginal_shape(values: np.ndarray, totals: np.ndarray, blur: float) -> float:
    """Nats a row, for sorted values. It must not be too low: a regression would claim the rest.

    Smoothing hides a sharp peak, so bins that follow the data give a second figure.
    """
    rows = totals.sum()
    smooth = shape_gain(values, totals, blur)
    if len(values) < 3:
        return smooth / rows
    middles = (values[1:] + values[:-1]) / 2
    edges = np.concatenate([[2 * values[0] - middles[0]], middles, [2 * values[-1] - middles[-1]]])
    bins = int(min(max(math.sqrt(rows), 4), 200))
    below = np.concatenate([[0], ndtr(np.linspace(-3, 3, bins - 1)), [1]])
    widths = np.diff(np.interp(below, np.append(0, np.cumsum(totals)) / rows, edges))
    entropy = -np.diff(below) @ np.log(np.diff(below) / (widths + 1e-300))
    sharp = rows * (_GAUSSIAN_ENTROPY + math.log1p(blur) / 2 - entropy) - bins - _CHANCE
    return max(smooth, sharp) / rows
