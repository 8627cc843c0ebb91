"""Finds families whose members have no effect at all one at a time."""

import math
from collections.abc import Sequence

import numpy as np

from leafwise.counting.counts import configurations
from leafwise.counting.instructions import popcount
from leafwise.counting.sample import Child, Sample, draw_individuals, pack_bits
from leafwise.runtime.compiled import kernel
from leafwise.scoring.subject import Family

_PARITY_ROWS = 1024  # enough to show a parity with a third of its bits flipped
_MOST_BIAS = 0.2  # of a balanced bit, from a half
_QUIET = 3.5  # standard deviations; a stronger member would have been found alone


class ParityScreen:
    """Finds parities of two or three variables by XOR and popcount on a sample of the rows."""

    def __init__(self, sample: Sample, counts: np.ndarray, rng: np.random.Generator) -> None:
        self.rows = draw_individuals(counts, _PARITY_ROWS, rng)
        self.sample, self.chance = sample, rng.random(len(self.rows))
        columns = sample.codes[:, self.rows]
        halves = np.array([_half_of_levels(column)[column] for column in columns])
        self.bits = pack_bits(halves)
        # A parity hides only behind balanced bits: a biased member shows in the others' margins.
        self.balanced = np.abs(halves.mean(axis=1) - 0.5) < _MOST_BIAS

    def suspects(
        self, child: Child, parents: Family, among: np.ndarray, work: float
    ) -> list[Family]:
        """The pair and the triple that agree most with what the parents leave unexplained.

        Tries at most `work` sets of each size.
        """
        unexplained = pack_bits(self._fair_residual(child, parents)[None])[0]
        alone = np.abs(2.0 * np.bitwise_count(self.bits ^ unexplained).sum(axis=1) - len(self.rows))
        faint = alone < _QUIET * math.sqrt(len(self.rows))
        quiet = np.flatnonzero(among & self.balanced & faint)
        found = []
        for size in (2, 3):
            tuples = math.comb(len(quiet), size)
            if 0 < tuples <= work:
                members = np.empty(3, np.int64)
                excess = _best_parity(unexplained, self.bits[quiet], len(self.rows), size, members)
                if excess**2 > 2 * len(self.rows) * (math.log(tuples) + 1):
                    found.append(tuple(quiet[members[:size]].tolist()))
        return found

    def _fair_residual(self, child: Child, parents: Sequence[int]) -> np.ndarray:
        """A fair bit independent of the parents: is the child in its distribution's upper half?"""
        codes = self.sample.codes
        levels, column = self.sample.levels[child.variable], codes[child.variable, self.rows]
        sampled = np.ascontiguousarray(codes[list(parents)][:, self.rows])
        sizes = self.sample.levels[list(parents)]
        index, size = configurations(sampled, sizes, np.arange(len(parents)))
        table = np.bincount(index * levels + column, minlength=size * levels).reshape(size, levels)
        below = table.cumsum(axis=1)[index, column] - self.chance * table[index, column]
        return 2 * below > table.sum(axis=1)[index]


def _half_of_levels(column: np.ndarray) -> np.ndarray:
    totals = np.bincount(column)
    return 2 * totals.cumsum() - totals > len(column)


@kernel
def _best_parity(
    target: np.ndarray, bits: np.ndarray, rows: int, size: int, members: np.ndarray
) -> int:
    """The largest |agreements − disagreements| of `target` with the XOR of `size` of the bits.

    target   in   uint64 [word]
    bits     in   uint64 [variable, word]
    members  out  [3]: the best set, in its first `size` places
    """
    best, partial = -1, np.empty(len(target), np.uint64)
    for a in range(len(bits)):
        for b in range(a + 1, len(bits) if size == 3 else a + 2):
            for word in range(len(target)):
                partial[word] = target[word] ^ bits[a, word]
                if size == 3:
                    partial[word] ^= bits[b, word]
            for c in range(b + size - 2, len(bits)):
                ones = 0
                for word in range(len(target)):
                    ones += popcount(partial[word] ^ bits[c, word])
                if abs(2 * ones - rows) > best:
                    best = abs(2 * ones - rows)
                    members[0], members[1], members[2] = a, c, b
    return best
