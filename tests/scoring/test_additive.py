import numpy as np
import pandas as pd
import pytest
from networks import sample
from statsmodels.discrete.discrete_model import MNLogit

from leafwise.counting.sample import lay_out
from leafwise.counting.tables import contingency
from leafwise.graph.dag import from_parents
from leafwise.scoring.evidence import best_form
from leafwise.scoring.families import FamilyScorer
from leafwise.scoring.linear import dummy_correlations
from leafwise.scoring.scores import make_prior
from leafwise.simulate.mechanisms import additive_network, categorical_network

CORRELATED_PARENTS = from_parents([(1, 2, 3, 4), (2,), (3,), (), ()])


def table_of(seed, mechanisms=additive_network):
    return sample(mechanisms(CORRELATED_PARENTS, np.random.default_rng(seed), (2, 4)), 3000)


def design(table, variables):
    columns = pd.DataFrame(table.codes[variables].T).astype("category")
    return pd.get_dummies(columns, drop_first=True, dtype=float).to_numpy()


def form_of(table):
    counted = contingency(table, 0, [1, 2, 3, 4])
    return best_form(counted, make_prior("adaptive", counted.mass.sum(axis=0)))


@pytest.mark.parametrize("seed", range(6))
def test_the_fit_equals_statsmodels_and_both_doors_agree(seed):
    table = table_of(seed)
    score, factors = form_of(table)
    odds = np.bincount(table.codes[0]) * factors[np.arange(4)[:, None], table.codes[1:]].prod(0)
    ours = np.log(odds[np.arange(3000), table.codes[0]] / odds.sum(axis=1)).sum()
    inputs = np.column_stack([np.ones(3000), design(table, [1, 2, 3, 4])])
    assert ours == pytest.approx(MNLogit(table.codes[0], inputs).fit(disp=0).llf, abs=0.2)
    laid_out, children = lay_out(table.distinct())
    scorer = FamilyScorer(laid_out, children[0], "adaptive")
    assert scorer.as_additive([1, 2, 3, 4], -np.inf) == pytest.approx(score) and score < ours


@pytest.mark.parametrize("seed", range(3))
def test_a_family_of_interactions_stays_a_table(seed):
    assert form_of(table_of(seed, categorical_network))[1] is None


@pytest.mark.parametrize("seed", range(4))
def test_the_linear_score_is_least_squares(seed):
    table = table_of(seed)
    outputs, inputs = (design(table, variables) for variables in ([0], [1, 2, 4]))
    outputs, inputs = outputs - outputs.mean(axis=0), inputs - inputs.mean(axis=0)
    residuals = outputs - inputs @ np.linalg.lstsq(inputs, outputs)[0]
    gain = 1500 * np.log(
        np.linalg.det(outputs.T @ outputs) / np.linalg.det(residuals.T @ residuals)
    )
    price = inputs.shape[1] * outputs.shape[1] * 0.2 * np.log(3001)
    laid_out, children = lay_out(table.distinct())
    correlations, first_dummy = dummy_correlations(table.distinct())
    laid_out = laid_out._replace(correlations=correlations, first_dummy=first_dummy)
    found = FamilyScorer(laid_out, children[0], "linear").as_table([1, 2, 4])
    assert found + price == pytest.approx(gain, rel=0.01)
