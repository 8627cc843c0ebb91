import numpy as np
import pytest
from scipy import stats
from scipy.special import xlogy

from leafwise.counting.gtest import g_tests
from leafwise.table.table import MISSING, Table


def g_test(table, x, y, given):
    return g_tests(table, [x, y, *given])[0]


def plain_g_test(codes):
    """The mean of each cell's term comes from scipy's hypergeometric distribution."""
    codes = codes[:, (codes != MISSING).all(axis=0)]
    statistic = mean = 0.0
    for stratum in np.unique(codes[2:], axis=1).T:
        x, y = codes[:2, (stratum == codes[2:].T).all(axis=1)]
        counts, n = stats.contingency.crosstab(x, y).count, np.arange(len(x) + 1)[:, None, None]
        expected = stats.contingency.expected_freq(counts)
        chances = stats.hypergeom.pmf(n, len(x), *stats.contingency.margins(counts))
        statistic += 2 * xlogy(counts, counts / expected).sum()
        mean += 2 * (chances * xlogy(n, n / expected)).sum()
    return stats.chi2.sf(statistic, max(mean, 1))


@pytest.mark.parametrize("blank", [0, 0.1])
@pytest.mark.parametrize(("levels", "given"), [(3, 0), (3, 2), (6, 2), (30, 1)])
def test_it_equals_a_plain_count(levels, given, blank):
    """The last two have far more cells than rows, and go one stratum at a time."""
    rng = np.random.default_rng(levels)
    codes = rng.integers(0, levels, (given + 2, 150))
    codes[rng.random(codes.shape) < blank] = MISSING
    found = g_test(Table.from_codes(codes).distinct(), 0, 1, range(2, given + 2))
    assert found == pytest.approx(plain_g_test(codes), abs=2e-3)


def test_on_a_full_table_it_is_the_textbook_test():
    codes = np.random.default_rng(0).integers(0, 3, (2, 50_000))
    observed = stats.contingency.crosstab(*codes).count
    expected = stats.chi2_contingency(observed, lambda_="log-likelihood").pvalue
    assert g_test(Table.from_codes(codes).distinct(), 0, 1, []) == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(
    ("rows", "levels", "given", "skew"),
    [(500, 5, 2, 100), (200, 4, 3, 100), (300, 6, 1, 0.5), (3000, 5, 2, 3)],
)
def test_it_keeps_its_level_on_sparse_tables(rows, levels, given, skew):
    rng, p = np.random.default_rng(1), []
    for _ in range(400):
        codes = [
            rng.choice(levels, rows, p=rng.dirichlet([skew] * levels)) for _ in range(given + 2)
        ]
        p.append(g_test(Table.from_codes(np.array(codes)), 0, 1, range(2, given + 2)))
    assert np.mean(np.less(p, 0.05)) < 0.075


def test_it_has_power_on_a_sparse_table():
    rng = np.random.default_rng(2)
    codes = rng.integers(0, 5, (4, 500))
    codes[1] = np.where(rng.random(500) < 0.4, codes[0], codes[1])
    assert g_test(Table.from_codes(codes), 0, 1, [2, 3]) < 1e-3
