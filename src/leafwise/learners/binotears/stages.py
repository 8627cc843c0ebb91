"""A differentiable stage gives an order, and penalised interaction regressions prune it."""

import math
from collections.abc import Iterable
from functools import cache, partial
from itertools import combinations, permutations

import numpy as np

from leafwise.errors import InputError
from leafwise.graph.dag import edges_of, forward_pairs, from_parents, parents_of, reaches
from leafwise.learners.binotears import program
from leafwise.learners.binotears.design import feature_count, make_design, with_subsets
from leafwise.learners.binotears.polish import Select, polish
from leafwise.learners.binotears.settings import BinotearsSettings
from leafwise.learners.interface import Fit, Problem
from leafwise.regression.model import select_terms
from leafwise.regression.terms import Inputs
from leafwise.runtime.devices import resolve_device
from leafwise.runtime.progress import progress
from leafwise.runtime.threads import thread_map
from leafwise.scoring.score import Score
from leafwise.table.table import Table

_FULL_UP_TO = 1024  # cells of the joint table
_MOST_ENTRIES = 400_000_000  # of the designs held at once


class Stages:
    def __init__(self, problem: Problem, settings: BinotearsSettings) -> None:
        self.problem, self.settings, self.table = problem, settings, problem.table
        self.device = resolve_device(problem.device)
        self.max_order = settings.max_order or self.table.variables
        # n·W is a Wald statistic, so this is where BIC starts to accept one coefficient.
        self.delta = settings.delta or math.log(self.table.rows + 1) / self.table.rows
        self.penalty = settings.penalty or 1.0
        self.threshold = settings.threshold or self.delta
        self.select = cache(partial(select_terms, self.table, self.device, self.max_order))
        self.notes: list[str] = []

    def run(self) -> Fit:
        order = self.problem.order or self._find_order()
        allowed = self.problem.allowed & forward_pairs(order)
        with progress("Pruning", len(order)) as advance:

            def prune(child: int) -> np.ndarray:
                terms = self._active_terms(child, np.flatnonzero(allowed[:, child]).tolist())
                design = make_design(self.table, child, terms, self.device)
                weights, converged = program.regress(design, self.penalty, self.delta)
                if not converged:
                    unsettled.append(self.table.names[child])
                advance()
                return weights.cpu().numpy() > self.threshold

            unsettled: list[str] = []
            dag = np.array(thread_map(prune, range(len(order)), self.problem.threads)).T
        if unsettled:
            self.notes.append(
                f"Warning: BiNOTEARS did not converge for {', '.join(sorted(unsettled))}."
            )
        if self.problem.order:
            dag &= ~_artefacts_of_the_order(self.table, dag, self.select)
        return Fit(dag | self.problem.constraints.required, notes=self.notes)

    def _find_order(self) -> list[int]:
        table, constraints = self.table, self.problem.constraints
        nodes, small = range(table.variables), math.prod(table.levels.tolist()) <= _FULL_UP_TO
        full = self.settings.program == "full" or (self.settings.program == "auto" and small)
        self.notes.append(f"BiNOTEARS ran its {'full' if full else 'two-stage'} program.")
        candidates = [np.flatnonzero(self.problem.allowed[:, child]).tolist() for child in nodes]
        if full:
            terms = [self._all_terms(parents) for parents in candidates]
        else:
            terms = thread_map(
                lambda child: self._active_terms(child, candidates[child]),
                nodes,
                self.problem.threads,
            )
        self._check_memory(sum(feature_count(table, own) for own in terms))
        designs = [make_design(table, child, terms[child], self.device) for child in nodes]
        w, cyclicity = program.solve(designs, self.penalty, self.delta, 150 if full else 40)
        if cyclicity > self.threshold:
            self.notes.append(
                f"Warning: BiNOTEARS did not converge to a DAG (h = {cyclicity:.1g}); "
                "the weakest arrow of each cycle was cut."
            )
        order = constraints.arrange(nodes, _strongest_dag(w.cpu().numpy(), constraints.required))
        # A limited order has no closed form to polish with.
        if not self.settings.polish or self.settings.max_order is not None:
            return order
        support = from_parents([{variable for term in own for variable in term} for own in terms])
        return polish(self.problem, order, support, self.select)

    def _active_terms(self, child: int, candidates: Iterable[int]) -> list[Inputs]:
        return with_subsets(self.select(child, tuple(candidates)).terms)

    def _all_terms(self, candidates: list[int]) -> list[Inputs]:
        order = min(self.max_order, len(candidates))
        self._check_memory(sum(math.comb(len(candidates), k) for k in range(order + 1)))
        return with_subsets(combinations(candidates, order))

    def _check_memory(self, features: int) -> None:
        if features * len(self.table.counts) > _MOST_ENTRIES:
            raise InputError(
                f"BiNOTEARS would need {features:,} features on {len(self.table.counts):,} "
                "distinct rows. Lower its `max_order`, or use `score+binotears` or `search`."
            )


def _strongest_dag(w: np.ndarray, required: np.ndarray) -> np.ndarray:
    dag = required.copy()
    for source, target in sorted(edges_of(w > w.T), key=lambda edge: -w[edge]):
        dag[source, target] |= not reaches(dag, target, source)
    return dag


def _artefacts_of_the_order(table: Table, dag: np.ndarray, select: Select) -> np.ndarray:
    """Edges whose ends depend on each other only given a third variable that is linked to both.

    That is a common effect which the order put too early, and not a cause.
    """
    evidence = Score(table).evidence
    artefacts = np.zeros_like(dag)
    for child, parents in enumerate(parents_of(dag)):
        for parent, third in permutations(parents, 2):
            if dag[parent, third] or dag[third, parent]:
                rest = tuple(other for other in parents if other != third)
                # A hub's table is too sparse to show any edge, so the regression must agree.
                if evidence(child, rest, parent) < min(evidence(child, parents, parent), 2):
                    artefacts[parent, child] |= parent not in select(child, rest).inputs
    return artefacts
