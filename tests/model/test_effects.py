from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from effects import DESIGNS, simulate
from networks import survey

import leafwise
from leafwise.graph.equivalence import arrows_of, cpdag
from leafwise.graph.knowledge import Constraints
from leafwise.model.effects.adjustment import Graph, roles_of
from leafwise.simulate.graphs import erdos_renyi

SHARED = Path(__file__).parents[3] / "shared" / "data"
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
RNG = np.random.default_rng(0)


@pytest.mark.parametrize("design", DESIGNS)
def test_intervals_cover_the_truth_and_are_not_wide(design):
    covers, width = np.mean([simulate(design, seed, 600) for seed in range(20)], axis=0)
    assert covers >= 0.85 and 0.85 < width < 1.3


def test_adjustment_sets_block_every_back_door_and_hold_no_effect():
    for rng in map(np.random.default_rng, range(300)):
        dag = erdos_renyi(8, 3, rng)
        graph, fixed = nx.DiGraph(dag), arrows_of(cpdag(dag))
        t, y = rng.permutation(8)[:2].tolist()
        if nx.has_path(graph, y, t):
            continue
        roles = roles_of(Graph(dag, fixed, fixed, dag & False), Constraints.none(8), t, y, False)
        adjusted, effects = {*roles.before, *roles.likely}, nx.descendants(graph, t)
        graph.remove_edges_from(list(graph.out_edges(t)))
        assert not adjusted & effects and nx.is_d_separator(graph, {t}, {y}, adjusted)


def test_a_trial_has_its_effect_though_the_graph_lacks_the_edge(tmp_path, command):
    frame = pd.DataFrame({"arm": ["placebo"] * 150 + ["drug"] * 150})
    frame["cured"] = np.repeat(["yes", "no", "yes", "no"], [50, 100, 63, 87])
    result = leafwise.discover(frame, knowledge={"randomised": ["arm"]})
    effect = result.effect("arm", "cured")
    fit = sm.OLS(1.0 * (frame.cured == "yes"), sm.add_constant(1.0 * (frame.arm == "drug"))).fit(
        cov_type="HC1"
    )
    assert result.edges.empty and effect.estimate == pytest.approx(13 / 150)
    assert effect.interval == pytest.approx(tuple(fit.conf_int().iloc[1]), abs=0.002)
    assert effect.ratio == pytest.approx(63 / 50) and "was randomised" in repr(effect)
    under = [
        result.query("cured", do={"arm": arm}).probability["yes"] for arm in ("drug", "placebo")
    ]
    assert under == pytest.approx([63 / 150, 50 / 150], abs=0.005)
    result.save(tmp_path, report=False)
    assert command("effect", tmp_path, "arm", "cured") == (0, f"{effect}\n")


def test_an_unsure_variable_gives_both_readings():
    z = RNG.normal(size=3000)
    t = RNG.logistic(size=3000) < z
    result = leafwise.discover(pd.DataFrame({"z": z, "t": t, "y": t + z + RNG.normal(size=3000)}))
    effect = result.effect("t", "y")
    assert sorted(effect.readings.adjusted_for) == [[], ["z"]] and "spans every reading" in repr(
        effect
    )
    ends = [result.effect("t", "y", adjust=own).interval for own in (["z"], [])]
    assert effect.interval == pytest.approx((ends[0][0], ends[1][1]))


def test_many_levels_counts_and_the_e_value():
    frame, tiers = survey(3000), {"tiers": [["a", "b"], ["c"], ["d"], ["e"]]}
    effect = leafwise.discover(frame, knowledge=tiers).effect("d", "e")
    assert effect.contrasts.treated.tolist() == ["mid", "high"] and set(
        effect.contrasts.control
    ) == {"low"}
    assert effect.contrasts.estimate.tolist() == pytest.approx([0.35, 0.7], abs=0.06)
    assert effect.e_value == pytest.approx(
        effect.ratio + (effect.ratio * (effect.ratio - 1)) ** 0.5
    )
    counted = leafwise.discover(frame.value_counts().reset_index(), counts="count", knowledge=tiers)
    assert counted.effect("d", "e").contrasts.equals(effect.contrasts)


def test_an_experiment_outranks_confounded_rows():
    hidden, was_set = RNG.random(6000) < 0.5, np.arange(6000) < 2000
    t = RNG.random(6000) < np.where(was_set, 0.5, 0.1 + 0.8 * hidden)
    frame = pd.DataFrame(
        {"t": t, "y": t + 3 * hidden + RNG.normal(size=6000), "set": np.where(was_set, "t", "")}
    )
    low, high = leafwise.discover(frame, interventions="set").effect("t", "y").interval
    assert 0.6 < low < 1 < high < 1.4


def test_without_overlap_it_says_for_whom_or_refuses():
    z = RNG.random(8000) < 0.5
    t = z & (RNG.random(8000) < 0.5)
    frame = pd.DataFrame({"z": z, "t": t, "y": RNG.random(8000) < 0.1 + 0.3 * z + 0.4 * t})
    result = leafwise.discover(frame, knowledge={"tiers": [["z"], ["t"], ["y"]]})
    effect = result.effect("t", "y")
    assert effect.estimate == pytest.approx(0.4, abs=0.04) and "typically with z = False" in repr(
        effect
    )
    with pytest.warns(UserWarning, match="No row has (z=False, t=True|t=True, z=False)"):
        result.query("y", do={"t": True})
    site = RNG.integers(4, size=8000)
    result = leafwise.discover(frame.assign(z=site, t=site % 2))
    with pytest.raises(leafwise.InputError, match="all but determined by z"):
        result.effect("t", "y", adjust=["z"])


def test_a_query_uses_the_rows_with_blanks():
    x = RNG.random(10_000) < 0.5
    y = RNG.random(10_000) < 0.2 + 0.6 * x
    frame = pd.DataFrame({"x": np.where(RNG.random(10_000) < 0.05 + 0.5 * y, np.nan, x), "y": y})
    result = leafwise.discover(frame, knowledge={"roots": ["x"]})
    assert result.query("y").probability["True"] == pytest.approx(y.mean(), abs=0.01)
    assert result.query("y", do={"x": 1}).probability["True"] == pytest.approx(0.8, abs=0.02)
    assert result.effect("x", "y").estimate == pytest.approx(0.6, abs=0.03)


def test_raw_values_fall_in_their_bins():
    age = RNG.uniform(18, 80, 2000)
    frame = survey(2000).assign(age=age, ill=RNG.random(2000) < age / 100)
    result = leafwise.discover(frame)
    labels = result.table.labels[result.table.names.index("age")]
    assert all(len(label) <= len("18.1 to 33.5") for label in labels)
    young = result.query("ill", given={"age": 29})
    assert young.equals(result.query("ill", given={"age": labels[0]}))
    rows = pd.DataFrame(
        {"age": [29, 95, None], "c": ["YES", None, "no"], "ill": True}, index=[*"xyz"]
    )
    found = result.predict(rows, "ill")
    assert found.loc["x"].tolist() == pytest.approx(young.probability.tolist())
    assert found["True"]["y"] > 0.65 and found["True"]["z"] == pytest.approx(
        frame.ill.mean(), abs=0.01
    )
    expected = result.query("c", given={"a": "yes", "e": "no"}).probability.tolist()
    assert result.predict(pd.DataFrame({"a": ["yes"], "e": ["no"]}), "c").iloc[
        0
    ].tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ({"treatment": "e", "outcome": "a"}, "knowledge rules out"),
        ({"treatment": "a", "outcome": "x"}, "Name one of its levels"),
        ({"treatment": "a", "outcome": "e", "treated": "yse"}, "Did you mean 'yes'"),
        ({"treatment": "age", "outcome": "e", "treated": 500}, "no row informs 500"),
    ],
)
def test_a_bad_question_is_named(question, cause):
    frame = survey(400).assign(
        x=RNG.choice(["red", "green", "blue"], 400), age=RNG.normal(50, 9, 400)
    )
    with pytest.raises(leafwise.InputError, match=cause):
        leafwise.discover(frame, knowledge={"roots": ["a"]}).effect(**question)


@pytest.mark.skipif(not SHARED.exists(), reason="the public tables are not here")
def test_three_published_values():
    trial = leafwise.discover(SHARED / "indo_rct.csv", knowledge={"randomised": ["rx"]})
    risks = trial.effect("rx", "outcome").contrasts.loc[0, ["mean_treated", "mean_control"]]
    assert risks.tolist() == pytest.approx([0.092, 0.169], abs=0.001)
    star = leafwise.discover(SHARED / "star_kindergarten.csv").effect(
        "stark", "readk", "small", "regular", adjust=[]
    )
    assert (star.estimate, *star.interval) == pytest.approx((5.7, 3.8, 7.7), abs=0.25)
    confounders = [
        "sex",
        "age",
        "race",
        "education",
        "smokeintensity",
        "smokeyrs",
        "exercise",
        "active",
        "wt71",
    ]
    frame = pd.read_stata(SHARED / "nhefs.dta")[[*confounders, "qsmk", "wt82_71", "death"]]
    result = leafwise.discover(frame, knowledge={"roots": ["sex", "age", "race"]})
    assert result.to_networkx().has_edge("age", "qsmk")
    assert result.effect("qsmk", "wt82_71", adjust=confounders).estimate == pytest.approx(
        3.46, abs=0.12
    )
