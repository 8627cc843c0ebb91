"""Places on a line, as a linear program. It gives both the layers and the places within them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import linprog


class Gap(NamedTuple):
    """`second` is at least this far after `first`."""

    first: int
    second: int
    distance: float


class Pull(NamedTuple):
    """`second` should be this far after `first`. Each unit of error costs `weight`."""

    first: int
    second: int
    distance: float
    weight: float


def cheapest_places(count: int, gaps: Sequence[Gap], pulls: Sequence[Pull]) -> np.ndarray:
    """From 0 upwards. They are whole numbers if all the distances are."""
    # Each pull's error is the difference of two further unknowns, which cannot be negative.
    errors, weights = sparse.eye_array(len(pulls)), [pull.weight for pull in pulls]
    no_errors = sparse.coo_array((len(gaps), 2 * len(pulls)))
    places = linprog(
        np.concatenate([np.zeros(count), weights, weights]),
        A_ub=sparse.hstack([-_differences(gaps, count), no_errors]),
        b_ub=[-gap.distance for gap in gaps],
        A_eq=sparse.hstack([_differences(pulls, count), errors, -errors]),
        b_eq=[pull.distance for pull in pulls],
        method="highs-ds",
    ).x[:count]
    return places - places.min()


def _differences(pairs: Sequence[Gap | Pull], count: int) -> sparse.coo_array:
    """A row for each pair, which takes its first place from its second."""
    rows, columns = np.arange(len(pairs)).repeat(2), np.ravel([pair[:2] for pair in pairs])
    return sparse.coo_array(
        (np.tile([-1.0, 1.0], len(pairs)), (rows, columns)), (len(pairs), count)
    )
