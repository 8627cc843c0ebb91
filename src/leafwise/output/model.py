"""The fitted network, and questions put to it."""

import math
import warnings
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from leafwise.errors import InputError, unknown_name
from leafwise.graph.dag import descendants, is_acyclic, parents_of
from leafwise.graph.equivalence import arrows_of, extend_to_dag, orientations
from leafwise.search.fitted import fit_mechanism
from leafwise.table.column import as_text
from leafwise.table.table import Table

MAX_TABLE_CELLS = 2_000_000
_MOST_ORIENTATIONS = 512


def conditional_table(table: Table, child: int, parents: Sequence[int]) -> np.ndarray:
    """[configuration, level], with the last parent changing fastest."""
    shape = table.levels[list(parents)].tolist()
    cells = math.prod(shape) * int(table.levels[child])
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


def query(
    table: Table,
    dag: np.ndarray,
    pattern: np.ndarray,
    target: str,
    given: Mapping[str, Any],
    do: Mapping[str, Any],
) -> pd.DataFrame:
    asked = _variable(table, target)
    seen, set_to = _labelled(table, given), _labelled(table, do)
    if asked in {*seen, *set_to} or seen.keys() & set_to.keys():
        raise InputError("A variable can be only one of: asked about, given, or set.")
    answers = [
        _answer(table, graph, asked, {**seen, **set_to}, list(set_to))
        for graph in _possible_graphs(dag, pattern, list(set_to))
    ]
    columns = {"probability": answers[0], "low": np.min(answers, 0), "high": np.max(answers, 0)}
    return pd.DataFrame(columns, pd.Index(table.labels[asked], name=target))


def _possible_graphs(dag: np.ndarray, pattern: np.ndarray, set_to: list[int]) -> list[np.ndarray]:
    """The learned graph, then one for each other choice of parents for the variables set."""
    touching = np.zeros_like(dag)
    touching[set_to] = touching[:, set_to] = True
    choices = list(islice(orientations(pattern, touching), _MOST_ORIENTATIONS + 1))
    if len(choices) > _MOST_ORIENTATIONS:
        raise InputError(
            f"The arrows around the variables set have over {_MOST_ORIENTATIONS} possible "
            "directions. Fix some of them with `knowledge`."
        )
    others = [own for own in choices if (own != dag)[touching].any() and is_acyclic(arrows_of(own))]
    return [dag, *map(extend_to_dag, others)]


def _answer(
    table: Table, dag: np.ndarray, asked: int, evidence: Mapping[int, str], set_to: list[int]
) -> np.ndarray:
    cut = dag.copy()
    cut[:, set_to] = False  # with no parents, seeing a value and setting it are the same
    needed = (descendants(cut) | np.eye(len(cut), dtype=bool))[:, [asked, *evidence]].any(axis=1)
    network = to_pgmpy(table, cut, np.flatnonzero(needed).tolist())
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # pgmpy warns about its own imports
        from pgmpy.inference import VariableElimination

    named = {table.names[variable]: label for variable, label in evidence.items()}
    inference = VariableElimination(network)
    return inference.query([table.names[asked]], named, show_progress=False).values


def _variable(table: Table, name: str) -> int:
    name = str(name)
    if name not in table.names:
        raise unknown_name("variable", name, sorted(table.names))
    return table.names.index(name)


def _labelled(table: Table, values: Mapping[str, Any]) -> dict[int, str]:
    labelled = {}
    for name, value in values.items():
        variable = _variable(table, name)
        labels = table.labels[variable]
        spellings = [label for label in labels if label.removesuffix(".0") == as_text(value)]
        if str(value) not in labels and not spellings:
            raise unknown_name(f"level of {name!r}:", value, labels)
        labelled[variable] = str(value) if str(value) in labels else spellings[0]
    return labelled
