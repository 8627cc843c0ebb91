"""One variable's regression on interaction terms, as tensors."""

import math
from collections.abc import Iterable
from itertools import combinations
from typing import NamedTuple

import numpy as np
import torch

from leafwise.regression.terms import Inputs
from leafwise.table.table import Table, rank_rows


class Design(NamedTuple):
    """The loss sees the data only through the inputs' distinct rows and their counts."""

    features: torch.Tensor  # [feature, configuration]
    shares: torch.Tensor  # [level, configuration]: the share of all rows
    membership: torch.Tensor  # [variable, feature]: 1 where the feature involves the variable
    baseline: torch.Tensor  # [level, 1]: the marginal's logits
    contrasts: torch.Tensor  # [level, level − 1]: from coefficients to logits


def with_subsets(terms: Iterable[Inputs]) -> list[Inputs]:
    """The terms and all their lower-order parts, the constant first."""
    closed = {
        part for term in terms for k in range(len(term)) for part in combinations(term, k + 1)
    }
    return sorted(closed | {()}, key=lambda term: (len(term), term))


def feature_count(table: Table, terms: Iterable[Inputs]) -> int:
    return sum(math.prod((table.levels[list(term)] - 1).tolist()) for term in terms)


def make_design(table: Table, child: int, terms: list[Inputs], device: torch.device) -> Design:
    """Products of standardised contrasts. They span the same space as the products Bˢ(x), but
    a coefficient's square is then about twice the log likelihood per row that it explains.
    """
    inputs = sorted({variable for term in terms for variable in term})
    configuration, example = rank_rows(table.codes[inputs], len(table.counts))
    levels = int(table.levels[child])
    cells = table.codes[child].astype(np.int64) * len(example) + configuration
    shares = np.bincount(cells, table.counts, levels * len(example)) / table.rows
    basis = {v: _contrasts(_marginal(table, v))[table.codes[v, example]].T for v in inputs}
    blocks: dict[Inputs, np.ndarray] = {(): np.ones((1, len(example)), np.float32)}
    for term in terms[1:]:
        blocks[term] = (blocks[term[:-1]][:, None] * basis[term[-1]]).reshape(-1, len(example))
    involved = np.zeros((table.variables, len(terms)))
    for place, term in enumerate(terms):
        involved[list(term), place] = 1
    marginal = _marginal(table, child)
    parts = (
        np.vstack(list(blocks.values())),
        shares.reshape(levels, -1),
        involved.repeat([len(block) for block in blocks.values()], axis=1),
        np.log(marginal)[:, None],
        _contrasts(marginal),
    )
    return Design(*(torch.as_tensor(part, dtype=torch.float32, device=device) for part in parts))


def _marginal(table: Table, variable: int) -> np.ndarray:
    totals = np.bincount(table.codes[variable], table.counts, table.levels[variable]) + 1.0
    return totals / totals.sum()


def _contrasts(marginal: np.ndarray) -> np.ndarray:
    """[level, level − 1]: functions with mean 0 and variance 1 that are uncorrelated."""
    root = np.sqrt(marginal)[:, None]
    return (np.linalg.qr(root, mode="complete")[0][:, 1:] / root).astype(np.float32)
