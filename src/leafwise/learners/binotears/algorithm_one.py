"""Algorithm I: the graph that an order implies, with every interaction."""

from collections.abc import Sequence

import numpy as np

from leafwise.learners.binotears.column import Column


def algorithm_one(columns: Sequence[Column], order: list[int]) -> np.ndarray:
    """Regress each variable on its predecessors' terms; i → j where Σ_{S∋i} (f^{S,j})² > 0.

    In a sample no estimate is exactly zero, so the regression is under the program's penalty.
    """
    dag = np.zeros((len(order), len(order)), bool)
    for place, child in enumerate(order):
        dag[list(columns[child].after(order[:place]).parents), child] = True
    return dag
