"""Contingency tables: by bit sets when small, by scatter when large, sparse when huge."""

import numpy as np
from numba import uint32, uint64

from leafwise.counting.instructions import popcount
from leafwise.runtime.compiled import in_place, kernel, subroutine


@in_place
def combine(index: np.ndarray, scale: int, column: np.ndarray, step: int, out: np.ndarray) -> None:
    """A loop of its own, which vectorises: fused into the scatter it takes twice as long."""
    for row in range(len(index)):
        out[row] = index[row] * uint32(scale) + column[row] * uint32(step)


@subroutine
def refine(index: np.ndarray, size: int, column: np.ndarray, levels: int, out: np.ndarray) -> int:
    """Split each configuration by one more variable, and return how many there now are.

    Once they outnumber the rows, only those that occur keep a number.
    """
    if size * levels <= len(index):
        combine(index, levels, column, np.int64(1), out)
        return size * levels
    numbers = np.zeros(size * levels, np.uint32)
    found = 0
    for row in range(len(index)):
        key = uint64(index[row]) * uint64(levels) + column[row]
        number = numbers[key]
        found += number == 0
        number = number if number else found
        numbers[key] = number
        out[row] = number - 1
    return found


@kernel
def configurations(
    codes: np.ndarray, levels: np.ndarray, variables: np.ndarray
) -> tuple[np.ndarray, int]:
    """Each row's configuration of the variables, and the number of configurations."""
    index, spare = np.zeros(codes.shape[1], np.uint32), np.empty(codes.shape[1], np.uint32)
    size = np.int64(1)
    for variable in variables:
        size = refine(index, size, codes[variable], levels[variable], spare)
        index, spare = spare, index
    return index, int(size)


@in_place
def scatter(cells: np.ndarray, weights: np.ndarray, table: np.ndarray) -> None:
    """table[cell] = the weight of the rows in that cell."""
    for cell in range(len(table)):
        table[cell] = 0
    for row in range(len(cells)):
        table[cells[row]] += weights[row]


@subroutine
def intersect(sets: np.ndarray, splitters: np.ndarray) -> np.ndarray:
    """The bit sets [splitter, set], flattened."""
    parts = np.empty((len(splitters) * len(sets), sets.shape[1]), np.uint64)
    for part in range(len(parts)):
        splitter, whole, out = splitters[part // len(sets)], sets[part % len(sets)], parts[part]
        for word in range(len(out)):
            out[word] = splitter[word] & whole[word]
    return parts


@in_place
def count_common(one: np.ndarray, other: np.ndarray) -> int:
    count = 0
    for word in range(len(one)):
        count += popcount(one[word] & other[word])
    return count


@in_place
def count_bits(
    cells: np.ndarray, totals: np.ndarray, splitters: np.ndarray, table: np.ndarray
) -> None:
    """table[splitter, cell] by popcount. The last splitter gets what the others leave."""
    last = len(splitters) - 1
    for cell in range(len(cells)):
        left = totals[cell]
        for splitter in range(last):
            count = count_common(cells[cell], splitters[splitter]) if left else 0
            table[splitter * len(cells) + cell] = count
            left -= count
        table[last * len(cells) + cell] = left
