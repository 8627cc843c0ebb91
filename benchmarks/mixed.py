"""Simulations with numbers and ordered answers."""

import numpy as np
import pandas as pd

from leafwise.graph.dag import parents_of, topological_order
from leafwise.simulate.graphs import erdos_renyi

KINDS = ("linear", "smooth", "gaussian", "ordinal")
MIXED = [*KINDS, *(f"{kind}-weak" for kind in KINDS)]
CURVES = (np.tanh, lambda x: np.sin(1.5 * x), lambda x: (x**2 - 1) / 2, lambda x: x)


def mixed_case(
    case: str, rows: int, rng: np.random.Generator, variables: int = 20, degree: int = 3
) -> tuple[pd.DataFrame, np.ndarray]:
    """In `linear` and `smooth`, two variables in five are categorical, with logistic effects."""
    kind, _, weak = case.partition("-")
    dag, sizes = erdos_renyi(variables, degree, rng), (0.15, 0.35) if weak else (0.4, 1.0)
    levels = np.where(
        rng.random(variables) < 0.4 * (kind in KINDS[:2]), rng.integers(2, 5, variables), 0
    )
    columns, parents = np.zeros((variables, rows)), parents_of(dag)

    def effect(parent: int) -> np.ndarray:
        if levels[parent]:
            shape = rng.permutation(levels[parent])[columns[parent].astype(int)]
        else:
            shape = (CURVES[rng.integers(4)] if kind == "smooth" else CURVES[-1])(columns[parent])
        return rng.choice([-1, 1]) * rng.uniform(*sizes) * (shape - shape.mean()) / shape.std()

    for child in topological_order(dag):
        means = [
            sum(map(effect, parents[child]), np.zeros(rows)) for _ in range(levels[child] or 1)
        ]
        if levels[child]:
            odds = np.array([np.zeros(rows), *means[1:]]) * 1.8  # the logistic's standard deviation
            columns[child] = (odds + rng.gumbel(size=odds.shape)).argmax(axis=0)
        else:
            values = means[0] + rng.normal(size=rows)
            columns[child] = values / values.std()
    frame = pd.DataFrame(columns.T).add_prefix("c")
    for name, size in zip(frame, levels, strict=True):
        if kind == "ordinal":
            cuts = np.linspace(-1.3, 1.3, rng.integers(3, 7)) + rng.uniform(-0.4, 0.4)
            frame[name] = np.digitize(frame[name], cuts)
        elif size:
            frame[name] = frame[name].astype(int)
    return frame, dag
