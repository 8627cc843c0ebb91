"""Fills blank cells by stochastic structural EM."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from leafwise.graph.dag import edges_of, moral_graph, parents_of
from leafwise.graph.knowledge import Constraints
from leafwise.runtime.deadline import Deadline
from leafwise.scoring.fitted import fit_network
from leafwise.scoring.score import Score
from leafwise.search.engine import EFFORTS, Search
from leafwise.search.rounds import Means
from leafwise.simulate.network import draw
from leafwise.study.confirm import confirm
from leafwise.study.fill_numbers import fill_number
from leafwise.study.forest import pairwise_forest
from leafwise.table.table import MISSING, Table

_SEARCHES_IF_ALL_BLANK = 12
_BLANK_COLUMN = (0.09, 0.4)  # a column with more than each of these shares blank adds a search
_SWEEPS_WITH_NUMBERS = 2  # the last of a graph's; the others fill only bins


class Imputation(NamedTuple):
    observed: Table  # the table, with each individual that has a blank on a row of its own
    completed: Table  # the same rows, filled in
    dag: np.ndarray  # the graph that filled them


def impute(
    table: Table, constraints: Constraints, seed: int, threads: int, deadline: Deadline
) -> Imputation:
    if not table.has_missing:
        return Imputation(table, table, constraints.required)
    rng = np.random.default_rng([seed, 1])
    observed = table.expanded(~table.observed(range(table.variables)))
    completed = _copy(observed)
    _redraw(completed, observed, observed, np.zeros_like(constraints.required), rng, False)
    _settle(completed, observed, observed, pairwise_forest(observed), rng)
    dag = constraints.required
    for step in range(_searches(observed)):
        if deadline.passed():
            break
        # Bins are enough for this graph, and far quicker.
        score = Score(replace(completed, codes=completed.codes.copy(), scales={}, values={}))
        search = Search(score, constraints, Means(rng, threads, deadline), start=dag)
        if not step:
            search.sketch()
        search.improve(EFFORTS["fast"].pace._replace(rounds=1 if step else 2))
        dag = confirm(observed, score, search.dag, constraints.required, threads, deadline)
        _settle(completed, completed, observed, dag, rng)
    return Imputation(observed, replace(completed), dag)


def _searches(observed: Table) -> int:
    """How often the graph is learned anew. For a few scattered blanks, the tree will do."""
    shares = (observed.codes == MISSING) @ observed.counts / observed.rows
    steps = int(_SEARCHES_IF_ALL_BLANK * shares.mean())
    return steps + int(np.searchsorted(_BLANK_COLUMN, shares.max()))


def _settle(
    completed: Table, start: Table, observed: Table, dag: np.ndarray, rng: np.random.Generator
) -> None:
    """EM on the tables of one graph, from those that `start` gives.

    It converges slowly where an edge's ends are seldom observed together, so it then runs longer.
    """
    together = min((observed.observed(edge).mean() for edge in edges_of(dag)), default=1.0)
    sweeps = min(max(round(1.5 / (together + 1e-3)), 2), 20)
    for sweep in range(sweeps):
        with_numbers = sweeps - sweep <= _SWEEPS_WITH_NUMBERS
        _redraw(completed, completed if sweep else start, observed, dag, rng, with_numbers)


def _redraw(
    completed: Table,
    fitted_on: Table,
    observed: Table,
    dag: np.ndarray,
    rng: np.random.Generator,
    with_numbers: bool,
) -> None:
    """One Gibbs sweep over the blank cells, in place."""
    network, children = fit_network(fitted_on, dag), parents_of(dag.T)
    blankets = parents_of(moral_graph(dag))
    for variable, column in enumerate(observed.codes):
        if len(rows := np.flatnonzero(column == MISSING)):
            codes = completed.codes.take(rows, axis=1)
            was_set = None if completed.intervened is None else completed.intervened[:, rows]
            chances = network.conditional(variable, codes, children[variable], was_set)
            completed.codes[variable, rows] = draw(chances, rng)
            if with_numbers and observed.scale(variable).kind == "number":
                fill_number(completed, observed, variable, blankets[variable], rng)


def _copy(table: Table) -> Table:
    values = {name: own.copy() for name, own in table.values.items()}
    return replace(table, codes=table.codes.copy(), values=values)
