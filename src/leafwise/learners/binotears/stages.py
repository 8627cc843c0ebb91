"""A differentiable stage gives an order, and penalised interaction regressions prune it."""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations, permutations

import numpy as np

from leafwise.counting.evidence import log_bayes_factor
from leafwise.counting.tables import contingency
from leafwise.devices import resolve_device
from leafwise.errors import InputError
from leafwise.graph.dag import edges_of, forward_pairs, from_parents, parents_of, reaches
from leafwise.learners.binotears import BinotearsSettings, program
from leafwise.learners.binotears.design import feature_count, make_design, with_subsets
from leafwise.learners.interface import Fit, Problem
from leafwise.progress import progress
from leafwise.regression.model import Regression
from leafwise.regression.terms import Inputs
from leafwise.search.engine import EFFORTS, Search
from leafwise.table.table import Table
from leafwise.threads import thread_map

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
            dag &= ~_artefacts_of_the_order(self.table, dag)
        return Fit(dag | self.problem.constraints.required, notes=self.notes)

    def _find_order(self) -> list[int]:
        table, constraints = self.table, self.problem.constraints
        nodes, small = (
            range(table.variables),
            np.log(table.levels).sum() < math.log(_FULL_UP_TO + 1),
        )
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
        polishing = self.settings.polish and self.settings.max_order is None
        return self._polish(order, terms) if polishing else order

    def _polish(self, order: list[int], terms: list[list[Inputs]]) -> list[int]:
        """Every complete DAG has the same likelihood, so gradients say little about which order
        is sparsest. With all interactions the fit of a parent set is a matter of counts, and
        moving variables in the order can finish the job.
        """
        constraints = self.problem.constraints
        support = from_parents([{variable for term in own for variable in term} for own in terms])
        support |= support.T | constraints.required
        within = replace(constraints, forbidden=constraints.forbidden | ~support)
        rng = np.random.default_rng(self.problem.seed)
        search = Search(self.table, within, "adaptive", rng, self.problem.threads)
        search.start_from_order(order)
        search.run(EFFORTS["default"])
        return constraints.arrange(order, search.dag)

    def _active_terms(self, child: int, candidates: Iterable[int]) -> list[Inputs]:
        regression = Regression(self.table, child, self.device)
        regression.grow(candidates, self.max_order, probes=6)
        # Growth tries thousands of crosses, so each input must also earn its place on its own.
        regression.refit(4)
        for variable in sorted(regression.inputs):
            if variable in regression.inputs:
                regression = min(regression, regression.without(variable), key=Regression.cost)
        return with_subsets(regression.terms)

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


def _artefacts_of_the_order(table: Table, dag: np.ndarray) -> np.ndarray:
    """Edges whose ends depend on each other only given a third variable that is linked to both.

    That is a common effect which the order put too early, and not a cause.
    """
    artefacts = np.zeros_like(dag)
    for child, parents in enumerate(parents_of(dag)):
        for parent, third in permutations(parents, 2):
            if dag[parent, third] or dag[third, parent]:
                rest = [other for other in parents if other != third]
                evidence = log_bayes_factor(contingency(table, child, rest), rest.index(parent))
                artefacts[parent, child] |= evidence < 2
    return artefacts
