"""The score on part of a table: how strongly the observed cells support an edge."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from leafwise.scoring.score import Calibration, Score
from leafwise.scoring.subject import Layouts
from leafwise.table.table import Table, rank_rows

_RESCALINGS = 4  # of the two margins in turn, which is enough for them to agree


def observed_evidence(
    table: Table,
    calibration: Calibration,
    child: int,
    parents: Sequence[int],
    tested: Sequence[int],
    usable: np.ndarray | None = None,
) -> list[float]:
    """Each tested parent's log Bayes factor, given the others.

    It counts the usable rows in which the whole family is observed and the child was not set.
    """
    family = sorted([*parents, child])
    counted = table.natural(child) & table.observed(family)
    rows = np.flatnonzero(counted if usable is None else counted & usable)
    if not len(rows):
        return [0.0] * len(tested)
    part = replace(table, skips=(), intervened=None).take_variables(family)
    part = part.take_rows(rows, table.counts[rows])
    own, inputs = family.index(child), tuple(map(family.index, sorted(parents)))
    places = list(map(family.index, tested))
    if table.weights is None:
        score = Score(Layouts(part, bits=False), calibration)
        return [score.evidence(own, inputs, place) for place in places]
    layouts = (
        Layouts(part, _effective_mass(part, own, inputs, place), bits=False) for place in places
    )
    return [
        Score(scaled, calibration).evidence(own, inputs, place)
        for scaled, place in zip(layouts, places, strict=True)
    ]


def _effective_mass(table: Table, child: int, parents: Sequence[int], tested: int) -> np.ndarray:
    """Scale the margins of the child and of the tested parent, in each stratum of the other
    parents, to their own effective sizes.

    One overall scale would overrate the cells where heavy rows gather. Scaling margins keeps a
    conditional independence exact.
    """
    mass = table.mass
    others = [child, *(parent for parent in parents if parent != tested)]
    groupings = [rank_rows(table.codes[list(own)], len(mass))[0] for own in (others, parents)]
    for groups in groupings * _RESCALINGS:
        squares = np.bincount(groups, mass * mass / table.counts)
        mass = mass * (np.bincount(groups, mass) / (squares + 1e-300))[groups]
    return mass
