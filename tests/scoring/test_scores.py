"""The kernels against a plain count of rows and the textbook formulas."""

import math
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from leafwise.counting import special
from leafwise.counting.tables import contingency
from leafwise.scoring.dirichlet import AROUND_MARGINAL, AROUND_UNIFORM
from leafwise.scoring.score import Calibration, Score
from leafwise.scoring.table_form import table_form
from leafwise.table.table import Table


def plain_counts(table, child, parents):
    counts = defaultdict(Counter)
    for row in np.flatnonzero(table.natural(child)):
        counts[tuple(table.codes[parents, row])][table.codes[child, row]] += table.mass[row]
    return {key: [own[k] for k in range(table.levels[child])] for key, own in counts.items()}


def dirichlet(rows, alphas):
    def rise(alpha, count):
        return math.lgamma(alpha + count) - math.lgamma(alpha)

    return sum(sum(map(rise, alphas, row)) - rise(sum(alphas), sum(row)) for row in rows)


def plain_score(name, rows, possible):
    marginal = np.sum(rows, axis=0)
    n, r = marginal.sum(), len(marginal)
    if name == "bic":
        fit = sum(count * math.log(count / sum(row)) for row in rows for count in row if count)
        return fit - math.log(n) / 2 * possible * (r - 1)
    if name == "bdeu":
        return dirichlet(rows, [1 / possible / r] * r)
    parts = [dirichlet(rows, [alpha] * r) for alpha in AROUND_UNIFORM]
    for alpha in AROUND_MARGINAL:
        information = n * (1 + alpha * r) / (alpha * r + n / len(rows))
        price = (r - 1) / 2 * math.log(information / 2 / math.pi) + r / 2 * math.log(math.pi)
        centred = dirichlet(rows, alpha * r * (marginal + 0.5) / (n + r / 2))
        parts.append(centred - max(price - math.lgamma(r / 2), 0))
    return np.logaddexp.reduce(parts) - math.log(len(parts))


@pytest.mark.parametrize("name", ["adaptive", "bic", "bdeu"])
@pytest.mark.parametrize("design", ["plain", "repeats", "weights", "interventions"])
@given(seed=st.integers(0, 10**6), size=st.integers(1, 6))
def test_counts_and_scores(name, design, seed, size):
    """One parent goes by bit sets, three by scatter, and six by the sparse index."""
    rng = np.random.default_rng(seed)
    levels = rng.integers(2, 6, 7)
    table = Table.from_codes(
        np.array([rng.choice(r, 400, p=rng.dirichlet([2] * r)) for r in levels])
    )
    changes = {
        "repeats": {"counts": rng.integers(1, 12, 400)},
        "weights": {"weights": rng.lognormal(size=400)},
        "interventions": {"intervened": rng.random((7, 400)) < 0.3},
    }
    table = replace(table, **changes.get(design, {}))
    parents = list(range(1, size + 1))
    expected = plain_counts(table, 0, parents)
    counted = contingency(table, 0, parents)
    for configuration, row in zip(counted.parents.T, counted.mass, strict=True):
        assert row == pytest.approx(expected[tuple(configuration)])
    subject = Score(table.distinct(), Calibration(name)).subject(0)
    truth = plain_score(name, list(expected.values()), table.levels[parents].prod())
    assert table_form(subject, tuple(parents), -math.inf) == pytest.approx(truth, abs=5e-3)


@given(st.floats(1e-9, 1e9))
def test_special_functions(x):
    assert special.log(x) == pytest.approx(math.log(x), abs=1e-12)
    assert special.exp(-math.log(x)) == pytest.approx(1 / x, rel=1e-11)
    assert special.log_gamma(x) == pytest.approx(math.lgamma(x), rel=1e-12, abs=1e-7)
