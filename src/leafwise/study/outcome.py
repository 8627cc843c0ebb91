"""A whole study, and its findings as tables."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from leafwise.certainty.rules import CIRCLE, HEAD, TAIL
from leafwise.graph.dag import edges_of, reaches
from leafwise.runtime.progress import progress
from leafwise.study.method import Method
from leafwise.study.pipeline import Study
from leafwise.study.weighing import Weighing
from leafwise.table.table import Table

_LEAST_LISTED = 0.01  # an arrow's probability
_FAINT = 0.5  # of the strength of a factor's typical member
_CUT_SHORT = (
    "Warning: the search stopped at its time limit. This is the best graph found by then: it may "
    "lack edges, and what there was no time to weigh is blank."
)


@dataclass
class Outcome:
    edges: pd.DataFrame
    order: list[str]
    steps: pd.DataFrame | None  # Discrete SCORE's
    notes: list[str]
    probabilities: pd.DataFrame
    hidden: pd.DataFrame
    network: pd.DataFrame  # the fitted model's arrows, with those of the factors
    filled: Table  # what it is fitted on: no blanks, and a drawn column for each factor


def run_study(study: Study, method: Method, steps: pd.DataFrame | None = None) -> Outcome:
    """`steps` is the record of a Discrete SCORE chain, if that has already run."""
    fit, order, steps = study.learn(method, steps)
    weighing = Weighing(study, fit, method.settings.hidden)
    stages = (weighing.add_factors, weighing.sample, weighing.mark, weighing.check_knowledge)
    with progress("Weighing the edges", len(stages)) as advance:
        for stage in stages:
            stage()
            advance()
    dag, measured, names = _shown(weighing), weighing.measured, weighing.found.observed.names
    arranged = study.constraints.arrange(order or range(measured), dag)
    # A separable edge is in every sampled DAG only because none has its hidden cause.
    separable = (weighing.dag | weighing.dag.T) & ~weighing.skeleton
    arrows = np.where(separable, 0, weighing.arrows)[:measured, :measured].round(3)
    probabilities = _listed(edges_of(arrows >= _LEAST_LISTED), names, probability=arrows)
    strengths, imposed = weighing.strengths.round(2), weighing.found.known.required
    network = _listed(edges_of(weighing.network), names, strength=strengths, imposed=imposed)
    edges = _edges(weighing, dag, arranged, arrows)
    return Outcome(
        edges=edges,
        order=[names[variable] for variable in arranged],
        steps=steps,
        notes=weighing.notes + [_CUT_SHORT] * weighing.means.deadline.cut_short,
        probabilities=probabilities.sort_values(
            ["probability", "source", "target"], ascending=[False, True, True], ignore_index=True
        ),
        hidden=_hidden(network, weighing.found.factor_of),
        network=network,
        filled=weighing.found.search.score.table,
    )


def _shown(weighing: Weighing) -> np.ndarray:
    """The learner's DAG. The search's loses its separable edges, and follows its marks."""
    if weighing.fit.search is None:
        return weighing.fit.dag
    at, measured = weighing.marks.at, weighing.measured
    dag = (weighing.dag & weighing.skeleton)[:measured, :measured]
    for a, b in edges_of(dag):
        if (
            at[b, a] == HEAD
            and at[a, b] in (CIRCLE, TAIL)
            and not weighing.found.known.forbidden[b, a]
        ):
            dag[a, b] = False
            dag[(a, b) if reaches(dag, a, b) else (b, a)] = True
    return dag


def _edges(
    weighing: Weighing, dag: np.ndarray, order: list[int], arrows: np.ndarray
) -> pd.DataFrame:
    place, fit = np.argsort(order), weighing.fit
    edges = sorted(edges_of(dag), key=lambda edge: (place[edge[0]], place[edge[1]]))
    relations = weighing.relations(edges)
    return _listed(
        edges,
        weighing.found.observed.names,
        relation=pd.array([own.relation for own in relations], dtype="str"),
        probability=(arrows + arrows.T).clip(max=1).round(3),
        compelled=np.array([own.is_compelled for own in relations], bool),
        strength=np.fmax(weighing.strengths, weighing.strengths.T).round(2),
        imposed=weighing.found.known.required,
        directed=dag if fit.search else fit.directed,
        reason=pd.array([own.reason for own in relations], dtype="str"),
    )


def _listed(edges: list[tuple[int, int]], names: tuple[str, ...], **columns: Any) -> pd.DataFrame:
    """Each column is a matrix, or has a value for each edge."""
    ends, text = tuple(np.array(edges, int).reshape(-1, 2).T), pd.array(names, dtype="str")
    values = {name: own[ends] if own.ndim == 2 else own for name, own in columns.items()}
    return pd.DataFrame({"source": text[ends[0]], "target": text[ends[1]], **values})


def _hidden(network: pd.DataFrame, factor_of: dict[str, str]) -> pd.DataFrame:
    own = network[network.source.isin(list(factor_of)) & ~network.target.isin(list(factor_of))]
    own = own.assign(factor=own.source.map(factor_of).astype("str"), variable=own.target)
    hidden = own.groupby(["factor", "variable"], as_index=False)[["strength", "imposed"]].sum()
    # The search adds faint links to a factor too, and those could point either way.
    typical = hidden.strength.where(hidden.imposed > 0).groupby(hidden.factor).transform("median")
    hidden = hidden[(hidden.imposed > 0) | (hidden.strength > _FAINT * typical)].drop(
        columns="imposed"
    )
    return hidden.sort_values(["factor", "strength"], ascending=[True, False], ignore_index=True)
