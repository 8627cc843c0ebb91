"""The correlations of the basis's columns, which are all that least squares needs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from leafwise.runtime.compiled import kernel
from leafwise.scoring.basis import Basis

_CELLS_AT_ONCE = 1_000_000
_FEWEST_ROWS_AT_ONCE = 2000
# Added to the diagonal, so that rounding gains nothing where columns determine each other. That of
# a number's line is far smaller, or the number would not screen off.
_RIDGE, _LINE_RIDGE = 1e-3, 3e-5


class Moments(NamedTuple):
    """Of some variables, which are numbered from 0 here."""

    correlations: np.ndarray  # [column, column]
    first_column: np.ndarray  # [variable + 1]
    terms: np.ndarray  # as in the basis
    readings: np.ndarray
    blur: np.ndarray  # [column]
    source: np.ndarray  # [column]: its number in the basis
    centre: np.ndarray  # [column]: its mean
    scale: np.ndarray  # [column]: 1 / its standard deviation, or 0 if it is constant


def moments_of(basis: Basis, variables: Sequence[int], mass: np.ndarray) -> Moments:
    chosen = list(variables)
    spans = [np.arange(basis.first_column[v], basis.first_column[v + 1]) for v in chosen]
    source, share = np.concatenate(spans), mass / max(mass.sum(), 1e-300)
    centre, scale = _standardisers(basis, source, share)
    # Single precision halves the time, and summing short runs in double keeps the digits.
    correlations, root = np.zeros((len(source), len(source))), np.sqrt(share)
    stride = max(_CELLS_AT_ONCE // len(source), _FEWEST_ROWS_AT_ONCE)
    for start in range(0, len(mass), stride):
        block = _block(basis, source, centre, scale, root[start : start + stride], start)
        correlations += block @ block.T
    np.fill_diagonal(correlations, 1 + np.where(basis.blur[source] > 0, _LINE_RIDGE, _RIDGE))
    return Moments(
        correlations,
        first_column=np.cumsum([0, *map(len, spans)]),
        terms=basis.terms[chosen],
        readings=basis.readings[chosen],
        blur=basis.blur[source],
        source=source,
        centre=centre,
        scale=scale,
    )


def column_values(basis: Basis, moments: Moments, column: int) -> np.ndarray:
    """[row], standardised."""
    source = moments.source[column]
    values = basis.lookup[basis.first_entry[source] :][basis.grades[basis.owner[source]]]
    return (values - moments.centre[column]) * moments.scale[column]


@kernel
def _standardisers(
    basis: Basis, source: np.ndarray, share: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    centre, scale = np.zeros(len(source)), np.zeros(len(source))
    variable, totals = -1, np.zeros(0)
    for place, column in enumerate(source):
        first = basis.first_entry[column]
        if basis.owner[column] != variable:
            variable, is_last = basis.owner[column], column + 1 == len(basis.owner)
            end = len(basis.lookup) if is_last else basis.first_entry[column + 1]
            totals, grades = np.zeros(end - first), basis.grades[variable]
            for row in range(len(share)):
                totals[grades[row]] += share[row]
        variance = 0.0
        for grade in range(len(totals)):
            centre[place] += totals[grade] * basis.lookup[first + grade]
        for grade in range(len(totals)):
            variance += totals[grade] * (basis.lookup[first + grade] - centre[place]) ** 2
        scale[place] = 1 / np.sqrt(variance) if variance > 1e-14 else 0.0
    return centre, scale


@kernel
def _block(
    basis: Basis,
    source: np.ndarray,
    centre: np.ndarray,
    scale: np.ndarray,
    root: np.ndarray,
    start: int,
) -> np.ndarray:
    """float32 [column, row]: standardised, and times the root of each row's share."""
    block = np.empty((len(source), len(root)), np.float32)
    for place, column in enumerate(source):
        lookup = basis.lookup[basis.first_entry[column] :]
        grades, out = basis.grades[basis.owner[column], start:], block[place]
        mean, factor = centre[place], scale[place]
        for row in range(len(root)):
            out[row] = (lookup[grades[row]] - mean) * factor * root[row]
    return block
