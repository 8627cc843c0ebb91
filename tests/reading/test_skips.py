import numpy as np
import pandas as pd
import pytest
from networks import arrows, noise, skeleton

import leafwise
from leafwise.reading.load import load_table
from leafwise.settings import Reading

ROWS = 5000
pytestmark = pytest.mark.filterwarnings("ignore:.*is taken not to apply")


def questionnaire(seed=0):
    """Only those who ever smoked are asked if they still do, and only those how much."""
    rng = np.random.default_rng(seed)

    def draw(chance):
        return rng.random(ROWS) < chance

    male, old = draw(0.5), draw(0.5)
    ever = draw(0.35 + 0.35 * male)
    now = ever & draw(0.65 - 0.35 * old)
    columns = {"male": male, "old": old, "ever": ever, "now": now, "heavy": draw(0.3)}
    frame = pd.DataFrame({**columns, "cough": draw(0.1 + 0.4 * now), "pipe": draw(0.2)})
    frame = frame.map({True: "yes", False: "no"}.get)
    return frame.assign(
        now=frame.now.where(ever), heavy=frame.heavy.where(now), pipe=frame["pipe"].where(ever)
    )


GATES = {("ever", "now"), ("ever", "pipe"), ("now", "heavy")}


@pytest.mark.parametrize("blank", [0, 0.05])
@pytest.mark.parametrize("seed", range(3))
def test_a_skip_pattern_gives_the_true_graph_and_effects(seed, blank):
    frame = questionnaire(seed)
    result = leafwise.discover(frame.mask(np.random.default_rng(1).random(frame.shape) < blank))
    assert set(result.table.skips) == GATES
    truth = GATES | {("male", "ever"), ("old", "now"), ("now", "cough")}
    assert skeleton(result) == set(map(frozenset, truth)) and (result.edges.strength > 0).all()
    assert GATES | {("now", "cough")} <= arrows(result, compelled=True) <= truth
    for answer, chance in (("yes", 0.5), ("no", 0.1)):
        effect = result.query("cough", do={"now": answer}).probability["yes"]
        assert effect == pytest.approx(chance, abs=0.04)
    assert result.query("now", given={"ever": "no"}).probability["(not asked)"] > 0.99


def test_stray_answers_and_a_second_gate():
    frame = questionnaire()
    frame.loc[frame.male == "no", "pipe"] = None
    frame.loc[frame.index[frame.ever == "no"][:10], "now"] = "no"
    assert set(load_table(frame, Reading()).skips) == GATES | {("male", "pipe")}


def test_skips_are_stored_and_hold_for_other_methods(tmp_path):
    result = leafwise.discover(questionnaire(), "pc")
    result.save(tmp_path, report=False)
    assert arrows(result) >= GATES and set(leafwise.load(tmp_path).table.skips) == GATES


def test_knowledge_outranks_a_skip():
    result = leafwise.discover(questionnaire(), knowledge={"unlinked": [["ever", "pipe"]]})
    assert not any("pipe" in edge for edge in skeleton(result))


def test_a_skip_is_a_warning_that_names_its_override():
    frame = questionnaire()[["ever", "pipe", "old"]]
    with pytest.warns(UserWarning, match="'pipe' is taken not to apply .* `unrecorded`"):
        leafwise.discover(frame)
    assert not load_table(frame, Reading(columns={"pipe": {"unrecorded": True}})).skips


@pytest.mark.parametrize(
    ("gate", "labels", "is_skip"),
    [
        ("SurveyYear", [2025, 2026], False),
        ("site", [0, 1], False),
        ("completed", ["no", "yes"], False),
        ("diagnosis", ["unknown", "flu"], False),
        ("smoked_last_year", ["no", "yes"], True),
        ("in hospital", [0, 1], True),
    ],
)
def test_what_was_only_not_collected_stays_missing(gate, labels, is_skip):
    frame = questionnaire()[["ever", "pipe", "old"]]
    frame[gate] = frame.pop("ever").map(dict(zip(["no", "yes"], labels, strict=True)))
    table = load_table(frame, Reading())
    assert bool(table.skips) == is_skip != table.has_missing


@pytest.mark.parametrize("mark", ["Not applicable", "does not apply"])
def test_a_skip_that_is_spelt_out_is_the_same(mark):
    frame = questionnaire()
    assert leafwise.discover(frame.fillna(mark)).edges.equals(leafwise.discover(frame).edges)


@pytest.mark.parametrize("share", [0.05, 0.5, 0.9])
@pytest.mark.parametrize("rows", [200, 3000])
def test_blanks_by_chance_or_tendency_are_no_skips(rows, share):
    frame = noise(40, rows, 0, levels=5)
    chance = np.where(frame.n0 == 0, 0.75, share)[:, None]
    blank = np.random.default_rng(1).random(frame.shape) < chance * (frame.columns != "n0")
    assert not load_table(frame.mask(blank), Reading()).skips


def test_a_near_miss_imposes_nothing():
    frame = questionnaire()[["ever", "pipe", "old"]]
    frame.loc[frame.index[frame.ever == "no"][:60], "pipe"] = "no"
    assert not load_table(frame, Reading()).skips
    frame = questionnaire()[["ever", "pipe", "old"]]
    assert not load_table(frame.assign(pipe=frame["pipe"][::2]), Reading()).skips


def test_a_country_that_did_not_ask_is_no_gate():
    frame = questionnaire()[["ever", "pipe", "old"]]
    frame["land"] = frame.pop("ever").map({"no": "Chile", "yes": "Peru"})
    assert not load_table(frame, Reading()).skips


def test_breaking_off_is_missingness():
    frame, rng = noise(8, 1000, 0), np.random.default_rng(0)
    frame["n1"] = rng.choice(["bus", "car", "bus, car"], 1000)
    last = np.where(rng.random(1000) < 0.2, rng.integers(1, 8, 1000), 8)
    frame = frame.mask(np.arange(8) >= last[:, None]).assign(z9=np.where(last == 8, "yes", "no"))
    result = leafwise.discover(frame)
    assert not result.table.skips and result.edges.empty


def test_knowledge_turns_a_skip_back_into_blanks():
    result = leafwise.discover(
        questionnaire()[["ever", "pipe", "old"]], knowledge={"roots": ["pipe"]}
    )
    assert not result.table.skips and result.table.has_missing


@pytest.mark.parametrize("method", ["search", "pc", "gam", "ocd"])
def test_a_gate_keeps_its_other_edges(method):
    frame = questionnaire()[["male", "ever", "pipe"]]
    assert skeleton(leafwise.discover(frame, method)) == set(
        map(frozenset, [("male", "ever"), ("ever", "pipe")])
    )
