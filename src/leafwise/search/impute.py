"""Fills blank cells by stochastic structural EM."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from leafwise.counting.evidence import confirm
from leafwise.graph.dag import parents_of
from leafwise.graph.knowledge import Constraints
from leafwise.search.engine import EFFORTS, Search
from leafwise.search.fitted import fit_network
from leafwise.simulate.network import draw
from leafwise.table.limits import check_size
from leafwise.table.table import MISSING, Table


class Imputation(NamedTuple):
    observed: Table  # the table, with each individual that has a blank on a row of its own
    completed: Table  # the same rows, filled in
    dag: np.ndarray  # the graph that filled them


def impute(table: Table, constraints: Constraints, seed: int, threads: int) -> Imputation:
    if not table.has_missing:
        return Imputation(table, table, constraints.required)
    rng = np.random.default_rng([seed, 1])
    incomplete = ~table.observed(range(table.variables))
    copies = np.where(incomplete, table.counts, 1)
    check_size(int(copies.sum()), table.variables, "The table, with its incomplete rows expanded,")
    rows = np.repeat(np.arange(len(copies)), copies)
    observed = table.take_rows(rows, (table.counts // copies)[rows])
    blanks = [np.flatnonzero(column == MISSING) for column in observed.codes]
    completed = replace(observed, codes=observed.codes.copy())
    dag = constraints.required
    _redraw(completed, observed, np.zeros_like(dag), blanks, rng, sweeps=1)
    # EM converges at the rate of the missing information, so more blanks take more rounds.
    share = float((observed.codes == MISSING).mean())
    for step in range(3 + int(8 * share)):
        search = Search(completed, constraints, "adaptive", rng, threads, start=dag)
        search.improve(EFFORTS["fast"]._replace(rounds=1 if step else 2))
        dag = confirm(observed, completed, search.dag, constraints.required)
        # The first fills are noise, so the first tables come from the observed cells alone.
        _redraw(completed, completed if step else observed, dag, blanks, rng, sweeps=2)
    return Imputation(observed, replace(completed), dag)


def _redraw(
    completed: Table,
    fitted_on: Table,
    dag: np.ndarray,
    blanks: list[np.ndarray],
    rng: np.random.Generator,
    sweeps: int,
) -> None:
    """Gibbs sweeps over the blank cells, in place."""
    network, children = fit_network(fitted_on, dag), parents_of(dag.T)
    for _ in range(sweeps):
        for variable, rows in enumerate(blanks):
            if len(rows):
                codes = completed.codes.take(rows, axis=1)
                was_set = None if completed.intervened is None else completed.intervened[:, rows]
                chances = network.conditional(variable, codes, children[variable], was_set)
                completed.codes[variable, rows] = draw(chances, rng)
