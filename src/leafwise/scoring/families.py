"""Scores of a child's families. All one-parent extensions of a set share its counting work."""

import math
from collections.abc import Sequence

import numpy as np

from leafwise.counting.counts import (
    combine,
    configurations,
    count_bits,
    count_common,
    intersect,
    refine,
    scatter,
)
from leafwise.counting.sample import Child, Sample
from leafwise.runtime.compiled import kernel
from leafwise.scoring.additive import additive_score
from leafwise.scoring.linear import linear_scores
from leafwise.scoring.scores import COMPONENTS, LINEAR, Prior, make_prior, table_score

# A popcount over this many words costs as much as scattering one row.
_WORDS_PER_ROW = 2.2


@kernel
def extension_scores(
    sample: Sample,
    child: Child,
    prior: Prior,
    base: np.ndarray,
    extras: np.ndarray,
    components: np.ndarray,
) -> np.ndarray:
    """The score of base + extra as a table, for each extra.

    The last one's mixture stays in `components`.
    """
    codes, levels, bits, first_level, correlations, first_dummy = sample
    if prior.kind == LINEAR:
        return linear_scores(correlations, first_dummy, child, base, extras)
    rows, words, child_levels = codes.shape[1], bits.shape[1], levels[child.variable]
    possible = 1.0
    for parent in base:
        possible *= levels[parent]
    scores = np.empty(len(extras))
    cells, totals = child.bits, np.empty(0, np.int64)
    index = base_cells = row_cells = np.empty(0, np.uint32)
    size, one, room = np.int64(0), np.int64(1), np.empty(0, np.int32)
    for place in range(len(extras)):
        extra = extras[place]
        # Building the base's bit sets costs about two more popcounts each.
        passes = possible * child_levels * (levels[extra] - 1 + 2 / len(extras))
        by_bits = words > 0 and passes * (words + 24) < _WORDS_PER_ROW * rows
        if by_bits and not len(totals):
            for parent in base:
                cells = intersect(cells, bits[first_level[parent] :][: levels[parent]])
            totals = np.empty(len(cells), np.int64)
            for cell in range(len(cells)):
                totals[cell] = count_common(cells[cell], cells[cell])
        if not by_bits and not size:
            index, size = configurations(codes, levels, base)
            base_cells, row_cells = np.empty(rows, np.uint32), np.empty(rows, np.uint32)
            combine(index, child_levels, codes[child.variable], one, base_cells)
        found = (np.int64(possible) if by_bits else size) * levels[extra]
        if not by_bits and found <= 2 * rows:
            combine(base_cells, one, codes[extra], size * child_levels, row_cells)
        elif not by_bits:
            found = refine(index, size, codes[extra], levels[extra], row_cells)
            combine(row_cells, child_levels, codes[child.variable], one, row_cells)
        if len(room) < found * child_levels:
            room = np.empty(2 * found * child_levels, np.int32)
        table = room[: found * child_levels]
        if by_bits:
            count_bits(cells, totals, bits[first_level[extra] :][: levels[extra]], table)
        else:
            scatter(row_cells, child.weights, table)
        scores[place] = table_score(table, child.unit, possible * levels[extra], prior, components)
    return scores


@kernel
def _gather(
    sample: Sample, child: Child, family: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The parents' codes in each configuration, their levels, and the child's counts."""
    codes, levels = sample.codes, sample.levels
    index, size = configurations(codes, levels, family)
    counts, example = np.zeros((size, levels[child.variable])), np.zeros(size, np.int64)
    column = codes[child.variable]
    for row in range(len(index)):
        counts[index[row], column[row]] += child.weights[row] * child.unit
        example[index[row]] = row
    parents, sizes = np.empty((len(family), size), np.uint8), np.empty(len(family), np.int64)
    for place, parent in enumerate(family):
        sizes[place] = levels[parent]
        for configuration in range(size):
            parents[place, configuration] = codes[parent, example[configuration]]
    return parents, sizes, counts


class FamilyScorer:
    """The log marginal likelihood of one child under any parents."""

    def __init__(
        self, sample: Sample, child: Child, score: str, mixture: np.ndarray | None = None
    ) -> None:
        self.sample, self.child, self.name = sample, child, score
        column, levels = sample.codes[child.variable], sample.levels[child.variable]
        self.marginal = np.bincount(column, child.weights, levels) * child.unit
        self.prior = make_prior(score, self.marginal, mixture)

    def extensions(
        self, base: Sequence[int], extras: np.ndarray, components: np.ndarray | None = None
    ) -> np.ndarray:
        room = np.empty(COMPONENTS) if components is None else components
        parents = np.array(base, np.int64)
        return extension_scores(self.sample, self.child, self.prior, parents, extras, room)

    def as_table(self, parents: Sequence[int], components: np.ndarray | None = None) -> float:
        last = parents[-1] if parents else len(self.sample.levels) - 1
        score = float(self.extensions(parents[:-1], np.array([last]), components)[0])
        if parents or self.name != "adaptive":
            return score
        # Among thousands of parent sets, some chance one would beat the marginal. So no parents
        # gets a head start, or exact uniformity if that is better. The head start is the same for
        # every variable, and so does not sway which of them is a root.
        return max(score + 1.5, 1 - self.child.individuals * math.log(len(self.marginal)))

    def as_additive(self, parents: Sequence[int], to_beat: float) -> float:
        """-inf where that form does not apply, or cannot reach `to_beat`."""
        if len(parents) < 2 or self.name != "adaptive":
            return -math.inf
        gathered = _gather(self.sample, self.child, np.array(parents))
        return additive_score(*gathered, self.prior, to_beat)[0]
