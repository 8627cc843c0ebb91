"""A family as a full table, with a free distribution in each configuration of the parents.

All the one-parent extensions of a set share its counting work. A small table is counted by
intersecting bit sets of rows, and a larger one by scattering the rows into its cells.
"""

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
from leafwise.runtime.compiled import in_place, kernel, subroutine
from leafwise.scoring.dirichlet import COMPONENTS, Prior, table_score
from leafwise.scoring.subject import Family, Subject

_WORDS_PER_ROW = 2.2  # a popcount over this many words costs as much as scattering one row
_WORDS_TO_START = 24  # and starting its loop as much as this many


def table_form(
    subject: Subject, parents: Family, floor: float, components: np.ndarray | None = None
) -> float:
    if not parents:
        return subject.empty
    room, members = np.empty(COMPONENTS) if components is None else components, np.array(parents)
    sample, child = subject.layouts.sample, subject.child
    return extension_scores(sample, child, subject.prior, members[:-1], members[-1:], room)[0]


@kernel
def extension_scores(
    sample: Sample,
    child: Child,
    prior: Prior,
    base: np.ndarray,
    extras: np.ndarray,
    components: np.ndarray,
) -> np.ndarray:
    """[extra]: the score of base + extra as a table.

    base, extras  in   [parent]
    components    out  [component]: the last extra's log likelihood under each
    """
    levels, child_levels = sample.levels, sample.levels[child.variable]
    possible = 1.0
    for parent in base:
        possible *= levels[parent]
    scores, room = np.empty(len(extras)), np.empty(0, np.int32)
    # Each way of counting prepares the base when it is first chosen.
    sets, totals = child.bits, np.empty(0, np.int64)
    index = base_cells = cells = np.empty(0, np.uint32)
    size = np.int64(0)
    for place, extra in enumerate(extras):
        by_bits = _bits_pay(child, possible * child_levels, levels[extra], len(extras))
        if by_bits:
            if not len(totals):
                sets, totals = _base_sets(sample, child, base)
            found = np.int64(possible) * levels[extra]
        else:
            if not size:
                index, size = configurations(sample.codes, levels, base)
                base_cells, cells = np.empty_like(index), np.empty_like(index)
                combine(index, child_levels, sample.codes[child.variable], np.int64(1), base_cells)
            found = _extend_cells(sample, child, index, size, base_cells, extra, cells)
        if len(room) < found * child_levels:
            room = np.empty(2 * found * child_levels, np.int32)
        table = room[: found * child_levels]
        if by_bits:
            splitters = sample.bits[sample.first_level[extra] :][: levels[extra]]
            count_bits(sets, totals, splitters, table)
        else:
            scatter(cells, child.weights, table)
        scores[place] = table_score(table, child.unit, possible * levels[extra], prior, components)
    return scores


@in_place
def _bits_pay(child: Child, base_cells: float, extra_levels: int, extras: int) -> bool:
    """Building the base's bit sets costs about two more popcounts each, which the extras share."""
    words, passes = child.bits.shape[1], base_cells * (extra_levels - 1 + 2 / extras)
    return words > 0 and passes * (words + _WORDS_TO_START) < _WORDS_PER_ROW * len(child.weights)


@subroutine
def _base_sets(sample: Sample, child: Child, base: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows in each cell of the base and the child, as bit sets, and their numbers."""
    sets = child.bits
    for parent in base:
        sets = intersect(sets, sample.bits[sample.first_level[parent] :][: sample.levels[parent]])
    totals = np.empty(len(sets), np.int64)
    for cell in range(len(sets)):
        totals[cell] = count_common(sets[cell], sets[cell])
    return sets, totals


@subroutine
def _extend_cells(
    sample: Sample,
    child: Child,
    index: np.ndarray,
    size: int,
    base_cells: np.ndarray,
    extra: int,
    cells: np.ndarray,
) -> int:
    """Write each row's cell with the extra parent. Returns the number of configurations."""
    column, levels, one = sample.codes[extra], sample.levels[extra], np.int64(1)
    child_levels = sample.levels[child.variable]
    if size * levels <= 2 * len(index):
        combine(base_cells, one, column, size * child_levels, cells)
        return size * levels
    found = refine(index, size, column, levels, cells)
    combine(cells, child_levels, sample.codes[child.variable], one, cells)
    return found
