"""Finds families whose members have little effect one at a time."""

import math

import numpy as np

from leafwise.scoring.subject import Family
from leafwise.search.pool import Pool
from leafwise.search.screen import Screen

NEAR_MISS = 3.0  # nats behind the child's family, within which a find is still pooled
_MOST_PARENTS = 7
_NARROWER_FROM, _NARROWING = 4, 3  # sets of this size are dear, so the beam keeps a third
# A beam whose evidence has stopped growing ends at this size, or at once if it has found much.
_PATIENT_UNTIL, _MUCH_EVIDENCE = 5, 50.0
_MOST_CONFIGURATIONS_PER_ROW = 8  # a sparser table cannot show anything
_MOST_FROM_ONE, _FEWEST_FROM_ONE = 1 / 4, 3  # one set's extensions: of the width, and at least


def beam(pool: Pool, screen: Screen, to_beat: float, among: np.ndarray, width: int) -> float:
    """Grow the `width` most promising sets of each size side by side, and pool the best ones.

    Part of a true family shows a faint dependence, which is enough to keep it in the beam.
    Returns the most that one gains.
    """
    layer, previous, gain = [pool.required], 0.0, -math.inf
    for size in range(1, _MOST_PARENTS + 1):
        layer, evidence = _grow(pool, screen, layer, among, width)
        if not layer:
            break
        gain = max(gain, own := pool.guided(layer[0]) - to_beat)
        if own > -NEAR_MISS:
            pool.offer(layer[:1])
        # A true family's evidence multiplies with each member; chance adds a few nats.
        growing = evidence > previous + math.log(among.sum())
        if not growing and (size >= _PATIENT_UNTIL or previous > _MUCH_EVIDENCE):
            break
        kept = width if size < _NARROWER_FROM else math.ceil(width / _NARROWING)
        layer, previous = layer[:kept], evidence
    return gain


def _grow(
    pool: Pool, screen: Screen, layer: list[Family], among: np.ndarray, width: int
) -> tuple[list[Family], float]:
    """The best sets with one more member, and the evidence for the first."""
    bases, rows = np.array(layer, np.int64), np.arange(len(layer))[:, None]
    most = _MOST_CONFIGURATIONS_PER_ROW * pool.guide.child.individuals
    room = most / screen.levels[bases].prod(axis=1, dtype=float)
    possible = among & (screen.levels <= room[:, None])
    possible[rows, bases] = False
    if bases.shape[1] == 1:  # a pair need not be found again from its other end
        possible[:, bases[:, 0]] &= rows < rows.T
    worthwhile = possible.any(axis=1)
    evidence = np.empty(possible.shape)
    evidence[worthwhile] = screen.evidence(pool.guide.child, bases[worthwhile])
    evidence[~possible] = -np.inf
    from_one = max(int(width * _MOST_FROM_ONE), _FEWEST_FROM_ONE)
    best = np.argsort(-evidence, axis=1, kind="stable")[:, :from_one]
    found = evidence[rows, best].ravel()
    ranked = np.argsort(-found, kind="stable")[: min(2 * width, (found > -np.inf).sum())]
    grown = np.column_stack([bases[ranked // best.shape[1]], best.ravel()[ranked]])
    return list(dict.fromkeys(map(tuple, np.sort(grown).tolist()))), found.max(initial=0.0)
