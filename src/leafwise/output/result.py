"""A learned graph, with everything needed to check it, query it and store it."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from leafwise.errors import InputError
from leafwise.graph.dag import matrix_of
from leafwise.model.effects.adjustment import Graph
from leafwise.model.effects.effect import Effect, Evidence, estimate_effect
from leafwise.model.query import predict, query
from leafwise.model.tables import MAX_TABLE_CELLS, to_pgmpy, trimmed
from leafwise.output.figure.selection import select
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
        dag, loss = trimmed(self.filled, self.network, MAX_TABLE_CELLS)
        if loss:
            warnings.warn(f"This network {loss}", stacklevel=2)
        return to_pgmpy(
            self.filled, dag, map(self.filled.names.index, [*self.order, *self.factors])
        )

    def query(
        self,
        target: str,
        given: Mapping[str, Any] | None = None,
        do: Mapping[str, Any] | None = None,
    ) -> pd.DataFrame:
        """P(target | do(...), given), with `low` and `high` over the open arrows' directions."""
        return query(self.model, target, given or {}, do or {})

    def predict(self, rows: pd.DataFrame, target: str) -> pd.DataFrame:
        """Each level's probability for each row, from raw values. Any column may be absent."""
        if not isinstance(rows, pd.DataFrame):
            raise InputError(f"The rows must be a DataFrame, not {type(rows).__name__}.")
        return predict(self.model, rows, target)

    def effect(
        self,
        treatment: str,
        outcome: str,
        treated: Any = None,
        control: Any = None,
        event: Any = None,
        adjust: Sequence[str] | None = None,
    ) -> Effect:
        """How much the outcome's mean, or the risk of its `event`, changes with the treatment."""
        edges, names = self.edges, self.table.names
        causes, confounded = (
            matrix_of(edges[edges.relation == own], names) for own in ("causes", "confounded")
        )
        graph = Graph(
            self.dag, causes, matrix_of(edges[edges.compelled], names), confounded | confounded.T
        )
        allows_hidden = self.record["method"]["settings"].get("hidden", True)
        evidence = Evidence(self.table, graph, self.constraints, allows_hidden, self.record["seed"])
        return estimate_effect(evidence, treatment, outcome, treated, control, event, adjust)

    def figure(
        self,
        path: str | Path,
        around: str | None = None,
        probability: float = 0,
        strength: float = 0,
        labels: Mapping[str, str] | None = None,
    ) -> None:
        """Draw the graph, or the edges `around` one variable, in an SVG or a PDF file.

        Edges under the given `probability` or `strength` are left out. `labels` replace the names
        that they cover, and all the labels of the input file.
        """
        from leafwise.output.figure.file import write_figure

        selection = select(self, around, probability, strength)
        for note in write_figure(self, selection, labels, Path(path)):
            warnings.warn(note.removeprefix("Warning: "), stacklevel=2)

    def save(self, folder: str | Path, report: bool = True) -> list[str]:
        """Write the folder, and return a note on any file that had to be left out or changed.

        Without `report`, the page and the exports are skipped.
        """
        return write_folder(self, Path(folder), report)

    def __repr__(self) -> str:
        return "\n".join(brief(self))

    def _repr_svg_(self) -> str:
        from leafwise.output.figure.graph import graph_picture, with_key
        from leafwise.output.figure.svg import svg

        selection = select(self)
        return str(svg(with_key(graph_picture(self, selection), selection)))


def load(folder: str | Path) -> Result:
    """The result that `Result.save` or `leafwise discover` wrote to a folder."""
    return Result(**read_folder(Path(folder)))
