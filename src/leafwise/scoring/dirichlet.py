"""The log score of a table of counts [parent configuration, child level].

Under a Dirichlet prior α, each configuration adds Σ log Γ(α + n)/Γ(α) over its cells, less the same
for its total. The adaptive score mixes 16 such priors. They are the inner loop, so that one pass
over the table serves them all, and small counts are tallied and looked up.
"""

import math
from typing import NamedTuple

import numpy as np

from leafwise.counting.special import log, log_gamma, stirling
from leafwise.runtime.compiled import in_place, kernel, subroutine

SCORES = ("adaptive", "bic", "bdeu")
_ADAPTIVE, _BIC = 0, 1

# The adaptive score mixes Dirichlet priors with these concentrations per cell.
AROUND_UNIFORM = (0.01, 0.05, 0.2, 0.6, 1.5, 4.0, 16.0, 100.0)
AROUND_MARGINAL = (0.1, 0.5, 2.0, 6.0, 16.0, 50.0, 200.0, 800.0)
_PLAIN = len(AROUND_UNIFORM)
COMPONENTS = _PLAIN + len(AROUND_MARGINAL)
_TABULATED = 32  # counts below this are looked up
_STIRLING_FROM = 5.0  # below it, Stirling's series is too rough
_NEGLIGIBLE = -20.0  # nats behind the best component
_EM_STEPS = 20


class Prior(NamedTuple):
    """One child's prior. The level after its last stands for a configuration's total."""

    kind: int
    concentration: np.ndarray  # [level, component]
    log_gammas: np.ndarray  # [level, component]: log Γ(concentration)
    rising: np.ndarray  # [level × small count, component]: log Γ(concentration + count) less that
    log_weights: np.ndarray  # [component]
    centre_cost: float  # the constant part of Laplace's price for learning the marginal


def make_prior(score: str, marginal: np.ndarray, weights: np.ndarray | None = None) -> Prior:
    levels = len(marginal)
    centre = (marginal + 0.5) / (marginal.sum() + levels / 2)
    concentration = np.empty((levels + 1, COMPONENTS))
    concentration[:-1, :_PLAIN] = AROUND_UNIFORM
    concentration[:-1, _PLAIN:] = levels * centre[:, None] * AROUND_MARGINAL
    concentration[-1] = concentration[:-1].sum(axis=0)
    log_gammas, rising = _tabulate(concentration)
    return Prior(
        SCORES.index(score),
        concentration,
        log_gammas,
        rising,
        np.full(COMPONENTS, -math.log(COMPONENTS)) if weights is None else np.log(weights),
        math.lgamma(levels / 2) - levels / 2 * math.log(math.pi),
    )


def fit_mixture(components: np.ndarray) -> np.ndarray:
    """Mixture weights by EM from families' log likelihoods [family, component], smoothed."""
    likelihood = np.exp(components - components.max(axis=1, keepdims=True))
    weights = np.full(COMPONENTS, 1 / COMPONENTS)
    for _ in range(_EM_STEPS):
        shares = likelihood * weights
        weights = (shares / shares.sum(axis=1, keepdims=True)).sum(axis=0) + 0.5
        weights /= weights.sum()
    return weights


@kernel
def _tabulate(concentration: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    log_gammas = np.empty((len(concentration), COMPONENTS))
    rising = np.zeros((len(concentration) * _TABULATED, COMPONENTS))
    for level in range(len(concentration)):
        for k in range(COMPONENTS):
            log_gammas[level, k] = log_gamma(concentration[level, k])
        for count in range(1, _TABULATED):
            row = level * _TABULATED + count
            for k in range(COMPONENTS):
                rising[row, k] = rising[row - 1, k] + log(concentration[level, k] + count - 1)
    return log_gammas, rising


@subroutine
def _component_scores(table: np.ndarray, unit: float, prior: Prior, out: np.ndarray) -> None:
    """out[k] = the log marginal likelihood under component k."""
    concentration, log_gammas, rising = prior.concentration, prior.log_gammas, prior.rising
    levels = len(concentration) - 1
    repeats = np.zeros(len(rising), np.int32)  # small counts recur, so they are tallied first
    for k in range(COMPONENTS):
        out[k] = 0.0
    individuals = occupied = np.int64(0)
    small = _TABULATED if unit == 1.0 else 1
    for configuration in range(len(table) // levels):
        start, total = configuration * levels, 0
        for level in range(levels):
            total += table[np.uint64(start + level)]
        individuals += total
        occupied += total > 0
        if total >= small:
            for level in range(levels + 1):
                count = table[np.uint64(start + level)] if level < levels else total
                sign = 1.0 if level < levels else -1.0
                if count < small:
                    repeats[np.uint64(level * _TABULATED + count)] += 1
                elif count * unit >= _STIRLING_FROM:
                    for k in range(len(out)):
                        after = stirling(concentration[level, k] + count * unit)
                        out[k] += sign * (after - log_gammas[level, k])
                else:
                    for k in range(len(out)):
                        after = log_gamma(concentration[level, k] + count * unit)
                        out[k] += sign * (after - log_gammas[level, k])
        elif total:
            repeats[np.uint64(levels * _TABULATED + total)] += 1
            for level in range(levels):
                repeats[np.uint64(level * _TABULATED + table[np.uint64(start + level)])] += 1
    for row in range(len(repeats)):
        if repeats[row]:
            times = repeats[row] if row < levels * _TABULATED else -repeats[row]
            for k in range(len(out)):
                out[k] += times * rising[row, k]
    _charge_for_centre(individuals * unit, occupied, prior, out)


@in_place
def _charge_for_centre(individuals: float, occupied: int, prior: Prior, out: np.ndarray) -> None:
    """A prior centred on the marginal has seen the data, and pays for it (Laplace, Jeffreys)."""
    levels = len(prior.concentration) - 1
    for k in range(_PLAIN, COMPONENTS):
        tightness = prior.concentration[levels, k]
        information = individuals * (1 + tightness) / (tightness + individuals / max(occupied, 1))
        price = (levels - 1) / 2 * log(information / (2 * math.pi) + 1e-9) - prior.centre_cost
        out[k] -= max(price, 0.0)


@subroutine
def _classical(table: np.ndarray, unit: float, levels: int, size: float, is_bic: bool) -> float:
    """BIC, or BDeu with an equivalent sample size of 1, for `size` possible configurations."""
    score = individuals = 0.0
    share = 1 / size / levels
    for start in range(0, len(table), levels):
        total = 0.0
        for cell in range(start, start + levels):
            n = table[cell] * unit
            total += n
            if n:
                score += n * log(n) if is_bic else log_gamma(share + n) - log_gamma(share)
        if total:
            whole = 1 / size
            score -= total * log(total) if is_bic else log_gamma(whole + total) - log_gamma(whole)
        individuals += total
    return score - is_bic * log(max(individuals, 1.0)) / 2 * size * (levels - 1)


@kernel
def table_score(
    table: np.ndarray, unit: float, size: float, prior: Prior, components: np.ndarray
) -> float:
    """table       in   int32 [configuration × child level], in units of `unit` individuals
    size        in   how many configurations are possible, for BIC and BDeu
    components  out  [component]: the log marginal likelihood under each
    """
    if prior.kind != _ADAPTIVE:
        return _classical(table, unit, len(prior.concentration) - 1, size, prior.kind == _BIC)
    _component_scores(table, unit, prior, components)
    top = -np.inf
    for k in range(COMPONENTS):
        top = max(top, components[k] + prior.log_weights[k])
    total = 0.0
    for k in range(COMPONENTS):
        gap = components[k] + prior.log_weights[k] - top
        if gap > _NEGLIGIBLE:
            total += math.exp(gap)
    return top + log(total)
