"""A learned graph, with everything needed to check it, query it and store it."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from leafwise.graph.dag import matrix_of
from leafwise.output.checks import Independences, check_independences
from leafwise.table.table import Decision, Table

if TYPE_CHECKING:
    import networkx
    from pgmpy.models import DiscreteBayesianNetwork


@dataclass(eq=False, repr=False)
class Result:
    edges: pd.DataFrame
    order: list[str]  # causes first
    table: Table
    notes: list[str]
    record: dict[str, Any]  # versions, settings, seed and the input's hash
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

    def to_networkx(self) -> "networkx.DiGraph":
        import networkx

        graph = networkx.DiGraph()
        graph.add_nodes_from(self.order)
        for edge in self.edges.to_dict("records"):
            graph.add_edge(edge.pop("source"), edge.pop("target"), **edge)
        return graph

    def to_pgmpy(self) -> "DiscreteBayesianNetwork":
        from leafwise.output.model import MAX_TABLE_CELLS, to_pgmpy, trimmed

        dag, loss = trimmed(self.table, self.edges, MAX_TABLE_CELLS)
        if loss:
            warnings.warn(f"This network {loss}", stacklevel=2)
        return to_pgmpy(self.table, dag, range(self.table.variables))

    def query(
        self,
        target: str,
        given: Mapping[str, Any] | None = None,
        do: Mapping[str, Any] | None = None,
    ) -> pd.DataFrame:
        """P(target | do(...), given), with `low` and `high` over the open arrows' directions."""
        from leafwise.output.query import query

        return query(self.table, self.dag, self.pattern, target, given or {}, do or {})

    def save(self, folder: str | Path, report: bool = True) -> list[str]:
        """Write the folder, and return a note on any file that had to be left out.

        Without `report`, the page and the exports are skipped.
        """
        from leafwise.output.folder import save

        return save(self, Path(folder), report)

    def __repr__(self) -> str:
        from leafwise.output.summary import brief

        return "\n".join(brief(self))

    def _repr_svg_(self) -> str:
        from leafwise.output.drawing import graph_svg

        return graph_svg(self)
