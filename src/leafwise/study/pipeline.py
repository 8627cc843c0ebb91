"""The steps from a table to its best graph, which all three doors run."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from leafwise.errors import InputError
from leafwise.graph.dag import parents_of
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
from leafwise.table.table import Table

# Of the time that a limit leaves, the shares for filling blanks and then for the learner
_TO_FILL, _TO_LEARN = 0.3, 0.6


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
        score = fit.search.score if fit.search else None
        # Another learner takes the rows of a cluster as independent.
        is_plain = not (imputing or self.table.skips or table.weights is not None)
        if is_plain and (score or table.clusters is None):
            return fit
        observed, completed, _ = self.imputation
        score = score or Score(completed).adapted(parents_of(fit.dag))
        if self.table.skips:
            fit.dag = credit_gates(score, fit.dag, self.constraints)
        fit.dag = confirm(
            observed, score, fit.dag, self.constraints.required, self.threads, self.deadline
        )
        return fit
