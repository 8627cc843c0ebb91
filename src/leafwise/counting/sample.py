"""A complete table, laid out for the counting kernels."""

from typing import NamedTuple

import numpy as np

from leafwise.table.table import Table

# Fractional weights are counted in fixed point: integer sums are the same in any order.
FIXED_POINT_TOTAL = 1 << 30
# A bit set holds a bit per individual, so it loses to the distinct rows if most are repeats.
_MOST_REPEATS_FOR_BITS = 24


class Sample(NamedTuple):
    """Distinct rows."""

    codes: np.ndarray  # uint8 [variable, row]
    levels: np.ndarray  # int64 [variable]
    bits: np.ndarray  # uint64 [level of any variable, word]; no words where bit sets cannot pay
    first_level: np.ndarray  # int64 [variable]: its first row in `bits`


class Child(NamedTuple):
    """A variable with the rows that count towards its score."""

    variable: int
    weights: np.ndarray  # int32 [row]; 0 where the row is masked
    unit: float  # individuals per unit of weight
    bits: np.ndarray  # uint64 [level, word], masked alike
    individuals: float  # with those who skipped it, since the correlations include them
    masked: bool  # some rows do not count


def lay_out(
    table: Table, mass: np.ndarray | None = None, bits: bool = True
) -> tuple[Sample, list[Child]]:
    """`mass` replaces the table's own."""
    rows, whole_numbers = len(table.counts), mass is None and table.weights is None
    if whole_numbers:
        weights, unit = table.counts.astype(np.int32), 1.0
    else:
        mass = table.mass if mass is None else mass
        unit = float(mass.sum()) / FIXED_POINT_TOTAL
        weights = np.rint(mass / unit).astype(np.int32)
    bits = bits and whole_numbers and table.rows <= _MOST_REPEATS_FOR_BITS * rows
    individuals = np.repeat(np.arange(rows), table.counts) if bits else np.arange(0)
    codes, levels = np.ascontiguousarray(table.codes), table.levels
    sets = [
        pack_bits(column[individuals] == np.arange(size, dtype=np.uint8)[:, None])
        for column, size in zip(codes, levels, strict=True)
    ]
    children, everyone = [], float(weights.sum() * unit)
    for variable, own in enumerate(sets):
        child = Child(variable, weights, unit, own, everyone, masked=False)
        if table.intervened is not None or table.skips:
            natural = table.natural(variable)
            counted = natural & table.asked(variable)
            child = child._replace(
                weights=weights * counted,
                bits=own & pack_bits(counted[None, individuals]),
                individuals=float(weights @ natural.astype(np.int64) * unit),
                masked=not counted.all(),
            )
        children.append(child)
    return Sample(codes, levels, np.vstack(sets), np.cumsum(levels) - levels), children


def draw_individuals(counts: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    """The row of each individual, or of `most` of them drawn at random."""
    total = int(counts.sum())
    if total <= most:
        return np.repeat(np.arange(len(counts)), counts)
    return np.searchsorted(np.cumsum(counts), rng.choice(total, most, replace=False), side="right")


def pack_bits(flags: np.ndarray) -> np.ndarray:
    """bool [set, row] -> uint64 [set, word]."""
    packed = np.zeros((len(flags), -(-flags.shape[1] // 64) * 8), np.uint8)
    packed[:, : -(-flags.shape[1] // 8)] = np.packbits(flags, axis=1)
    return packed.view(np.uint64)
