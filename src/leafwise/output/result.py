"""A learned graph, with everything needed to check it, query it and store it."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from leafwise.output.findings import Findings
from leafwise.output.folder import read_folder, write_folder
from leafwise.output.summary import brief

if TYPE_CHECKING:
    import networkx
    from pgmpy.models import DiscreteBayesianNetwork


class Result(Findings):
    def to_networkx(self) -> "networkx.DiGraph":
        import networkx

        graph = networkx.DiGraph()
        graph.add_nodes_from(self.order)
        for edge in self.edges.to_dict("records"):
            graph.add_edge(edge.pop("source"), edge.pop("target"), **edge)
        return graph

    def to_pgmpy(self) -> "DiscreteBayesianNetwork":
        from leafwise.model.tables import MAX_TABLE_CELLS, to_pgmpy, trimmed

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
        from leafwise.model.query import query

        return query(self.table, self.dag, self.pattern, target, given or {}, do or {})

    def save(self, folder: str | Path, report: bool = True) -> list[str]:
        """Write the folder, and return a note on any file that had to be left out.

        Without `report`, the page and the exports are skipped.
        """
        return write_folder(self, Path(folder), report)

    def __repr__(self) -> str:
        return "\n".join(brief(self))

    def _repr_svg_(self) -> str:
        from leafwise.output.page.drawing import graph_svg

        return graph_svg(self)


def load(folder: str | Path) -> Result:
    """The result that `Result.save` or `leafwise discover` wrote to a folder."""
    return Result(**read_folder(Path(folder)))
