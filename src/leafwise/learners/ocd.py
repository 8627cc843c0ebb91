"""Ordinal causal discovery (Ni and Mallick, 2022): probit regressions, BIC and greedy search."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from leafwise.graph.dag import descendants, parents_of
from leafwise.learners.interface import Fit, Learner, Problem
from leafwise.settings import Settings
from leafwise.table.table import Table, rank_rows
from leafwise.threads import thread_map


class OcdSettings(Settings):
    pass


def learn(problem: Problem, settings: OcdSettings) -> Fit:
    """Make the best addition, deletion or reversal until none gains."""
    from threadpoolctl import threadpool_limits

    table, required, allowed = problem.table, problem.constraints.required, problem.allowed

    @cache
    def bic(child: int, parents: tuple[int, ...]) -> float:
        likelihood, parameters = probit_likelihood(table, child, parents)
        return likelihood - parameters / 2 * math.log(table.rows)

    dag = required.copy()
    gain = np.full(dag.shape, -np.inf)  # [i, j]: from adding or deleting i -> j
    optional = parents_of(allowed & ~required)
    changed = list(range(table.variables))
    with threadpool_limits(1, "blas"):
        while True:
            parents = parents_of(dag)
            moves = [(i, j) for j in changed for i in optional[j]]
            families = [(j, tuple(sorted({*parents[j]} ^ {i}))) for i, j in moves]
            scores = thread_map(lambda family: bic(*family), families, problem.threads)
            for (i, j), score in zip(moves, scores, strict=True):
                gain[i, j] = score - bic(j, parents[j])
            reach = descendants(dag)
            detour = dag.astype(np.float32) @ reach.astype(np.float32) > 0
            toggles = np.where(reach.T, -np.inf, gain)
            reversals = np.where(dag & ~detour, gain + gain.T, -np.inf)
            options = np.stack([toggles, reversals])
            reverse, i, j = map(int, np.unravel_index(options.argmax(), options.shape))
            if options[reverse, i, j] <= 1e-6:
                return Fit(dag)
            dag[i, j], dag[j, i] = not dag[i, j], reverse
            changed = [i, j] if reverse else [j]


def probit_likelihood(table: Table, child: int, parents: Sequence[int]) -> tuple[float, int]:
    """The maximum log likelihood and the parameter count of P(child ≤ k) = Φ(cutₖ − Σ effects)."""
    from scipy.special import ndtr, ndtri

    cell, example = rank_rows(table.codes[[*parents, child]], len(table.counts))
    counts = np.bincount(cell, table.counts)
    present, level = np.unique(table.codes[child, example], return_inverse=True)
    cuts = np.arange(len(present) - 1)
    columns = [table.codes[parent, example] for parent in parents]
    dummies = [-1.0 * (column[:, None] == np.unique(column)[1:]) for column in columns]
    # Each cell's interval on the latent scale is linear in the parameters.
    upper = np.hstack([1.0 * (level[:, None] == cuts), *dummies])
    lower = np.hstack([1.0 * (level[:, None] == cuts + 1), *dummies])

    def interval(theta: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        high = np.where(level == len(cuts), 30.0, upper @ theta)
        low = np.where(level == 0, -30.0, lower @ theta)
        sign = np.where(high + low > 0, -1.0, 1.0)  # subtract in the tail that keeps its digits
        return high, low, np.maximum(sign * (ndtr(sign * high) - ndtr(sign * low)), 1e-300)

    theta = np.zeros(upper.shape[1])
    theta[cuts] = ndtri(np.bincount(level, counts).cumsum()[:-1] / counts.sum())
    high, low, p = interval(theta)
    likelihood = counts @ np.log(p)
    for _ in range(50):
        at_high, at_low = (np.exp(-z * z / 2) / (math.sqrt(2 * math.pi) * p) for z in (high, low))
        slopes = upper * at_high[:, None] - lower * at_low[:, None]
        information = (
            (slopes.T * counts) @ slopes
            + (upper.T * (counts * high * at_high)) @ upper
            - (lower.T * (counts * low * at_low)) @ lower
        )
        gradient = counts @ slopes
        step = np.linalg.solve(information + 1e-6 * np.eye(len(theta)), gradient)
        if gradient @ step < 1e-2:
            return float(likelihood + gradient @ step / 2), len(theta)
        while counts @ np.log(interval(theta + step)[2]) < likelihood:
            step /= 2
        theta += step
        high, low, p = interval(theta)
        likelihood = counts @ np.log(p)
    return float(likelihood), len(theta)


LEARNER = Learner(OcdSettings, learn, max_variables=300)
