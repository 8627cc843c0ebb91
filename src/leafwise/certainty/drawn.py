"""Hidden factors as further columns of a table, drawn from what the rows say about them."""

from dataclasses import replace

import numpy as np

from leafwise.certainty.factors import Correlations, Factor
from leafwise.graph.knowledge import Constraints
from leafwise.scoring.moments import column_values
from leafwise.scoring.score import Score
from leafwise.table.scale import Scale
from leafwise.table.table import Table

_CUTS = np.linspace(-1.75, 1.75, 8)  # nine levels keep 97% of a Gaussian's variance
_LEAST_DOUBT = 0.02  # the variance that the rows leave a factor
_RIDGE = 1e-3


def factor_names(factors: list[Factor], taken: tuple[str, ...]) -> list[tuple[str, str]]:
    """For each dimension, its factor's name and its own column's."""
    stem = "hidden"
    while any(name.startswith(stem + " ") for name in taken):
        stem = f"({stem})"
    return [
        (f"{stem} {number}", f"{stem} {number}" + "abc"[dimension] * (rank > 1))
        for number, rank in enumerate((factor.loadings.shape[1] for factor in factors), 1)
        for dimension in range(rank)
    ]


def draw_factors(
    score: Score,
    correlations: Correlations,
    factors: list[Factor],
    related: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """uint8 [dimension, row], from their joint Gaussian with the `related` variables."""
    variables = np.flatnonzero(related).tolist()
    starts, observed = correlations.starts(variables), correlations.between(variables, variables)
    owner = np.repeat(variables, np.diff(starts))
    across, readers = [], []
    for factor in factors:
        own = np.isin(owner, factor.members)
        # Any other variable's covariance with the factor is read off those with its members.
        reader = np.zeros((factor.loadings.shape[1], len(owner)))
        reader[:, own] = np.linalg.pinv(factor.loadings)
        covariances = reader @ observed
        covariances[:, own] = factor.loadings.T
        across.append(covariances)
        readers.append(reader)
    with_observed = np.vstack(across)
    among = np.vstack(readers) @ with_observed.T
    weights = np.linalg.solve(observed + _RIDGE * np.eye(len(owner)), with_observed.T).T
    values, vectors = np.linalg.eigh((among + among.T) / 2 - weights @ with_observed.T)
    doubt = vectors * np.sqrt(values.clip(_LEAST_DOUBT))
    columns = np.concatenate([correlations.columns[v] for v in variables])
    weights = weights @ correlations.whitener(variables)
    drawn = doubt @ rng.normal(size=(len(doubt), len(score.table.counts)))
    for column, own_weights in zip(columns, weights.T, strict=True):
        drawn += np.outer(
            own_weights, column_values(score.layouts.basis, correlations.moments, column)
        )
    return np.digitize(drawn, _CUTS).astype(np.uint8)


def with_columns(table: Table, names: list[str], codes: np.ndarray) -> Table:
    labels, count = tuple(str(level + 1) for level in range(len(_CUTS) + 1)), len(names)
    never_set = np.zeros(codes.shape, bool)
    return replace(
        table,
        names=(*table.names, *names),
        labels=(*table.labels, *[labels] * count),
        codes=np.vstack([table.codes, codes]),
        intervened=None if table.intervened is None else np.vstack([table.intervened, never_set]),
        scales={**table.scales, **dict.fromkeys(names, Scale("ordered", len(labels)))},
    )


def with_factors(
    constraints: Constraints, factors: list[Factor], dag: np.ndarray
) -> tuple[Constraints, np.ndarray]:
    """The constraints and a first graph, with a variable for each dimension of each factor."""
    owners = [factor for factor in factors for _ in range(factor.loadings.shape[1])]
    measured, padding = len(dag), (0, len(owners))
    parts = {name: np.pad(part, padding) for name, part in vars(constraints).items()}
    required, forbidden = parts["required"], parts["forbidden"]
    # No path through a factor may break the knowledge.
    banned = constraints.forbidden & ~np.eye(measured, dtype=bool)
    may_cause = ~banned[:, sorted({v for factor in factors for v in factor.members})].any(axis=1)
    forbidden[:measured, measured:] = ~may_cause[:, None]
    forbidden[measured:, :measured] = banned[may_cause].any(axis=0) | constraints.randomised
    np.fill_diagonal(forbidden, True)
    for variable, factor in enumerate(owners, measured):
        members = list(factor.members)
        required[variable, members], forbidden[variable, members] = True, False
        replaced = np.zeros_like(forbidden)
        replaced[np.ix_(members, members)] = forbidden[members, variable] = True
        for pair in factor.kept:
            replaced[pair] = replaced[pair[::-1]] = False
        forbidden |= replaced & ~required
    return Constraints(**parts), (np.pad(dag, padding) & ~forbidden) | required
