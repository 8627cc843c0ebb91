"""A quick stand-in for the log Bayes factor of a faint dependence, for all extensions at once.

It is Pearson's chi-square, with each row's agreement with itself taken out and the smallest
configurations damped, so that it stays true on sparse tables. Every level of every variable has
a lane, and the rows of one cell are summed across all lanes by vector additions.
"""

import math

import numpy as np

from leafwise.counting.counts import combine, configurations
from leafwise.counting.instructions import BYTE_LANES, add_bits
from leafwise.counting.sample import Child, Sample, draw_individuals
from leafwise.runtime.compiled import kernel, subroutine

_MOST_ROWS = 250_000
_MOST_BYTES = 128_000_000
_DAMPING_ROWS = 10  # a configuration with fewer rows counts for less than half
_BYTE_HOLDS = 128  # a power of two, which is quick to divide by


class Screen:
    """The individuals, or a sample of a large table's. Their sampling weights are not used."""

    def __init__(self, sample: Sample, counts: np.ndarray, rng: np.random.Generator) -> None:
        self.levels = sample.levels
        words = -(-int(self.levels.sum()) // BYTE_LANES)
        self.lanes = words * BYTE_LANES
        most = min(_MOST_ROWS, _MOST_BYTES // self.lanes)
        self.rows = np.sort(draw_individuals(counts, most, rng))
        self.codes = sample.codes.take(self.rows, axis=1)
        self.one_hot = _one_hot(self.codes, sample.first_level, words)

    def evidence(self, child: Child, bases: np.ndarray) -> np.ndarray:
        """[base, variable]: for the child depending on the base and the variable together."""
        usable = np.flatnonzero(child.weights[self.rows] > 0).astype(np.uint32)
        column, levels = self.codes[child.variable], self.levels[child.variable]
        rarity = (len(usable) + levels / 2) / (np.bincount(column[usable], minlength=levels) + 0.5)
        evidence = np.empty((len(bases), len(self.levels)))
        _screen_all(
            self.codes, self.levels, self.one_hot, column, usable, rarity, bases, evidence
        )  # fmt: skip
        return evidence


@kernel
def _one_hot(codes: np.ndarray, first_level: np.ndarray, words: int) -> np.ndarray:
    """uint32 [row, word], with a bit for each lane."""
    one_hot = np.zeros((codes.shape[1], words), np.uint32)
    for variable in range(len(codes)):
        for row in range(len(one_hot)):
            lane = first_level[variable] + codes[variable, row]
            one_hot[row, lane // BYTE_LANES] |= 1 << (lane % BYTE_LANES)
    return one_hot


@kernel
def _screen_all(
    codes: np.ndarray,
    levels: np.ndarray,
    one_hot: np.ndarray,
    column: np.ndarray,
    usable: np.ndarray,
    rarity: np.ndarray,
    bases: np.ndarray,
    evidence: np.ndarray,
) -> None:
    """codes     in   [variable, row]
    one_hot   in   [row, word]
    column    in   [row]: the child's codes
    usable    in   the rows that count
    rarity    in   [child level]: 1 / its share
    bases     in   [base, member]
    evidence  out  [base, variable]
    """
    tallies = np.empty((len(one_hot) + 1, one_hot.shape[1] * BYTE_LANES), np.uint8)
    for place in range(len(bases)):
        cells, size = configurations(codes, levels, bases[place])
        combine(cells, len(rarity), column, np.int64(1), cells)
        latest, earlier, sizes = _tally(one_hot, usable, cells, size * len(rarity), tallies)
        excess, spread, occupied = _lane_sums(tallies, latest, earlier, sizes, rarity)
        _pool_lanes(excess, spread, occupied, levels, len(rarity) - 1.0, evidence[place])


@subroutine
def _pool_lanes(
    excess: np.ndarray,
    spread: np.ndarray,
    occupied: np.ndarray,
    levels: np.ndarray,
    child_freedom: float,
    evidence: np.ndarray,
) -> None:
    """evidence[variable], from the sums [lane] of its levels."""
    lane = 0
    for variable in range(len(levels)):
        # The first term allows for the marginal having been fitted to these rows.
        above, variance, strata = child_freedom, 0.0, -1.0
        for _ in range(levels[variable]):
            above, variance = above + excess[lane], variance + spread[lane]
            strata += occupied[lane]
            lane += 1
        freedom = max(child_freedom * strata, 1.0)
        # The chi-square with this z-score, as a share of its degrees of freedom above 1.
        share = max(above / math.sqrt(max(child_freedom * variance, 0.5) * freedom), 0.0)
        evidence[variable] = freedom / 2 * (share - math.log1p(share))


@subroutine
def _tally(
    one_hot: np.ndarray, rows: np.ndarray, cells: np.ndarray, size: int, tallies: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sum each cell's rows into tallies of bytes, and start another before one can overflow.

    Returns each cell's latest tally, each tally's predecessor (0 for none) and each cell's size.
    """
    latest, sizes = np.zeros(size, np.uint32), np.zeros(size, np.uint32)
    earlier, lanes, used = np.empty(len(tallies), np.uint32), tallies.shape[1], 0
    for row in rows:
        cell = cells[row]
        if sizes[cell] % _BYTE_HOLDS == 0:
            used += 1
            earlier[used], latest[cell] = latest[cell], used
            for lane in range(lanes):
                tallies[used, lane] = 0
        sizes[cell] += 1
        at = latest[cell] * lanes
        for word in range(one_hot.shape[1]):
            add_bits(tallies, at + word * BYTE_LANES, one_hot[row, word])
    return latest, earlier, sizes


@subroutine
def _lane_sums(
    tallies: np.ndarray,
    latest: np.ndarray,
    earlier: np.ndarray,
    sizes: np.ndarray,
    rarity: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Over the configurations: the agreements above chance, their variance, and how many count."""
    lanes, levels, one = tallies.shape[1], len(rarity), np.float32(1)
    excess, spread = np.zeros(lanes, np.float32), np.zeros(lanes, np.float32)
    totals, agreements = np.zeros(lanes, np.float32), np.zeros(lanes, np.float32)
    occupied, carried = np.zeros(lanes, np.float32), np.zeros(lanes, np.float32)
    for first in range(0, len(sizes), levels):
        size = 0
        for level in range(levels):
            size += sizes[first + level]
        if size < 2:
            continue
        for level in range(levels):
            tally, weight = latest[first + level], np.float32(rarity[level])
            if not tally:
                continue
            while earlier[tally]:
                for lane in range(lanes):
                    carried[lane] += tallies[tally, lane]
                tally = earlier[tally]
            for lane in range(lanes):
                count, carried[lane] = carried[lane] + np.float32(tallies[tally, lane]), 0
                agreements[lane] += count * (count - one) * weight
                totals[lane] += count
        for lane in range(lanes):
            total = totals[lane]
            pairs, damping = total * (total - one), one / (total + np.float32(_DAMPING_ROWS))
            excess[lane] += damping * (agreements[lane] - pairs)
            spread[lane] += damping * damping * pairs
            occupied[lane] += np.float32(total > one)
            totals[lane] = agreements[lane] = 0
    return excess, spread, occupied
