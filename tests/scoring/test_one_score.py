"""The search and `strength` use one score, and the graph is a local optimum of it."""

import itertools

import numpy as np
import pandas as pd
import pytest
from networks import arrows, frame_of, noise, sample, skeleton

import leafwise
from leafwise.graph.dag import descendants, matrix_of, parents_of
from leafwise.reading.load import load_table
from leafwise.scoring import score as scoring
from leafwise.settings import Knowledge, Reading
from leafwise.simulate.graphs import erdos_renyi
from leafwise.simulate.mechanisms import additive_network, categorical_network
from leafwise.study.method import Method
from leafwise.study.outcome import run_study
from leafwise.study.pipeline import Study


def varied_frame(seed):
    """Tables, sums and trends; sparse and dense; few and many levels."""
    rng = np.random.default_rng(seed)
    dag, rows = erdos_renyi(rng.integers(4, 15), rng.uniform(1, 5), rng), rng.choice([300, 4000])
    if seed % 3 < 2:
        mechanisms = (categorical_network, additive_network)[seed % 3]
        return frame_of(sample(mechanisms(dag, rng, (2, rng.choice([3, 9]))), rows))
    effects = np.linalg.inv(np.eye(len(dag)) - dag * rng.uniform(-0.6, 0.6, dag.shape))
    frame = pd.DataFrame(rng.normal(size=(rows, len(dag))) @ effects).add_prefix("X")
    frame.iloc[:, ::2] = frame.iloc[:, ::2].round().clip(-2, 1)
    return frame


@pytest.mark.parametrize("seed", range(45))
def test_strength_is_the_score_lost_and_no_single_step_gains(seed):
    table = load_table(varied_frame(seed), Reading())
    study = Study(table, Knowledge(required=[("X1", "X2")], forbidden=[("X3", "X1")]))
    edges = run_study(study, Method.build("search", {"hidden": False})).edges
    fit = study.learn(Method.build("search", {"hidden": False}))[0]
    score, prior = scoring.Score(table, fit.search.score.calibration), fit.search.score.prior
    dag = matrix_of(edges, table.names)
    parents, later = parents_of(dag), descendants(dag)
    for edge in edges.itertuples():
        source, child = map(table.names.index, (edge.source, edge.target))
        fewer = tuple(parent for parent in parents[child] if parent != source)
        lost = score.family(child, parents[child]) - score.family(child, fewer)
        assert edge.strength == pytest.approx(lost, abs=0.006) and (edge.imposed or lost >= 0)
    for source, child in np.argwhere(~dag & ~later.T & ~fit.search.constraints.forbidden).tolist():
        now, more = parents[child], tuple(sorted((*parents[child], source)))
        gain = score.family(child, more) - score.family(child, now)
        assert gain + prior.log_odds(len(more)) - prior.log_odds(len(now)) <= 1e-6


def test_a_narrow_table_keeps_links_that_are_significant_at_a_thousandth():
    """Both G-tests give p near 0.001."""
    shares = {"p": (0.70, 0.30), "q": (0.54, 0.46)}
    rows = [
        (group, one, other)
        for group, own in shares.items()
        for (one, a), (other, b) in itertools.product(zip("xy", own, strict=True), repeat=2)
        for _ in range(round(200 * a * b))
    ]
    result = leafwise.discover(pd.DataFrame(rows, columns=["group", "one", "other"]))
    assert skeleton(result) == {frozenset(["group", "one"]), frozenset(["group", "other"])}


def test_a_form_that_is_added_to_the_registry_is_searched_and_reported(monkeypatch):
    frame = noise(2, 2000, 0, levels=2)
    frame["n1"] = frame.n1.mask(np.arange(2000) < 120, frame.n0)
    plain = leafwise.discover(frame)
    monkeypatch.setitem(scoring.FORMS, "mine", lambda subject, parents, floor: subject.empty + 77)
    result = leafwise.discover(frame)
    assert len(arrows(result)) == 1 and result.edges.strength[0] > 70
    assert not (plain.edges.strength > 10).any()
