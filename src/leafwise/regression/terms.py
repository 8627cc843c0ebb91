"""One term of a multinomial regression: a weight for each level and each input configuration."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

Inputs = tuple[int, ...]


def configuration_index(codes: np.ndarray, levels: np.ndarray, inputs: Sequence[int]) -> np.ndarray:
    index = np.zeros(codes.shape[1], np.int64)
    for variable in inputs:
        index = index * levels[variable] + codes[variable]
    return index


@dataclass
class Term:
    index: torch.Tensor  # [row]: its configuration
    weights: torch.Tensor  # [level, configuration]
    uncertainty: torch.Tensor  # the weights' posterior variances
    evidence: float = 0.0  # the log Bayes factor for having the term
    complexity: float = 0.0  # Occam's factor: what the term costs in log marginal likelihood
    spent: float = 0.0  # the share of its degrees of freedom that shrinkage leaves it
    _observed: torch.Tensor | None = None  # collected at the first update

    def spread(self, values: torch.Tensor) -> torch.Tensor:
        """[level, configuration] -> [level, row]."""
        return values.index_select(1, self.index)

    def collect(self, values: torch.Tensor) -> torch.Tensor:
        """[level, row] -> sums [level, configuration]."""
        return torch.zeros_like(self.weights).index_add_(1, self.index, values)

    def update(self, observed: torch.Tensor, expected: torch.Tensor) -> torch.Tensor:
        """One Newton step on the cross entropy, and return its change to the logits.

        The weights have a normal prior whose variance is fitted too, so a term that explains
        nothing shrinks to zero.
        """
        if self._observed is None:
            self._observed = self.collect(observed)
        curvature = self.collect(expected) + 1e-6
        pull = self._observed - curvature + curvature * self.weights
        free = 1 - curvature / curvature.sum(dim=0)  # a softmax ignores a common shift
        damped = curvature + 0.5
        excess = ((pull.square() - curvature * free) / damped).sum()
        scale = (curvature.square() * free / damped).sum()
        variance = (excess / scale.clamp(min=1e-9)).clamp(1e-9, 25.0)
        stiffness = 1 + variance * curvature
        self.uncertainty = variance / stiffness
        step = (pull * self.uncertainty - self.weights).clamp(-2.0, 2.0)
        self.weights = self.weights + step
        occam = (free * stiffness.log()).sum() / 2
        self.evidence = float((pull.square() * self.uncertainty).sum() / 2 - occam)
        self.complexity = float(occam + self.weights.square().sum() / (2 * variance))
        self.spent = float(1 - (free / stiffness).sum() / free.sum().clamp(min=1e-9))
        return self.spread(step)
