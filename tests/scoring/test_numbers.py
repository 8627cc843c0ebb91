"""The forms for numbers and ordered answers."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from networks import skeleton
from scipy import stats

import leafwise
from leafwise.reading.load import load_table
from leafwise.scoring.basis import level_contrasts
from leafwise.scoring.latent import latent_moments
from leafwise.scoring.logistic import BLOCK, logistic_gain
from leafwise.scoring.score import Score
from leafwise.scoring.shape import shape_gain
from leafwise.scoring.trend_form import trend_form
from leafwise.settings import Reading


def fitted(inputs, counts, contrasts, responding):
    inputs = (inputs - inputs.mean(axis=1, keepdims=True)) / inputs.std(axis=1, keepdims=True)
    factor = np.linalg.cholesky(np.atleast_2d(np.corrcoef(inputs)))
    np.fill_diagonal(factor, 1 / factor.diagonal())
    padded = np.pad(inputs, ((0, 0), (0, -len(counts) % BLOCK))).astype(np.float32)
    return logistic_gain(padded, factor, counts, contrasts, responding, -np.inf)


def pairs(*names):
    return set(map(frozenset, names))


def linear(shape, margins, rho, rows, seed=0):
    rng = np.random.default_rng(seed)
    noise = (
        rng.exponential(size=(4, rows)) if margins == "skewed noise" else rng.normal(size=(4, rows))
    )
    a, b, c, d = noise
    rest = np.sqrt(1 - rho**2)
    b = rho * a + rest * b if shape == "chain" else b
    c = rho * (b if shape == "chain" else (a + b) / np.sqrt(2)) + rest * c
    frame = pd.DataFrame({"a": a, "b": b, "c": c, "d": rho * c + rest * d})
    return np.exp(frame) if margins == "lognormal" else frame


@pytest.mark.parametrize("rows", [1000, 100_000])
@pytest.mark.parametrize("rho", [0.5, 0.9])
@pytest.mark.parametrize("margins", ["gaussian", "skewed noise", "lognormal"])
@pytest.mark.parametrize("shape", ["chain", "collider"])
def test_a_number_screens_off(shape, margins, rho, rows):
    result = leafwise.discover(linear(shape, margins, rho, rows))
    assert skeleton(result) == pairs("ab" if shape == "chain" else "ac", "bc", "cd")


def test_integers_screen_off_too():
    rng = np.random.default_rng(0)
    a = rng.integers(1, 31, 1000)
    frame = pd.DataFrame(
        {"a": a, "b": a + rng.integers(3, size=1000), "c": a + rng.integers(2, size=1000)}
    )
    assert skeleton(leafwise.discover(frame)) == pairs("ab", "ac")


def test_a_number_screens_off_between_categories_and_with_blanks():
    rng = np.random.default_rng(0)
    x = rng.normal(size=20_000)
    frame = pd.DataFrame({"x": x, **{n: 3 * x + rng.logistic(size=20_000) > 0 for n in "ab"}})
    assert skeleton(leafwise.discover(frame)) == pairs("xa", "xb")
    frame = linear("chain", "gaussian", 0.9, 5000).mask(rng.random((5000, 4)) < 0.15)
    assert skeleton(leafwise.discover(frame)) == pairs("ab", "bc", "cd")


def test_curves_and_interactions_are_still_found():
    x, y, z, *noise = np.random.default_rng(0).normal(size=(6, 2000))
    frame = pd.DataFrame({"x": x, "u": x**2 + noise[0], "y": y, "z": z, "p": y * z + noise[1]})
    frame["b"] = x**2 + noise[2] > 1
    assert skeleton(leafwise.discover(frame)) == pairs("xu", "xb", "yp", "zp")


def test_a_weak_trend_is_found_where_bins_miss_it():
    found = np.zeros(2)
    for rng in map(np.random.default_rng, range(20)):
        age = rng.uniform(20, 70, 1500).round()
        frame = pd.DataFrame({"age": age, "quit": rng.logistic(size=1500) < 0.013 * (age - 45)})
        unordered = {"age": {"bins": 6, "kind": "unordered"}}
        found += [len(leafwise.discover(frame, columns=own).edges) for own in ({}, unordered)]
    assert found[0] >= 14 and found[0] >= found[1] + 4


def test_answers_cut_from_a_chain_give_the_chain():
    frame = linear("chain", "gaussian", 0.75, 20_000).map(lambda x: min(max(round(1.3 * x), -2), 2))
    assert skeleton(leafwise.discover(frame)) == pairs("ab", "bc", "cd")
    layouts = Score(load_table(frame[["a", "b"]], Reading())).layouts
    moments = latent_moments(layouts, [0, 1])[0]
    assert abs(moments.correlations[0, moments.first_column[1]]) == pytest.approx(0.75, abs=0.01)


def test_a_regression_gains_what_least_squares_does():
    frame = linear("collider", "gaussian", 0.6, 800)
    score = Score(table := load_table(frame, Reading()))
    a, b, c = map(table.names.index, "abc")
    fit = sm.OLS(frame.c, sm.add_constant(frame[["a", "b"]])).fit()
    expected = -400 * np.log(1 - fit.rsquared) - np.log(1 + 800 / 4)
    assert score.family(c, tuple(sorted((a, b)))) - score.family(c, ()) == pytest.approx(
        expected, abs=0.1
    )


@pytest.mark.parametrize("strength", [0.2, 1.0, 4.0])
@pytest.mark.parametrize("levels", [2, 4])
def test_the_logistic_fit_equals_statsmodels(levels, strength):
    rng = np.random.default_rng(levels)
    inputs = rng.normal(size=(3, 900))
    odds = strength * rng.normal(size=(levels, 3)) @ inputs
    outcome = (odds + rng.gumbel(size=odds.shape)).argmax(axis=0)
    counts = np.eye(levels)[outcome]
    contrasts = level_contrasts(counts.sum(axis=0), 0)[0]
    fit = sm.MNLogit(outcome, sm.add_constant(inputs.T)).fit(disp=0)
    gain = fitted(inputs, counts, contrasts, levels - 1)
    assert gain == pytest.approx(fit.llf - fit.llnull, abs=0.4)


def test_a_perfect_predictor_gains_no_more_than_the_entropy():
    inputs = np.random.default_rng(0).standard_cauchy((1, 3000))
    counts = np.eye(3)[np.digitize(inputs[0], [0, 40])]
    contrasts = level_contrasts(counts.sum(axis=0), 3)[0]
    gain = fitted(inputs, counts, contrasts, 2)
    assert 0 < gain <= 3000 * stats.entropy(counts.sum(axis=0))


@pytest.mark.parametrize("law", [stats.norm, stats.logistic, stats.gamma(4), stats.t(5)])
def test_the_shape_gain_is_just_under_the_negentropy(law):
    values = stats.zscore(law.rvs(size=200_000, random_state=0))
    exact = stats.norm(scale=law.std()).entropy() - law.entropy()
    assert (
        0.75 * exact - 1e-9
        <= shape_gain(values, np.ones(len(values)), 0.0) / len(values)
        <= exact + 0.003
    )


@pytest.mark.parametrize("individuals", [190_000, 900_000_000])
def test_rounding_makes_no_trend_however_many_the_individuals(individuals):
    levels = np.arange(1, 6)
    cells = pd.DataFrame([(a, b) for a in levels for b in levels], columns=["a", "b"])
    cells["n"] = cells.a * (7 - cells.b) * (individuals // 300)  # exactly independent
    score = Score(load_table(cells, Reading(counts="n")))
    subject, size = score.subject(0), 1 + individuals / 4
    gain = trend_form(subject, (1,), -np.inf) - subject.empty
    assert gain == pytest.approx(-np.log(size) / 2 - 1, abs=0.1)
