"""The steps from a table to a graph. The function, the command and the workflow all call these."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from leafwise.errors import InputError
from leafwise.graph.dag import edges_of, parents_of
from leafwise.graph.equivalence import arrows_of, cpdag
from leafwise.graph.interventions import fixed_arrows
from leafwise.graph.knowledge import Constraints, resolve
from leafwise.learners import learner_named
from leafwise.learners.interface import Fit, Problem
from leafwise.ordering import order_named
from leafwise.ordering.interface import Ordered, Task
from leafwise.ordering.score.chain import Chain
from leafwise.ordering.score.leaf import order_of
from leafwise.runtime.deadline import Deadline
from leafwise.scoring.score import Score
from leafwise.settings import Knowledge
from leafwise.study.confirm import confirm
from leafwise.study.gates import credit_gates, hide_gates, without_ruled_out_skips
from leafwise.study.impute import Imputation, impute
from leafwise.study.method import Method
from leafwise.study.strength import edge_strengths
from leafwise.table.table import Table

# Of the time that a limit leaves, the shares for filling blanks and then for the learner
_TO_FILL, _TO_LEARN = 0.3, 0.6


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
    deadline: Deadline = field(default_factory=Deadline)

    def __post_init__(self) -> None:
        self.table = without_ruled_out_skips(self.table, self._resolve())
        self.constraints = self._resolve()

    def _resolve(self) -> Constraints:
        return resolve(self.knowledge, self.table.names, self.table.fates, self.table.skips)

    @cached_property
    def imputation(self) -> Imputation:
        return impute(
            self.table, self.constraints, self.seed, self.threads, self.deadline.part(_TO_FILL)
        )

    def check(self, method: Method) -> None:
        """Refuse, before any work, what the method cannot do."""
        table, learner = self.table, learner_named(method.learner)
        order = order_named(method.order or "random")
        for kind, given in (
            ("sampling weights", table.weights),
            ("interventions", table.intervened),
        ):
            if given is not None and (order.reads_rows or not learner.takes_design):
                raise InputError(f"The method {method.name} cannot use {kind}; `search` can.")
        most = min(learner.max_variables, order.max_variables)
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
        if order.needs_truth and self.truth is None:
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
        edges = self._edges(fit, arranged)
        if self.deadline.cut_short:
            fit.notes.append(
                "Warning: the search stopped at its time limit. This is the best graph found by "
                "then: it may lack edges, and what there was no time to weigh is blank."
            )
        return Outcome(edges, names, steps, fit.notes)

    def learn(
        self, method: Method, steps: pd.DataFrame | None = None
    ) -> tuple[Fit, list[int] | None, pd.DataFrame | None]:
        """The fit, the order that it was given, and the steps that found that order."""
        self.check(method)
        if method.order == "score" and steps is None:
            steps = self._order(method, steps).steps  # which a time limit does not count
        self.deadline = Deadline(getattr(method.settings, "time_limit", None))
        order, steps = self._order(method, steps) if method.order else (None, None)
        return self._fit(method, order), order, steps

    def compelled(self, fit: Fit) -> np.ndarray:
        fixed = fixed_arrows(fit.dag, self.constraints, self.table.intervened)
        return arrows_of(cpdag(fit.dag, fixed)) & fit.directed

    def _order(self, method: Method, steps: pd.DataFrame | None) -> Ordered:
        if steps is not None:
            return Ordered(order_of(steps, self.table.names), steps)
        order = order_named(method.order)
        task = Task(
            self.imputation.completed if order.reads_rows else self.table,
            self.constraints,
            method.ordering,
            seed=self.seed,
            threads=self.threads,
            device=method.device,
            truth=self.truth,
        )
        return order.find(task)

    def _fit(self, method: Method, order: list[int] | None) -> Fit:
        learner, table, start = learner_named(method.learner), self.table, None
        imputing = table.has_missing and not learner.takes_blanks
        if imputing:
            _, table, start = self.imputation
        if table.skips and not learner.takes_design:
            table = hide_gates(table, np.random.default_rng([self.seed, 4]))
        problem = Problem(
            table,
            self.constraints,
            order,
            self.seed,
            self.threads,
            method.device,
            start,
            self.deadline.part(_TO_LEARN),
        )
        fit = learner.learn(problem, method.settings)
        unclustered = (
            table.clusters is not None and fit.score is None
        )  # it took rows as independent
        if self.table.skips:
            fit.dag = credit_gates(self._score(fit), fit.dag, self.constraints)
        if imputing or self.table.skips or table.weights is not None or unclustered:
            fit.dag = confirm(
                self.imputation.observed,
                self._score(fit),
                fit.dag,
                self.constraints.required,
                self.deadline,
            )
        return fit

    def _score(self, fit: Fit) -> Score:
        if fit.score is None:
            fit.score = Score(self.imputation.completed).adapted(parents_of(fit.dag))
        return fit.score

    def _edges(self, fit: Fit, order: list[int]) -> pd.DataFrame:
        table, dag, place = self.table, fit.dag, np.argsort(order)
        edges = sorted(edges_of(dag), key=lambda edge: (place[edge[0]], place[edge[1]]))
        ends = tuple(np.array(edges, int).reshape(-1, 2).T)
        strengths = edge_strengths(
            self.imputation.observed, self._score(fit), dag, self.threads, self.deadline
        )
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
