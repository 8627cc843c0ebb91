"""Program (2) and its central path, one function per equation."""

import math
from collections.abc import Callable, Sequence

import torch

from leafwise.learners.binotears.design import Design
from leafwise.learners.binotears.lbfgs import minimise

# DAGMA's central path: the score's weight μ, and the log-determinant's s.
_PATH = ((10.0, 1.0), (1.0, 0.9), (0.1, 0.8), (0.01, 0.7), (0.001, 0.6))


def negative_log_likelihood(h: torch.Tensor, design: Design) -> torch.Tensor:
    """ℓ(Hⱼ) = −mean log softmax(Σ_S h^{S,j} Bˢ(x))[xⱼ]"""
    logits = design.baseline + design.contrasts @ h @ design.features
    return -(design.shares * logits.log_softmax(dim=0)).sum(dtype=torch.float64)


def adjacency(h: Sequence[torch.Tensor], designs: Sequence[Design]) -> torch.Tensor:
    """[W(H)]ᵢⱼ = Σ_{S∋i} ‖h^{S,j}‖². No term of j's design has j in it: no self-loops."""
    pairs = zip(h, designs, strict=True)
    return torch.stack([design.membership @ hj.square().sum(dim=0) for hj, design in pairs], dim=1)


def quasi_mcp(t: torch.Tensor, penalty: float, delta: float) -> torch.Tensor:
    """pen(t) = λ (|t| − t²/2δ) for |t| < δ, and λδ/2 beyond"""
    inside = t.abs().clamp(max=delta)
    return penalty * (inside - inside.square() / (2 * delta))


def acyclicity(w: torch.Tensor, s: float = 1.0) -> torch.Tensor:
    """h(W) = −log det(sI − W) + p log s; infinite where W's spectral radius reaches s"""
    barrier = s * torch.eye(len(w), dtype=torch.float64, device=w.device) - w
    with torch.no_grad():
        reach, singular = torch.linalg.solve_ex(barrier, torch.ones_like(barrier[0]))
    if singular or not (reach > 0).all():
        return barrier.new_tensor(math.inf)
    return len(w) * math.log(s) - torch.linalg.slogdet(barrier)[1]


def follow_path(
    designs: Sequence[Design], penalty: float, delta: float, iterations: int
) -> torch.Tensor:
    """min ℓ(H) + pen(W(H)) + h(W(H))/μ for falling μ. Returns the last W."""
    flat, unflatten = _zeros(designs)
    for weight, s in _PATH:

        def objective(flat: torch.Tensor, weight: float = weight, s: float = s) -> torch.Tensor:
            h = unflatten(flat)
            w = adjacency(h, designs)
            # The penalty starts after the first stage: at zero it would hold every edge down.
            price = quasi_mcp(w, penalty, delta).sum() * (weight < _PATH[0][0])
            return sum(map(negative_log_likelihood, h, designs)) + price + acyclicity(w, s) / weight

        while not objective(flat).isfinite():
            flat = 0.9 * flat
        flat = minimise(objective, flat, iterations)
    return adjacency(unflatten(flat), designs)


def _zeros(
    designs: Sequence[Design],
) -> tuple[torch.Tensor, Callable[[torch.Tensor], list[torch.Tensor]]]:
    """H = 0 as one vector, and the function that cuts such a vector into each variable's matrix."""
    shapes = [(design.contrasts.shape[1], len(design.features)) for design in designs]
    sizes = [math.prod(shape) for shape in shapes]

    def unflatten(flat: torch.Tensor) -> list[torch.Tensor]:
        return [part.view(shape) for part, shape in zip(flat.split(sizes), shapes, strict=True)]

    return designs[0].features.new_zeros(sum(sizes)), unflatten
