import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from networks import random_network, sample

from leafwise.counting.sample import lay_out
from leafwise.counting.tables import contingency
from leafwise.search.screen import Screen


def plain_evidence(counts):
    levels, totals = counts.shape[1], counts.sum(axis=1)
    rarity = (counts.sum() + levels / 2) / (counts.sum(axis=0) + 0.5)
    pairs, damping = totals * (totals - 1), 1 / (totals + 10)
    excess = damping @ ((counts * (counts - 1)) @ rarity - pairs) + levels - 1
    freedom = max((levels - 1) * ((totals > 1).sum() - 1), 1)
    share = max(excess / math.sqrt(max((levels - 1) * damping**2 @ pairs, 0.5) * freedom), 0)
    return freedom / 2 * (share - math.log1p(share))


@given(seed=st.integers(0, 10**6), size=st.integers(0, 5), masked=st.booleans())
def test_every_extension_equals_a_plain_count(seed, size, masked):
    """With no base a cell overflows its byte, and with five most cells are empty."""
    rng = np.random.default_rng(seed)
    table = sample(random_network(10, seed, 4), 1500)
    if masked:
        table = replace(table, intervened=rng.random((10, 1500)) < 0.3)
    table, base = table.distinct(), list(range(1, size + 1))
    laid_out, children = lay_out(table)
    found = Screen(laid_out, table.counts, rng).evidence(children[0], np.array([base], np.int64))
    for extra in range(size + 1, 10):
        expected = plain_evidence(contingency(table, 0, [*base, extra]).mass)
        assert found[0, extra] == pytest.approx(expected, rel=1e-3, abs=0.01)
