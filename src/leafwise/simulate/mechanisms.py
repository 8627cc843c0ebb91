"""Random mechanisms for a given graph."""

from itertools import combinations

import numpy as np

from leafwise.graph.dag import parents_of
from leafwise.simulate.network import Mechanism, Network


def categorical_network(
    dag: np.ndarray,
    rng: np.random.Generator,
    levels: tuple[int, int] = (3, 6),
    concentration: float | None = None,
) -> Network:
    """The first paper's simulator: each row of a table is normalised U(0, 1) draws.

    With a `concentration` the rows are Dirichlet instead; small values are nearly deterministic.
    """
    sizes = rng.integers(levels[0], levels[1] + 1, len(dag)).tolist()
    parents = parents_of(dag)
    mechanisms = [
        _random_rows(size, len(family), concentration, rng)
        for size, family in zip(sizes, parents, strict=True)
    ]
    return Network.unnamed(sizes, parents, mechanisms)


def _random_rows(
    levels: int, parents: int, concentration: float | None, rng: np.random.Generator
) -> Mechanism:
    """Each row is a hash of its parents' values, so a hub's huge table is never stored."""
    keys = rng.integers(0, 1 << 64, parents, dtype=np.uint64)
    offsets = rng.integers(0, 1 << 64, levels, dtype=np.uint64)

    def mechanism(codes: np.ndarray) -> np.ndarray:
        hashes, row = np.unique((keys[:, None] * codes).sum(axis=0), return_inverse=True)
        rows = _uniform_hash(hashes[:, None] + offsets)
        if concentration is not None:
            from scipy.special import gammaincinv

            rows = gammaincinv(concentration, rows) + 1e-300
        return (rows / rows.sum(axis=1, keepdims=True))[row]

    return mechanism


def _uniform_hash(state: np.ndarray) -> np.ndarray:
    """SplitMix64's finaliser, scaled to (0, 1)."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        state = (state ^ (state >> np.uint64(shift))) * np.uint64(factor)
    return (((state ^ (state >> np.uint64(31))) >> np.uint64(12)) + 0.5) / (1 << 52)


def additive_network(
    dag: np.ndarray, rng: np.random.Generator, levels: tuple[int, int] = (3, 6)
) -> Network:
    """Multinomial logistic mechanisms with no interactions. Each effect is N(0, 0.6²)."""
    sizes, parents = rng.integers(levels[0], levels[1] + 1, len(dag)), parents_of(dag)
    mechanisms = [
        _main_effects(size, sizes[list(family)].tolist(), rng)
        for size, family in zip(sizes.tolist(), parents, strict=True)
    ]
    return Network.unnamed(sizes.tolist(), parents, mechanisms)


def _main_effects(levels: int, parents: list[int], rng: np.random.Generator) -> Mechanism:
    intercept = rng.normal(0, 0.5, levels)
    effects = [rng.normal(0, 0.6, (size, levels)) for size in parents]

    def mechanism(codes: np.ndarray) -> np.ndarray:
        logits = np.tile(intercept, (codes.shape[1], 1))
        for effect, column in zip(effects, codes, strict=True):
            logits += (effect - effect.mean(axis=0))[column]
        odds = np.exp(logits)
        return odds / odds.sum(axis=1, keepdims=True)

    return mechanism


def binary_network(dag: np.ndarray, rng: np.random.Generator, effects: str) -> Network:
    """Logistic mechanisms on products of 0/1 parents, with coefficients ±U(1, 2).

    `second-order` uses every parent and every pair; `highest-order` only the product of all.
    """
    parents = parents_of(dag)
    mechanisms = [_logistic(len(family), effects, rng) for family in parents]
    return Network.unnamed([2] * len(dag), parents, mechanisms)


def _logistic(parents: int, effects: str, rng: np.random.Generator) -> Mechanism:
    sizes = (1, 2) if effects == "second-order" else (parents,)
    terms = [list(term) for size in sizes if size for term in combinations(range(parents), size)]
    coefficients = rng.uniform(1, 2, len(terms)) * rng.choice([-1, 1], len(terms))
    # The intercept centres the log-odds for fair parents, so that no variable is near constant.
    intercept = rng.uniform(-0.5, 0.5) - coefficients @ [0.5 ** len(term) for term in terms]

    def mechanism(codes: np.ndarray) -> np.ndarray:
        log_odds = np.full(codes.shape[1], intercept)
        for term, coefficient in zip(terms, coefficients, strict=True):
            log_odds += coefficient * codes[term].all(axis=0)
        one = 1 / (1 + np.exp(-log_odds))
        return np.stack([1 - one, one], axis=1)

    return mechanism
