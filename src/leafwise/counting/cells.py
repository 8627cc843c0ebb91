"""A child's counts in each configuration of its parents that occurs."""

import numpy as np

from leafwise.counting.counts import configurations
from leafwise.counting.sample import Child, Sample
from leafwise.runtime.compiled import kernel


@kernel
def gather(sample: Sample, child: Child, parents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An example row of each configuration, and the counts [configuration, child level]."""
    index, size = configurations(sample.codes, sample.levels, parents)
    levels, column = sample.levels[child.variable], sample.codes[child.variable]
    counts, example = np.zeros((size, levels)), np.full(size, -1)
    for row in range(len(index)):
        counts[index[row], column[row]] += child.weights[row]
        example[index[row]] = row
    found = 0
    for configuration in range(size):
        example[found] = example[configuration]
        for level in range(levels):
            counts[found, level] = counts[configuration, level] * child.unit
        found += example[found] >= 0
    return example[:found], counts[:found]
