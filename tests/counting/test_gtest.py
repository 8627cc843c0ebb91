import numpy as np
import pytest
from scipy import stats

from leafwise.counting.gtest import g_test
from leafwise.table.table import Table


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
