"""The fitted network, as full tables."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from leafwise.errors import InputError
from leafwise.graph.dag import matrix_of, parents_of
from leafwise.scoring.fitted import fit_mechanism
from leafwise.table.table import Table

MAX_TABLE_CELLS = 2_000_000


def table_cells(table: Table, child: int, parents: Iterable[int]) -> int:
    return math.prod(table.levels[[child, *parents]].tolist())


def trimmed(table: Table, edges: pd.DataFrame, most_cells: int) -> tuple[np.ndarray, str]:
    """The graph without the weakest parents of any larger table, and a sentence on those.

    An additive family can have more parents than a full table could hold. Imposed ones stay.
    """
    dag, dropped = matrix_of(edges, table.names), []
    for edge in edges[~edges.imposed].sort_values("strength", kind="stable").itertuples():
        source, target = table.names.index(edge.source), table.names.index(edge.target)
        if table_cells(table, target, np.flatnonzero(dag[:, target])) > most_cells:
            dag[source, target] = False
            dropped.append(f"{edge.source} -> {edge.target}")
    reason = f"lacks {', '.join(dropped)}, to keep each table within {most_cells:,} cells."
    return dag, f"{reason} Queries use the whole graph." if dropped else ""


def conditional_table(table: Table, child: int, parents: Sequence[int]) -> np.ndarray:
    """[configuration, level], with the last parent changing fastest."""
    shape, cells = table.levels[list(parents)].tolist(), table_cells(table, child, parents)
    if cells > MAX_TABLE_CELLS:
        raise InputError(
            f"The table of {table.names[child]!r} given its {len(parents)} parents would have "
            f"{cells:,} cells; the limit is {MAX_TABLE_CELLS:,}."
        )
    configurations = np.indices(shape, np.uint8).reshape(len(shape), math.prod(shape))
    return fit_mechanism(table, child, parents)(configurations)


def to_pgmpy(table: Table, dag: np.ndarray, variables: Iterable[int]) -> Any:
    """The network over these variables, which must include their ancestors."""
    parents, names = parents_of(dag), table.names
    tables = {child: conditional_table(table, child, parents[child]) for child in variables}
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

    network = DiscreteBayesianNetwork()
    network.add_nodes_from([names[child] for child in tables])
    for child, values in tables.items():
        family = list(parents[child])
        network.add_edges_from([(names[parent], names[child]) for parent in family])
        network.add_cpds(
            TabularCPD(
                names[child],
                values.shape[1],
                values.T,
                [names[parent] for parent in family],
                table.levels[family].tolist(),
                {names[member]: list(table.labels[member]) for member in (child, *family)},
            )
        )
    return network
