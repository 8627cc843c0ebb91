"""BiNOTEARS from a table to a graph: choose the terms, follow the path, and descend by swaps."""

import math
from collections.abc import Iterable
from functools import cache, partial
from itertools import chain, combinations, permutations

import numpy as np

from leafwise.errors import InputError
from leafwise.graph.dag import edges_of, from_parents, parents_of, reaches
from leafwise.learners.binotears import program, swaps
from leafwise.learners.binotears.algorithm_one import algorithm_one
from leafwise.learners.binotears.column import Column, Prices
from leafwise.learners.binotears.design import feature_count, make_design, with_subsets
from leafwise.learners.binotears.settings import BinotearsSettings
from leafwise.learners.interface import Fit, Problem
from leafwise.regression.model import grow_terms, select_terms
from leafwise.regression.terms import Inputs
from leafwise.runtime.devices import resolve_device
from leafwise.runtime.progress import progress
from leafwise.runtime.threads import thread_map
from leafwise.scoring.score import Score

_FULL_UP_TO = 256  # cells of the joint table: eight binary variables
_MOST_ENTRIES = 400_000_000  # of the designs held at once
_PATH_STEPS = 20  # of L-BFGS in a stage; the path only gives the swaps their first order


class Stages:
    def __init__(self, problem: Problem, settings: BinotearsSettings) -> None:
        self.problem, self.settings, self.table = problem, settings, problem.table
        self.device = resolve_device(problem.device)
        self.max_order = settings.max_order or self.table.variables
        is_small = math.prod(self.table.levels.tolist()) <= _FULL_UP_TO
        self.is_full = settings.program == "full" or (settings.program == "auto" and is_small)
        # n·W is a Wald statistic, so δ is where BIC starts to accept one coefficient, and with
        # λ = 1 an edge has BIC's price. Growth has picked its terms among many, so there an edge
        # has the extended BIC's, ½ log n + 2 log p.
        log_rows = math.log(self.table.rows + 1)
        choice = 0 if self.is_full or problem.order else 4 * math.log(self.table.variables)
        self.delta = settings.delta or log_rows / self.table.rows
        self.penalty = settings.penalty or 1 + choice / log_rows
        self.prices = Prices(self.table.rows * self.penalty * self.delta / 2, settings.akaike)
        # Without an order the swaps choose the inputs, so growth need not test each one.
        grow = partial(select_terms if problem.order else grow_terms, self.table, self.device)
        self.select = cache(partial(grow, self.max_order))
        self.notes: list[str] = []

    def run(self) -> Fit:
        if order := self.problem.order:
            which = "Algorithm I" if self.is_full else "Algorithm I on grown terms"
            self.notes.append(f"BiNOTEARS pruned the order by {which}.")
            dag = self._prune(order)
        else:
            which = "full" if self.is_full else "two-stage"
            self.notes.append(f"BiNOTEARS ran its {which} program.")
            dag = self._solve()
        return Fit(dag | self.problem.constraints.required, notes=self.notes)

    def _solve(self) -> np.ndarray:
        """The support of W at the lowest point found."""
        constraints, terms = self.problem.constraints, self._terms()
        order = constraints.arrange(range(len(terms)), self._follow_path(terms))
        # Given all the rest, a variable's other links may hide one that its partner still sees.
        linked = from_parents([set(chain(*own)) for own in terms])
        linked = self.problem.allowed & (linked | linked.T)
        for own, partners in zip(terms, parents_of(linked), strict=True):
            own[:] = with_subsets([*own, *combinations(partners, 1)])
        columns = self._columns(terms, self.prices, saturates=self.settings.max_order is None)
        if self.settings.polish:
            rng = np.random.default_rng(self.problem.seed)
            order = swaps.descend(columns, order, constraints.required | constraints.earlier, rng)
        return algorithm_one(columns, order)

    def _prune(self, order: list[int]) -> np.ndarray:
        """Terms that were grown under the order have already paid for their coefficients."""
        prices = self.prices if self.is_full else self.prices._replace(akaike=False)
        dag = algorithm_one(self._columns(self._terms(), prices), order)
        return dag & ~self._artefacts_of_the_order(dag)

    def _follow_path(self, terms: list[list[Inputs]]) -> np.ndarray:
        """The DAG nearest to the W at the end of the central path."""
        self._check_memory(sum(feature_count(self.table, own) for own in terms))
        designs = [make_design(self.table, j, own, self.device) for j, own in enumerate(terms)]
        w = program.follow_path(designs, self.penalty, self.delta, _PATH_STEPS).cpu().numpy()
        dag = self.problem.constraints.required.copy()
        strong = (w > w.T) & (w > (self.settings.threshold or 0))
        for source, target in sorted(edges_of(strong), key=lambda edge: -w[edge]):
            dag[source, target] |= not reaches(dag, target, source)
        return dag

    def _columns(
        self, terms: list[list[Inputs]], prices: Prices, saturates: bool = False
    ) -> list[Column]:
        required = parents_of(self.problem.constraints.required)
        return [
            Column(self.table, child, own, prices, frozenset(required[child]), saturates)
            for child, own in enumerate(terms)
        ]

    def _terms(self) -> list[list[Inputs]]:
        """For each variable, the interactions that its column may use."""
        candidates = parents_of(self.problem.allowed)
        required = parents_of(self.problem.constraints.required)
        with progress("Choosing terms", len(candidates)) as advance:

            def own(child: int) -> list[Inputs]:
                among = candidates[child]
                largest = self._all(among) if self.is_full else self.select(child, among)
                advance()
                return with_subsets([*largest, *combinations(required[child], 1)])

            return thread_map(own, range(len(candidates)), self.problem.threads)

    def _all(self, candidates: Inputs) -> Iterable[Inputs]:
        order = min(self.max_order, len(candidates))
        levels = sorted(self.table.levels[list(candidates)].tolist(), reverse=True)
        self._check_memory(math.comb(len(candidates), order) * math.prod(levels[:order]))
        return combinations(candidates, order)

    def _check_memory(self, features: int) -> None:
        if features * len(self.table.counts) > _MOST_ENTRIES:
            raise InputError(
                f"BiNOTEARS would need {features:,} features on {len(self.table.counts):,} "
                "distinct rows. Lower its `max_order`, or use `score+binotears` or `search`."
            )

    def _artefacts_of_the_order(self, dag: np.ndarray) -> np.ndarray:
        """Edges whose ends depend on each other only given a third variable that is linked to both.

        That is a common effect which the order put too early, and not a cause.
        """
        artefacts, evidence = np.zeros_like(dag), Score(self.table).evidence
        for child, parents in enumerate(parents_of(dag)):
            for parent, third in permutations(parents, 2):
                if dag[parent, third] or dag[third, parent]:
                    rest = tuple(other for other in parents if other != third)
                    # A hub's table is too sparse to show any edge, so the regression must agree.
                    if evidence(child, rest, parent) < min(evidence(child, parents, parent), 2):
                        artefacts[parent, child] |= parent not in chain(*self.select(child, rest))
        return artefacts
