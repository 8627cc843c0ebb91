"""Questions put to the fitted network."""

import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from leafwise.errors import InputError, unknown_name
from leafwise.graph.dag import descendants, is_acyclic, moral_graph, parents_of, topological_order
from leafwise.graph.equivalence import arrows_of, extend_to_dag, orientations
from leafwise.model.tables import MAX_TABLE_CELLS, table_cells, to_pgmpy
from leafwise.reading.column import as_text
from leafwise.scoring.fitted import fit_mechanism
from leafwise.simulate.network import Mechanism, draw
from leafwise.table.table import Table

_MOST_ORIENTATIONS = 512
_SIMULATED_ROWS = 50_000  # in a batch
_MOST_BATCHES = 20
_FEWEST_EFFECTIVE, _ENOUGH_EFFECTIVE = 1000, 15_000
Mechanisms = Callable[[int, tuple[int, ...]], Mechanism]  # from a child and its parents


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
    mechanisms = cache(partial(fit_mechanism, table))
    found = [
        _answer(table, graph, mechanisms, asked, {**seen, **set_to}, list(set_to))
        for graph in _possible_graphs(dag, pattern, list(set_to))
    ]
    answers, errors = zip(*found, strict=True)
    if error := max(errors):
        message = "The network is too large for exact inference, so this answer is simulated"
        warnings.warn(f"{message}: its standard error is at most {error:.3f}.", stacklevel=3)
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
    table: Table,
    dag: np.ndarray,
    mechanisms: Mechanisms,
    asked: int,
    evidence: Mapping[int, int],
    set_to: list[int],
) -> tuple[np.ndarray, float]:
    """The probabilities, and their standard error if they had to be simulated."""
    cut = dag.copy()
    cut[:, set_to] = False  # with no parents, seeing a value and setting it are the same
    needed = (descendants(cut) | np.eye(len(cut), dtype=bool))[:, [asked, *evidence]].any(axis=1)
    cut[:, ~needed] = False
    variables = [variable for variable in topological_order(cut) if needed[variable]]
    if not _affordable(table, cut, variables):
        return _simulate(table, parents_of(cut), mechanisms, variables, asked, evidence)
    network = to_pgmpy(table, cut, variables)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # pgmpy warns about its own imports
        from pgmpy.inference import VariableElimination

    named = {table.names[v]: table.labels[v][level] for v, level in evidence.items()}
    inference = VariableElimination(network)
    return inference.query([table.names[asked]], named, show_progress=False).values, 0.0


def _affordable(table: Table, dag: np.ndarray, variables: Sequence[int]) -> bool:
    """Whether summing out the cheapest variable each time keeps every table within the limit."""
    around = parents_of(moral_graph(dag))
    linked = {variable: set(around[variable]) for variable in variables}
    while linked:
        cells, variable = min((table_cells(table, v, others), v) for v, others in linked.items())
        if cells > MAX_TABLE_CELLS:
            return False
        neighbours = linked.pop(variable)
        for other in neighbours:
            linked[other] = (linked[other] | neighbours) - {other, variable}
    return True


def _simulate(
    table: Table,
    parents: Sequence[tuple[int, ...]],
    mechanisms: Mechanisms,
    variables: Sequence[int],
    asked: int,
    evidence: Mapping[int, int],
) -> tuple[np.ndarray, float]:
    """Likelihood weighting, on random numbers that each variable keeps from graph to graph."""
    totals, squares = np.zeros(table.levels[asked]), 1e-300
    codes = np.zeros((table.variables, _SIMULATED_ROWS), np.uint8)
    for batch in range(_MOST_BATCHES):
        weights = np.ones(_SIMULATED_ROWS)
        for v in variables:
            rng = np.random.default_rng([batch, v])
            chances = mechanisms(v, parents[v])(codes[list(parents[v])])
            codes[v] = evidence[v] if v in evidence else draw(chances, rng)
            weights *= chances[:, evidence[v]] if v in evidence else 1.0
        totals += np.bincount(codes[asked], weights, len(totals))
        squares += float(weights @ weights)
        if (effective := totals.sum() ** 2 / squares) > _ENOUGH_EFFECTIVE:
            break
    if effective < _FEWEST_EFFECTIVE:
        raise InputError(
            "The network is too large for exact inference, and the values given are too rare "
            "together to simulate. Give fewer."
        )
    return totals / totals.sum(), 0.5 / math.sqrt(effective)


def _variable(table: Table, name: str) -> int:
    name = str(name)
    if name not in table.names:
        if name in table.fates:
            raise InputError(f"The column {name!r} is no variable: {table.fates[name]}.")
        raise unknown_name("variable", name, sorted(table.names))
    return table.names.index(name)


def _labelled(table: Table, values: Mapping[str, Any]) -> dict[int, int]:
    """Each variable's level."""
    labelled = {}
    for name, value in values.items():
        variable = _variable(table, name)
        labels = table.labels[variable]
        spellings = [label for label in labels if label.removesuffix(".0") == as_text(value)]
        if str(value) not in labels and not spellings:
            raise unknown_name(f"level of {name!r}:", value, labels)
        labelled[variable] = labels.index(str(value) if str(value) in labels else spellings[0])
    return labelled
