"""Questions put to the fitted network."""

import warnings
from collections.abc import Mapping
from itertools import combinations, islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from leafwise.errors import InputError
from leafwise.graph.dag import is_acyclic, reaches
from leafwise.graph.equivalence import arrows_of, extend_to_dag, orientations
from leafwise.model.inference import Inference, Mechanisms, mechanisms_of
from leafwise.model.tables import MAX_TABLE_CELLS
from leafwise.model.values import encode, level_of, variable_named
from leafwise.table.table import MISSING, Table, rank_rows

_MOST_ORIENTATIONS = 512
_ROWS_FOR_GAPS, _NOTABLE_GAP = 5000, 0.02  # simulated rows, and their share in cells with no data
_SMALL_FAMILY = 3  # parents
_MOST_SIMULATED_ROWS = 200  # of a prediction


class Model(NamedTuple):
    table: Table  # with its blanks filled, and a column for each hidden factor
    dag: np.ndarray
    pattern: np.ndarray  # the same, with each open edge true both ways
    forbidden: np.ndarray


def query(
    model: Model, target: str, given: Mapping[str, Any], do: Mapping[str, Any]
) -> pd.DataFrame:
    table, asked = model.table, variable_named(model.table, target)
    seen, set_to = (
        {
            (v := variable_named(table, name)): level_of(table, v, value)
            for name, value in own.items()
        }
        for own in (given, do)
    )
    if asked in {*seen, *set_to} or seen.keys() & set_to.keys():
        raise InputError("A variable can be only one of: asked about, given, or set.")
    mechanisms, evidence = mechanisms_of(table), {**seen, **set_to}
    inferences = [
        _after_setting(model, dag, mechanisms, asked, list(set_to), list(evidence))
        for dag in _possible_graphs(model, list(set_to))
    ]
    answers, errors = zip(*(_answer(own, evidence) for own in inferences), strict=True)
    if error := max(errors):
        message = "The network is too large for exact inference, so this answer is simulated"
        warnings.warn(f"{message}: its standard error is at most {error:.3f}.", stacklevel=3)
    for gap in _gaps(table, inferences[0], evidence):
        warnings.warn(gap, stacklevel=3)
    columns = {"probability": answers[0], "low": np.min(answers, 0), "high": np.max(answers, 0)}
    return pd.DataFrame(columns, pd.Index(table.labels[asked], name=target))


def predict(model: Model, rows: pd.DataFrame, target: str) -> pd.DataFrame:
    """[row, level]. Rows with the same cells blank share one plan."""
    table, asked, mechanisms = (
        model.table,
        variable_named(model.table, target),
        mechanisms_of(model.table),
    )
    codes = encode(table, rows.drop(columns=target, errors="ignore"))
    if not len(rows):
        raise InputError("There are no rows to predict.")
    if not set(map(str, rows.columns)) & set(table.names) - {target}:
        raise InputError(f"The rows have none of the columns {', '.join(sorted(table.names)[:8])}.")
    chances = np.empty((len(rows), table.levels[asked]))
    patterns, examples = rank_rows(codes == MISSING, len(rows))
    for pattern, example in enumerate(examples):
        own, known = (
            np.flatnonzero(patterns == pattern),
            np.flatnonzero(codes[:, example] != MISSING),
        )
        inference = Inference(table.levels, model.dag, mechanisms, asked, known.tolist())
        if inference.is_exact:
            for part in np.array_split(
                own, min(1 + len(own) * inference.cells // MAX_TABLE_CELLS, len(own))
            ):
                chances[part] = inference.exact(codes[:, part])
        elif len(own) > _MOST_SIMULATED_ROWS:
            raise InputError(
                "These rows leave too many variables unknown to predict. Give more columns."
            )
        else:
            for row in own:
                chances[row] = inference.simulated({v: codes[v, row] for v in known.tolist()})[0]
    return pd.DataFrame(chances, rows.index, pd.Index(table.labels[asked], name=target))


def _possible_graphs(model: Model, set_to: list[int]) -> list[np.ndarray]:
    """The learned graph, then one for each other choice of parents for the variables set."""
    dag, touching = model.dag, np.zeros_like(model.dag)
    touching[set_to] = touching[:, set_to] = True
    choices = list(islice(orientations(model.pattern, touching), _MOST_ORIENTATIONS + 1))
    if len(choices) > _MOST_ORIENTATIONS:
        raise InputError(
            f"The arrows around the variables set have over {_MOST_ORIENTATIONS} possible "
            "directions. Fix some of them with `knowledge`."
        )
    others = [own for own in choices if (own != dag)[touching].any() and is_acyclic(arrows_of(own))]
    return [dag, *map(extend_to_dag, others)]


def _after_setting(
    model: Model,
    dag: np.ndarray,
    mechanisms: Mechanisms,
    asked: int,
    set_to: list[int],
    known: list[int],
) -> Inference:
    cut = dag.copy()
    for variable in set_to:
        # No path would mean exactly no effect, where the search only found none worth its price.
        if not (reaches(dag, variable, asked) or reaches(dag, asked, variable)):
            cut[variable, asked] = not model.forbidden[variable, asked]
    cut[:, set_to] = False  # with no parents, seeing a value and setting it are the same
    return Inference(model.table.levels, cut, mechanisms, asked, known)


def _answer(inference: Inference, evidence: Mapping[int, int]) -> tuple[np.ndarray, float]:
    if not inference.is_exact:
        return inference.simulated(evidence)
    codes = np.zeros((len(inference.levels), 1), np.uint8)
    codes[list(evidence), 0] = list(evidence.values())
    return inference.exact(codes)[0], 0.0


def _gaps(table: Table, inference: Inference, evidence: Mapping[int, int]) -> list[str]:
    """Sentences on the combinations that the answer needs, and that no row has."""
    families = [v for v in inference.variables if evidence.keys() & set(inference.parents[v])]
    if not families:
        return []
    (codes, weights), sentences = inference.draw(evidence, 0, _ROWS_FOR_GAPS), []
    for child in families:
        parents, rows = inference.parents[child], np.flatnonzero(table.natural(child))
        # A large family is additive, and needs no row for each combination: only for each pair.
        pairs = [own for own in combinations(parents, 2) if evidence.keys() & set(own)]
        for group in map(list, [parents] if len(parents) <= _SMALL_FAMILY else pairs):
            both = np.hstack([codes[group], table.codes[group][:, rows]])
            cell, example = rank_rows(both, both.shape[1])
            needed = np.bincount(cell[: len(weights)], weights / weights.sum(), len(example))
            needed[cell[len(weights) :]] = 0
            if needed.sum() > _NOTABLE_GAP:
                values = zip(group, both[:, example[needed.argmax()]], strict=True)
                named = ", ".join(f"{table.names[v]}={table.labels[v][k]}" for v, k in values)
                sentences.append(
                    f"No row has {named}. For {needed.sum():.0%} of this answer, the distribution "
                    f"of {table.names[child]} is a guess for combinations like that."
                )
                break
    return sentences
