"""Arrows whose direction comes from outside the independences."""

import numpy as np

from leafwise.graph.dag import edges_of
from leafwise.graph.knowledge import Constraints


def fixed_arrows(
    dag: np.ndarray, constraints: Constraints, intervened: np.ndarray | None
) -> np.ndarray:
    """Those that the knowledge imposes, and those with one end set while the other was free."""
    fixed = dag & constraints.imposed
    if intervened is not None:
        for source, target in edges_of(dag):
            fixed[source, target] |= (intervened[source] != intervened[target]).any()
    return fixed
