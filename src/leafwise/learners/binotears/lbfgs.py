"""L-BFGS that backtracks out of a barrier, where torch's and scipy's line searches fail."""

from collections import deque
from collections.abc import Callable

import torch

_FLAT = 1e-6  # a step that gains less is flat, and three in a row end the descent


def minimise(
    objective: Callable[[torch.Tensor], torch.Tensor], x: torch.Tensor, iterations: int
) -> torch.Tensor:
    history: deque[tuple[torch.Tensor, torch.Tensor, float]] = deque(maxlen=8)
    x = x.detach().requires_grad_()
    value = objective(x)
    gradient, flat_steps = torch.autograd.grad(value, x)[0], 0
    for _ in range(iterations):
        direction = -_precondition(gradient, history)
        slope = float(gradient @ direction)
        for halvings in range(25):
            moved = (x.detach() + direction / 2**halvings).requires_grad_()
            lower = objective(moved)
            if lower <= value + 1e-4 * slope / 2**halvings:
                break
        else:
            break
        new_gradient = torch.autograd.grad(lower, moved)[0]
        step, change = (moved - x).detach(), new_gradient - gradient
        if (curvature := float(step @ change)) > 1e-12:
            history.append((step, change, curvature))
        flat_steps = flat_steps + 1 if value - lower < _FLAT else 0
        x, value, gradient = moved, lower, new_gradient
        if flat_steps == 3:
            break
    return x.detach()


def _precondition(
    gradient: torch.Tensor, history: deque[tuple[torch.Tensor, torch.Tensor, float]]
) -> torch.Tensor:
    shares = []
    for step, change, curvature in reversed(history):
        shares.append(step @ gradient / curvature)
        gradient = gradient - shares[-1] * change
    if history:
        gradient = gradient * (history[-1][2] / history[-1][1].square().sum())
    for (step, change, curvature), share in zip(history, reversed(shares), strict=True):
        gradient = gradient + (share - change @ gradient / curvature) * step
    return gradient
