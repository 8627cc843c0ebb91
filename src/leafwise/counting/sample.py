"""A complete table, laid out for the counting kernels."""

from typing import NamedTuple

import numpy as np

from leafwise.table.table import Table

# Fractional weights are counted in fixed point: integer sums are the same in any order.
FIXED_POINT_TOTAL = 1 << 30


class Sample(NamedTuple):
    """Distinct rows. One more variable, a constant, stands for "no parent"."""

    codes: np.ndarray  # uint8 [variable, row]
    levels: np.ndarray  # int64 [variable]
    bits: np.ndarray  # uint64 [level of any variable, word]; no words where bit sets cannot pay
    first_level: np.ndarray  # int64 [variable]: its first row in `bits`
    correlations: np.ndarray = np.empty((0, 0), np.float32)  # [dummy, dummy], for the linear score
    first_dummy: np.ndarray = np.empty(0, np.int64)


class Child(NamedTuple):
    """A variable with the rows that count towards its score."""

    variable: int
    weights: np.ndarray  # int32 [row]; 0 where the row is masked
    unit: float  # individuals per unit of weight
    bits: np.ndarray  # uint64 [level, word], masked alike
    individuals: float  # with those who skipped it, since the correlations include them


def lay_out(table: Table) -> tuple[Sample, list[Child]]:
    rows = len(table.counts)
    if table.weights is None:
        weights, unit = table.counts.astype(np.int32), 1.0
    else:
        unit = float(table.mass.sum()) / FIXED_POINT_TOTAL
        weights = np.rint(table.mass / unit).astype(np.int32)
    # A bit set holds a bit per individual, so it loses to the distinct rows if most are repeats.
    repeats = table.counts if table.weights is None and table.rows <= 24 * rows else 0
    individuals = np.repeat(np.arange(rows), repeats)
    codes = np.vstack([table.codes, np.zeros((1, rows), np.uint8)])
    levels = np.append(table.levels, 1)
    bits = [
        pack_bits(column[individuals] == np.arange(size, dtype=np.uint8)[:, None])
        for column, size in zip(codes, levels, strict=True)
    ]
    children = []
    for variable in range(table.variables):
        own, own_bits, natural = weights, bits[variable], table.natural(variable)
        if table.intervened is not None or table.skips:
            counted = natural & table.asked(variable)
            own, own_bits = weights * counted, own_bits & pack_bits(counted[None, individuals])
        children.append(Child(variable, own, unit, own_bits, float(weights @ natural * unit)))
    return Sample(codes, levels, np.vstack(bits), np.cumsum(levels) - levels), children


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
