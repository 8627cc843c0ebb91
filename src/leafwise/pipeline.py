"""The steps from a table to a graph. The function, the command and the workflow all call these."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from leafwise.counting.confirm import confirm
from leafwise.counting.evidence import edge_strengths
from leafwise.counting.proxies import credit_gates
from leafwise.errors import InputError
from leafwise.graph.dag import edges_of, topological_order
from leafwise.graph.equivalence import arrows_of, cpdag
from leafwise.graph.interventions import fixed_arrows
from leafwise.graph.knowledge import Constraints, resolve
from leafwise.learners import learner_named
from leafwise.learners.interface import Fit, Problem
from leafwise.method import Method
from leafwise.missing.impute import Imputation, impute
from leafwise.score.chain import Chain
from leafwise.score.leaf import order_of
from leafwise.settings import Knowledge
from leafwise.table.table import Table

_MOST_VARIABLES_TO_ORDER = 1000


@dataclass
class Outcome:
    edges: pd.DataFrame
    order: list[str]
    steps: pd.DataFrame | None  # Discrete SCORE's
    notes: list[str]


@dataclass
class Study:
    """A canonical table, and what is known about it."""

    table: Table
    knowledge: Knowledge = field(default_factory=Knowledge)
    seed: int = 0
    threads: int = 1
    truth: np.ndarray | None = None

    @cached_property
    def constraints(self) -> Constraints:
        return resolve(self.knowledge, self.table.names, self.table.fates, self.table.skips)

    @cached_property
    def imputation(self) -> Imputation:
        return impute(self.table, self.constraints, self.seed, self.threads)

    def check(self, method: Method) -> None:
        """Refuse, before any work, what the method cannot do."""
        table, learner = self.table, learner_named(method.learner)
        scoring = method.order == "score"
        for kind, given in (
            ("sampling weights", table.weights),
            ("interventions", table.intervened),
        ):
            if given is not None and (scoring or not learner.takes_design):
                raise InputError(f"The method {method.name} cannot use {kind}; `search` can.")
        most = min(learner.max_variables, _MOST_VARIABLES_TO_ORDER if scoring else table.variables)
        for size, limit, unit in (
            (table.variables, most, "variables"),
            (
                int((table.levels - 1).sum() * (table.levels.max() - 1)),
                learner.max_coefficients,
                "coefficients",
            ),
        ):
            if size > limit:
                raise InputError(
                    f"The method {method.name} takes at most {limit:,} {unit}, and the table needs "
                    f"{size:,}. Use `search`."
                )
        if method.order == "true" and self.truth is None:
            raise InputError(f"The method {method.name} needs a dataset whose true graph is known.")

    def chain(self, method: Method, folder: Path | None, completed: Table | None = None) -> Chain:
        self.check(method)
        table = completed or self.imputation.completed
        return Chain(
            table, self.constraints, method.ordering, self.seed, method.device, self.threads, folder
        )

    def run(self, method: Method, steps: pd.DataFrame | None = None) -> Outcome:
        """`steps` is the record of a Discrete SCORE chain, if that has already run."""
        fit, order, steps = self.learn(method, steps)
        arranged = self.constraints.arrange(order or range(self.table.variables), fit.dag)
        names = [self.table.names[variable] for variable in arranged]
        return Outcome(self._edges(fit, arranged), names, steps, fit.notes)

    def learn(
        self, method: Method, steps: pd.DataFrame | None = None
    ) -> tuple[Fit, list[int] | None, pd.DataFrame | None]:
        """The fit, the order that it was given, and the steps that found that order."""
        self.check(method)
        if steps is None and method.order == "score":
            steps = self.chain(method, None).run()
        order = self._order(method, steps)
        return self._fit(method, order), order, steps

    def compelled(self, fit: Fit) -> np.ndarray:
        fixed = fixed_arrows(fit.dag, self.constraints, self.table.intervened)
        compelled = arrows_of(cpdag(fit.dag, fixed)) & fit.directed
        if fit.contested is not None:
            compelled &= ~fit.contested | self.constraints.imposed
        return compelled

    def _order(self, method: Method, steps: pd.DataFrame | None) -> list[int] | None:
        if steps is not None:
            return order_of(steps, self.table.names)
        if not method.order:
            return None
        order = np.random.default_rng([self.seed, 2]).permutation(self.table.variables).tolist()
        if method.order == "true" and self.truth is not None:
            order = topological_order(self.truth, order)
        return self.constraints.arrange(order)

    def _fit(self, method: Method, order: list[int] | None) -> Fit:
        learner, table, start = learner_named(method.learner), self.table, None
        imputing = table.has_missing and not learner.takes_blanks
        observed = table
        if imputing:
            observed, table, start = self.imputation
        problem = Problem(
            table, self.constraints, order, self.seed, self.threads, method.device, start
        )
        fit = learner.learn(problem, method.settings)
        if table.skips:
            fit.dag = credit_gates(table, fit.dag, self.constraints)
        if imputing or table.skips or table.weights is not None:
            fit.dag = confirm(observed, table, fit.dag, self.constraints.required)
        return fit

    def _edges(self, fit: Fit, order: list[int]) -> pd.DataFrame:
        table, dag, place = self.table, fit.dag, np.argsort(order)
        edges = sorted(edges_of(dag), key=lambda edge: (place[edge[0]], place[edge[1]]))
        ends = tuple(np.array(edges, int).reshape(-1, 2).T)
        strengths = edge_strengths(table, dag, self.threads)
        names = pd.array(table.names, dtype="str")
        return pd.DataFrame(
            {
                "source": names[ends[0]],
                "target": names[ends[1]],
                "compelled": self.compelled(fit)[ends],
                "strength": strengths[ends].round(2),
                "imposed": self.constraints.required[ends],
                "directed": fit.directed[ends],
            }
        )
