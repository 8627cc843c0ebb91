import numpy as np
import pandas as pd
import pytest
from networks import sample
from statsmodels.discrete.discrete_model import MNLogit

from leafwise.counting.tables import contingency
from leafwise.graph.dag import from_parents
from leafwise.scoring.fitted import additive_factors
from leafwise.scoring.least_squares import choose_terms
from leafwise.scoring.score import Score
from leafwise.simulate.mechanisms import additive_network, categorical_network

CORRELATED_PARENTS = from_parents([(1, 2, 3, 4), (2,), (3,), (), ()])


def table_of(seed, mechanisms=additive_network):
    return sample(mechanisms(CORRELATED_PARENTS, np.random.default_rng(seed), (2, 4)), 3000)


def design(table, variables):
    columns = pd.DataFrame(table.codes[variables].T).astype("category")
    return pd.get_dummies(columns, drop_first=True, dtype=float).to_numpy()


def factors_of(table):
    return additive_factors(contingency(table, 0, [1, 2, 3, 4]))


@pytest.mark.parametrize("seed", range(6))
def test_the_fit_equals_statsmodels(seed):
    table = table_of(seed)
    factors = factors_of(table)
    odds = np.bincount(table.codes[0]) * factors[np.arange(4)[:, None], table.codes[1:]].prod(0)
    ours = np.log(odds[np.arange(3000), table.codes[0]] / odds.sum(axis=1)).sum()
    inputs = np.column_stack([np.ones(3000), design(table, [1, 2, 3, 4])])
    assert ours == pytest.approx(MNLogit(table.codes[0], inputs).fit(disp=0).llf, abs=0.2)
    score = Score(table.distinct())
    assert score.form(0, (1, 2, 3, 4)) == "additive" and score.family(0, (1, 2, 3, 4)) < ours


@pytest.mark.parametrize("seed", range(3))
def test_a_family_of_interactions_stays_a_table(seed):
    assert factors_of(table_of(seed, categorical_network)) is None


@pytest.mark.parametrize("seed", range(4))
def test_the_gain_from_correlations_is_that_of_least_squares(seed):
    table = table_of(seed)
    outputs, inputs = (design(table, variables) for variables in ([0], [1, 2, 4]))
    outputs, inputs = outputs - outputs.mean(axis=0), inputs - inputs.mean(axis=0)
    residuals = outputs - inputs @ np.linalg.lstsq(inputs, outputs)[0]
    gain = 1500 * np.log(
        np.linalg.det(outputs.T @ outputs) / np.linalg.det(residuals.T @ residuals)
    )
    moments = Score(table.distinct()).layouts.moments
    found = choose_terms(moments, 0, moments.readings[0, 0], 3000.0, np.array([1, 2, 4]))[2]
    assert found == pytest.approx(gain, rel=0.01)
