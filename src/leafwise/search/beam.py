"""Finds families whose members have little effect one at a time."""

import math
from collections.abc import Sequence

import numpy as np

from leafwise.search.pool import Family, Pool
from leafwise.search.screen import Screen

_MOST_PARENTS = 7


def beam_widths(
    pools: Sequence[Pool], scores: np.ndarray, screen: Screen, widest: float, seconds: float
) -> np.ndarray:
    """Share out the budget: most to the variables that look like noise, as a hidden child does."""
    count = len(pools)
    marginals = [pool.scorer.marginal for pool in pools]
    uniform = np.maximum([marginal.sum() * math.log(len(marginal)) for marginal in marginals], 1)
    randomness = -scores / uniform
    explained = (scores - [pool.memo.scores[0] for pool in pools]) / uniform > 0.02
    widths = np.empty(count)
    widths[np.lexsort((-randomness, explained))] = widest / (1 + np.arange(count) / 4)
    widths = np.where(explained, widest / 50, np.maximum(widths, widest / 20))
    widths[explained & (randomness < 0.3)] = 0
    cost = 3.5 * widths.sum() * (len(screen.rows) + 2000) * (5e-9 + screen.lanes * 4e-11)
    return np.rint(widths * min(1, seconds / (cost + 1e-9))).astype(int)


def beam(pool: Pool, screen: Screen, to_beat: float, among: np.ndarray, width: int) -> None:
    """Grow the `width` most promising sets of each size side by side, and pool the best ones.

    Part of a true family shows a faint dependence, which is enough to keep it in the beam.
    """
    if not width:
        return
    layer, previous = [pool.required], 0.0
    for size in range(1, _MOST_PARENTS + 1):
        layer, evidence = _grow(pool, screen, layer, among, width)
        if not layer:
            break
        pool.offer(layer[:1], to_beat - 3)
        # A true family's evidence multiplies with each member; chance adds a few nats.
        growing = evidence > previous + math.log(among.sum())
        if not growing and (size >= 5 or previous > 50):
            break
        layer, previous = layer[: width if size < 4 else -(-width // 3)], evidence


def _grow(
    pool: Pool, screen: Screen, layer: list[Family], among: np.ndarray, width: int
) -> tuple[list[Family], float]:
    """The best sets with one more member, and the evidence for the first."""
    bases, rows = np.array(layer, np.int64), np.arange(len(layer))[:, None]
    # A set with far more configurations than there are rows cannot show anything.
    room = 8 * pool.scorer.child.individuals / screen.levels[bases].prod(axis=1, dtype=float)
    possible = among & (screen.levels <= room[:, None])
    possible[rows, bases] = False
    if bases.shape[1] == 1:  # a pair need not be found again from its other end
        possible[:, bases[:, 0]] &= rows < rows.T
    worthwhile = possible.any(axis=1)
    evidence = np.empty(possible.shape)
    evidence[worthwhile] = screen.evidence(pool.scorer.child, bases[worthwhile])
    evidence[~possible] = -np.inf
    best = np.argsort(-evidence, axis=1, kind="stable")[:, : max(width // 4, 3)]
    found = evidence[rows, best].ravel()
    ranked = np.argsort(-found, kind="stable")[: min(2 * width, (found > -np.inf).sum())]
    grown = np.column_stack([bases[ranked // best.shape[1]], best.ravel()[ranked]])
    return list(dict.fromkeys(map(tuple, np.sort(grown).tolist()))), found.max(initial=0.0)
