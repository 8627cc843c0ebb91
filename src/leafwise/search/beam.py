"""Finds families whose members have little effect one at a time."""

import math
from collections.abc import Sequence

import numpy as np

from leafwise.compiled import kernel
from leafwise.counting.families import FamilyScorer, extension_scores
from leafwise.counting.sample import Child, Sample
from leafwise.counting.scores import COMPONENTS, Prior
from leafwise.search.pool import Family, Pool

_MOST_PARENTS = 7


def beam_widths(
    pools: Sequence[Pool], scores: np.ndarray, widest: int, seconds: float
) -> np.ndarray:
    """Share out the budget: most to the variables that look like noise, as a hidden child does."""
    sample, count = pools[0].scorer.sample, len(pools)
    marginals = [pool.scorer.marginal for pool in pools]
    uniform = np.maximum([marginal.sum() * math.log(len(marginal)) for marginal in marginals], 1)
    randomness = -scores / uniform
    explained = (scores - [pool.memo.scores[0] for pool in pools]) / uniform > 0.02
    widths = np.empty(count)
    widths[np.lexsort((-randomness, explained))] = widest / (1 + np.arange(count) / 4)
    widths = np.where(explained, widest / 32, np.maximum(widths, widest / 10))
    widths[explained & (randomness < 0.3)] = 0
    by_scatter = min(sample.levels[:-1].mean() ** 4 / 150, 1)
    cost = 3.5 * widths.sum() * count * (0.5e-6 + by_scatter * sample.codes.shape[1] * 1e-9)
    return np.rint(widths * min(1, seconds / (cost + 1e-9))).astype(int)


def beam(pool: Pool, to_beat: float, among: np.ndarray, width: int) -> None:
    """Grow the `width` most promising sets of each size side by side, and pool the best ones.

    Part of a true family shows a faint dependence, which is enough to keep it in the beam.
    """
    if not width:
        return
    screen = FamilyScorer(pool.scorer.sample, pool.scorer.child, "screen")
    candidates = np.flatnonzero(among)
    layer, previous = [pool.required], 0.0
    for size in range(1, _MOST_PARENTS + 1):
        layer, evidence = _grow(screen, layer, candidates, width, size == 2)
        if not layer:
            break
        pool.offer(layer[:1], to_beat - 3)
        # A true family's evidence multiplies with each member; chance adds a few nats.
        growing = evidence > previous + math.log(len(candidates))
        if not growing and (size >= 5 or previous > 50):
            break
        layer, previous = layer[: width if size < 4 else -(-width // 3)], evidence


def _grow(
    screen: FamilyScorer, layer: list[Family], candidates: np.ndarray, width: int, pairs: bool
) -> tuple[list[Family], float]:
    """The best sets with one more member, and the evidence for the first."""
    bases, most_configurations = np.array(layer, np.int64), 8 * screen.marginal.sum()
    evidence = _extend_all(
        screen.sample, screen.child, screen.prior, bases, candidates, most_configurations, pairs
    )
    best = np.argsort(-evidence, axis=1, kind="stable")[:, : max(width // 4, 3)]
    found = np.take_along_axis(evidence, best, axis=1).ravel()
    ranked = np.argsort(-found, kind="stable")[: min(2 * width, (found > -np.inf).sum())]
    grown = np.column_stack(
        [bases[ranked // max(best.shape[1], 1)], candidates[best.ravel()[ranked]]]
    )
    return list(dict.fromkeys(map(tuple, np.sort(grown).tolist()))), found.max(initial=0.0)


@kernel
def _extend_all(
    sample: Sample,
    child: Child,
    prior: Prior,
    bases: np.ndarray,
    candidates: np.ndarray,
    most_configurations: float,
    pairs: bool,
) -> np.ndarray:
    """The evidence [base, candidate], or -inf where that extension is not tried."""
    evidence, components = np.empty((len(bases), len(candidates))), np.empty(COMPONENTS)
    last_used = np.empty(len(sample.levels), np.int64)
    last_used[:] = -1
    places, extras = np.empty_like(candidates), np.empty_like(candidates)
    for row in range(len(bases)):
        room, count = most_configurations, 0
        for member in bases[row]:
            room /= sample.levels[member]
            last_used[member] = row
        for place, extra in enumerate(candidates):
            evidence[row, place] = -np.inf
            # A pair need not be found again from its other end.
            if last_used[extra] < (0 if pairs else row) and sample.levels[extra] <= room:
                places[count], extras[count] = place, extra
                count += 1
        found = extension_scores(sample, child, prior, bases[row], extras[:count], components)
        for place in range(count):
            evidence[row, places[place]] = found[place]
    return evidence
