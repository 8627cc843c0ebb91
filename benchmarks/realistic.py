"""Simulations that look like real tables: dense, with many levels, blanks, numbers or clusters."""

import numpy as np
import pandas as pd
from mixed import mixed_case

from leafwise.simulate.graphs import erdos_renyi
from leafwise.simulate.mechanisms import additive_network

REALISTIC = ["survey", "registry", "cohort", "panel"]
_DENSE = 5  # neighbours of a variable
_VISITS, _KEPT = 4, 0.6  # of one person; the chance that a value stays as it was at the first
_BINS, _MOST_LEVELS = 5, 20


def realistic_case(
    case: str, rows: int, rng: np.random.Generator
) -> tuple[pd.DataFrame, np.ndarray]:
    """A panel's last column is the person, and no variable."""
    if case in ("survey", "cohort"):
        frame, dag = mixed_case("ordinal" if case == "survey" else "smooth", rows, rng, 30, _DENSE)
    else:
        dag = erdos_renyi(20, _DENSE, rng)
        network = additive_network(dag, rng, (2, 14) if case == "registry" else (2, 5))
        frame = pd.DataFrame(network.sample(rows, rng).codes.T.astype(int)).add_prefix("c")
    if case == "panel":
        first = np.arange(rows) // _VISITS * _VISITS
        frame = frame.iloc[np.where(rng.random(rows) < _KEPT, first, np.arange(rows))]
        return frame.assign(person_id=first).reset_index(drop=True), dag
    shares = rng.choice([0, 0.02, 0.15], frame.shape[1], p=[0.4, 0.45, 0.15])
    return frame.mask(rng.random(frame.shape) < shares), dag


def as_levels(frame: pd.DataFrame) -> pd.DataFrame:
    """For a tool that takes only codes: numbers in bins, and blank as a level."""

    def codes(column: pd.Series) -> np.ndarray:
        if column.nunique() > _MOST_LEVELS and column.dtype.kind in "if":
            column = pd.qcut(column, _BINS, labels=False, duplicates="drop")
        return column.factorize(sort=True, use_na_sentinel=False)[0]

    return frame.drop(columns="person_id", errors="ignore").apply(codes)
