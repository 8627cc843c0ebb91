"""Measures of randomness. Each maps probabilities [level, row] to one value a row."""

from collections.abc import Callable

import numpy as np


def entropy(p: np.ndarray, log_p: np.ndarray) -> np.ndarray:
    """−Σ p log p"""
    return -(p * log_p).sum(axis=0)


def variance(p: np.ndarray, log_p: np.ndarray) -> np.ndarray:
    """−Σ p (log p − μ)², with μ = Σ p log p (Corollary 4.6)"""
    return -(p * (log_p + entropy(p, log_p)) ** 2).sum(axis=0)


def log_sum(p: np.ndarray, log_p: np.ndarray) -> np.ndarray:
    """Σ log p"""
    return log_p.sum(axis=0)


def kl(p: np.ndarray, log_p: np.ndarray) -> np.ndarray:
    """−KL(p ‖ uniform) − KL(uniform ‖ p) (Proposition 4.7)"""
    return entropy(p, log_p) + log_p.mean(axis=0)


MEASURES: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "variance": variance,
    "kl": kl,
    "entropy": entropy,
    "log-sum": log_sum,
}


def expected_randomness(p: np.ndarray, weights: np.ndarray) -> list[float]:
    """Every measure's mean over the rows. `p` has the variable's own levels and no padding."""
    log_p = np.log(np.maximum(p, 1e-12))
    total = weights.sum()
    return [float((measure(p, log_p) * weights).sum() / total) for measure in MEASURES.values()]
