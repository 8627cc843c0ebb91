"""One comparison under one adjustment set, pooled over imputations, with its interval."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from leafwise.model.effects.design import Regressors
from leafwise.model.effects.estimators import Means, Rows, of_levels, of_numbers
from leafwise.model.effects.question import Question
from leafwise.table.table import Table

_UPPER = 0.975


class Estimate(NamedTuple):
    means: np.ndarray  # treated and control
    difference: tuple[float, float, float]  # with its interval
    ratio: tuple[float, float, float]
    comparable: np.ndarray  # bool [row]
    spread: float  # the outcome's standard deviation


class Estimator:
    def __init__(
        self, table: Table, question: Question, variables: Sequence[int], seed: int
    ) -> None:
        """`variables` are all that any adjustment set holds, and those that help to fill blanks."""
        self.table, self.question, self.regressors = table, question, Regressors(table)
        involved = list(dict.fromkeys([question.treatment, question.outcome, *variables]))
        for variable, is_number in (
            (question.treatment, question.is_dose),
            (question.outcome, question.event is None),
        ):
            self.regressors.read_as(variable, is_number)
        completions = self.regressors.completions(involved, np.random.default_rng([seed, 6]))
        self.completions = [{v: own.copy() for v, own in cells.items()} for cells in completions]
        self.weights = table.mass * table.rows / table.mass.sum()

    def rows(self, cells: dict[int, np.ndarray], adjusted: Sequence[int]) -> Rows:
        outcome, event = cells[self.question.outcome], self.question.event
        blocks = [self.regressors.columns(variable, cells[variable]) for variable in adjusted]
        covariates = np.hstack([np.empty((len(outcome), 0)), *blocks])
        return Rows(
            outcome if event is None else 1.0 * (outcome == event),
            covariates,
            self.weights,
            event is not None,
        )

    def estimates(self, adjusted: Sequence[int]) -> list[Estimate | None]:
        """For each comparison; None if no rows can be compared."""
        relevant = [self.question.treatment, self.question.outcome, *adjusted]
        completions = self.completions[: 1 if self.table.observed(relevant).all() else None]
        found = zip(*(self._means(cells, adjusted) for cells in completions), strict=True)
        return list(map(self._estimate, found))

    def _estimate(self, found: Sequence[Means]) -> Estimate | None:
        if not all(own.comparable.any() for own in found):
            return None
        means = np.mean([own.values for own in found], axis=0)
        difference = self._pooled(
            [(own.values[0] - own.values[1], own, np.array([1, -1])) for own in found]
        )
        ratio = (np.nan,) * 3
        if self.question.event is not None and all((own.values > 0).all() for own in found):
            logs = [
                (np.log(own.values) @ [1, -1], own, np.array([1, -1]) / own.values) for own in found
            ]
            ratio = tuple(np.exp(self._pooled(logs)).tolist())
        outcome = self.rows(self.completions[0], []).outcome
        spread = float(np.sqrt(np.cov(outcome, aweights=self.weights, ddof=0)))
        return Estimate(means, difference, ratio, found[0].comparable, spread)

    def _means(self, cells: dict[int, np.ndarray], adjusted: Sequence[int]) -> list[Means]:
        rows, treatment = self.rows(cells, adjusted), self.question.treatment
        if not self.question.is_dose:
            return of_levels(rows, cells[treatment], self.question.comparisons)
        curve = self.regressors.columns(treatment, cells[treatment])
        return [
            of_numbers(rows, curve, self.regressors.columns(treatment, np.array(comparison)))
            for comparison in self.question.comparisons
        ]

    def _pooled(self, parts: list[tuple[float, Means, np.ndarray]]) -> tuple[float, float, float]:
        """Rubin's rules, from each imputation's value and its gradient in the two means."""
        values, count = np.array([value for value, _, _ in parts]), len(parts)
        variances, freedoms = zip(
            *(self._variance(own, gradient) for _, own, gradient in parts), strict=True
        )
        between = values.var(ddof=1) * (1 + 1 / count) if count > 1 else 0.0
        total = np.mean(variances) + between
        freedom = 1 / (1 / min(freedoms) + (between / (total or 1)) ** 2 / max(count - 1, 1))
        half, value = float(stdtrit(freedom, _UPPER) * np.sqrt(total)), float(values.mean())
        return value, value - half, value + half

    def _variance(self, means: Means, gradient: np.ndarray) -> tuple[float, float]:
        """The sandwich, over clusters or individuals, and its degrees of freedom."""
        table, totals = self.table, self.weights * (means.influence @ gradient)
        key = np.full(len(totals), -1) if table.clusters is None else table.clusters[0]
        squares = np.concatenate(
            [np.bincount(key + 1, totals)[1:] ** 2, (totals**2 / table.counts)[key < 0]]
        )
        times = np.concatenate([np.ones(key.max() + 1), table.counts[key < 0]])
        units = len(np.unique(key[key >= 0])) + table.counts[key < 0].sum()
        # Fitting shrinks the residuals, and a few heavy units leave few degrees of freedom.
        fitted = min((means.coefficients + 1) / table.mass.sum(), 0.5)
        freedom = 2 * squares.sum() ** 2 / ((squares**2 / times).sum() + 1e-300)
        return squares.sum() * units / max(units - 1, 1) / (1 - fitted), float(
            np.clip(freedom, 1, max(units - 1, 1))
        )
