import numpy as np
import pandas as pd
import pytest
from networks import SURVEY_EDGES, arrows, noise, skeleton, survey

import leafwise
from leafwise.learners import LEARNERS

pytestmark = pytest.mark.filterwarnings(
    "ignore:the Discrete SCORE order", "ignore:the weights leave"
)


def experiment():
    """x -> y -> z, with x, y, both or neither set."""
    rng = np.random.default_rng(0)
    regime = rng.choice(["", "x", "y", "x;y"], 4000, p=[0.5, 0.2, 0.2, 0.1])
    x = rng.random(4000) < np.where(np.char.startswith(regime, "x"), 0.8, 0.4)
    y = rng.random(4000) < np.where(np.char.endswith(regime, "y"), 0.3, 0.2 + 0.6 * x)
    return pd.DataFrame({"x": x, "y": y, "z": rng.random(4000) < 0.2 + 0.6 * y, "set": regime})


def test_interventions_orient_a_chain_by_name_or_by_number():
    frame = experiment()
    named = leafwise.discover(frame, interventions="set")
    assert arrows(named) == arrows(named, compelled=True) == {("x", "y"), ("y", "z")}
    numbered = frame.assign(set=frame.set.map({"": "0", "x": "1", "y": "2", "x;y": "1; 2"}))
    assert leafwise.discover(numbered, interventions="set").edges.equals(named.edges)
    assert not leafwise.discover(frame[frame.set == ""]).edges.compelled.any()


@pytest.mark.parametrize("entry", ["w", "9", "4"])
def test_an_intervention_on_no_variable_is_refused(entry):
    with pytest.raises(leafwise.InputError, match="Unknown column in the interventions"):
        leafwise.discover(experiment().replace({"set": {"x": entry}}), interventions="set")


@pytest.mark.parametrize("method", [*LEARNERS, "score+gam"])
def test_counts_equal_the_expanded_table(method):
    frame = survey().assign(age=np.arange(1500) % 50)
    frame.loc[::7, "d"] = None
    counted = frame.value_counts(dropna=False).reset_index()
    assert leafwise.discover(counted, method, counts="count").edges.equals(
        leafwise.discover(frame, method).edges
    )


def test_the_scale_of_weights_does_not_matter():
    weights = np.random.default_rng(1).lognormal(0, 0.5, 3000)
    one, other = (
        leafwise.discover(survey(3000).assign(w=weights * k), weights="w") for k in (1e-3, 4e4)
    )
    assert one.edges.equals(other.edges) and skeleton(one) == SURVEY_EDGES


def test_weights_undo_a_biased_selection():
    people = noise(3, 20_000, 0, levels=2)
    chance = np.where(people.n0 == people.n1, 0.5, 0.15)
    drawn = people.assign(w=1 / chance)[np.random.default_rng(1).random(20_000) < chance]
    assert len(leafwise.discover(drawn, drop=["w"]).edges) == 1
    assert leafwise.discover(drawn, weights="w").edges.empty


@pytest.mark.parametrize("spread", ["lognormal", "few heavy rows", "heavy rare level"])
def test_the_spread_of_weights_makes_no_edges(spread):
    found = 0
    for seed in range(8):
        frame, rng = noise(10, 3000, seed), np.random.default_rng(seed + 20)
        rare = rng.random(3000) < 0.02
        weights = rng.lognormal(0, 1.5, 3000) if spread == "lognormal" else np.where(rare, 30, 1)
        frame = frame.assign(w=weights, n0=rare if spread == "heavy rare level" else frame.n0)
        found += len(leafwise.discover(frame, weights="w").edges)
    assert found <= 1


@pytest.mark.parametrize("method", ["pc", "gam", "ocd", "binotears", "score+search"])
@pytest.mark.parametrize("role", ["weights", "interventions"])
def test_a_method_that_cannot_use_them_refuses(method, role):
    with pytest.raises(leafwise.InputError, match=f"cannot use .*{role}"):
        leafwise.discover(survey(100).assign(w=[1, 2] * 50), method, **{role: "w"})


@pytest.mark.parametrize(
    ("role", "value"), [("weights", -1), ("weights", None), ("counts", 1.5), ("counts", "x")]
)
def test_a_bad_amount_names_its_row(role, value):
    with pytest.raises(leafwise.InputError, match="in data row 3"):
        leafwise.discover(survey(100).assign(w=[1, 1, value, *[1] * 97]), **{role: "w"})


def test_weights_that_leave_almost_no_sample_get_a_warning():
    with pytest.warns(UserWarning, match="effective sample of 1 of 500"):
        leafwise.discover(survey(500).assign(w=[99_999, *[1] * 499]), weights="w")


def test_margins_in_a_table_of_counts_are_refused():
    frame = survey()
    counted = pd.crosstab(frame.c, frame.d, margins=True).stack().rename("n").reset_index()
    with pytest.raises(leafwise.InputError, match="are totals"):
        leafwise.discover(counted, counts="n")
