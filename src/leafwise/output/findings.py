"""The plain record of a study, which the folder, the exports and the report are made from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from leafwise.graph.dag import matrix_of
from leafwise.study.checks import Independences, check_independences
from leafwise.table.table import Decision, Table


@dataclass(eq=False, repr=False)
class Findings:
    edges: pd.DataFrame
    order: list[str]  # causes first
    table: Table
    notes: list[str]
    record: dict[str, Any]  # versions, settings, seed and the input's hash
    probabilities: pd.DataFrame  # of every arrow that has at least 0.01
    hidden: pd.DataFrame  # the factors' effects
    network: pd.DataFrame  # the fitted model's arrows
    filled: Table  # what it is fitted on: no blanks, and a drawn column for each factor
    steps: pd.DataFrame | None = None  # Discrete SCORE's scores and margins
    absent: pd.DataFrame | None = None  # pairs that the bootstrap supports and the graph lacks
    randomness: pd.DataFrame | None = None  # the check of Discrete SCORE's assumption

    @property
    def audit(self) -> pd.DataFrame:
        return pd.DataFrame(self.table.audit, columns=list(Decision._fields))

    @cached_property
    def dag(self) -> np.ndarray:
        """The graph as a matrix over `table.names`."""
        return matrix_of(self.edges, self.table.names)

    @property
    def pattern(self) -> np.ndarray:
        """The same, with each edge that is not compelled true both ways."""
        return self.dag | matrix_of(self.edges[~self.edges.compelled], self.table.names).T

    @cached_property
    def independences(self) -> Independences:
        """Those that the graph implies, and which of them the data reject."""
        return check_independences(self.table, self.dag)
