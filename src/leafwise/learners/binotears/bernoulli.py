"""The multivariate Bernoulli model and Algorithm I, on a joint table of shape (2, …, 2).

Index (s₁, …, sₚ) of a coefficient table stands for the set S of the variables with sⱼ = 1.
"""

from collections.abc import Sequence

import numpy as np
import torch


def coefficients(values: torch.Tensor) -> torch.Tensor:
    """The f with values(x) = Σ_S fˢ Bˢ(x), where Bˢ(x) = Π_{j∈S} xⱼ: Möbius inversion."""
    for axis in range(values.ndim):
        values = values.diff(dim=axis, prepend=torch.zeros_like(values.narrow(axis, 0, 1)))
    return values


def polynomial(f: torch.Tensor) -> torch.Tensor:
    """Σ_S fˢ Bˢ(x), for every x. With f = coefficients(log P), P(x) is its exponential."""
    for axis in range(f.ndim):
        f = f.cumsum(axis)
    return f


def algorithm_one(
    joint: torch.Tensor, order: Sequence[int], tolerance: float = 1e-12
) -> tuple[np.ndarray, list[torch.Tensor]]:
    """The graph G_π, and for each place j the f with P(X_π(j) = 1 | earlier) = σ(Σ_S fˢ Bˢ).

    With every interaction the logistic regression is saturated, so it has a closed form.
    """
    joint, dag = joint.permute(*order), np.zeros((len(order), len(order)), bool)
    parameters = []
    for place, child in enumerate(order):
        marginal = joint.reshape(*joint.shape[: place + 1], -1).sum(dim=-1)
        f = coefficients(marginal[..., 1].log() - marginal[..., 0].log())
        for axis, parent in enumerate(order[:place]):
            dag[parent, child] = bool(f.select(axis, 1).square().sum() > tolerance)
        parameters.append(f)
    return dag, parameters
