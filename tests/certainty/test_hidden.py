"""Relations and factors, on data."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from networks import arrows, frame_of, random_network, sample, skeleton, survey

import leafwise
from leafwise.certainty.witness import DagWitness, standards_for
from leafwise.graph.dag import descendants
from leafwise.graph.knowledge import Constraints

SHARED = Path(__file__).parents[3] / "shared" / "data"


def relations(result):
    return {(edge.source, edge.target): edge.relation for edge in result.edges.itertuples()}


def clashing_colliders():
    rng = np.random.default_rng(0)
    a, d, hidden = rng.random((3, 6000)) < 0.5
    b, c = (rng.random(6000) < 0.08 + 0.42 * own + 0.42 * hidden for own in (a, d))
    return pd.DataFrame({"a": a, "b": b, "c": c, "d": d})


@pytest.mark.parametrize("method", ["search", "pc"])
def test_two_colliders_that_clash_show_a_hidden_cause(method):
    result = leafwise.discover(clashing_colliders(), method)
    assert skeleton(result) == set(map(frozenset, ["ab", "bc", "cd"]))
    between = result.edges[result.edges.source.isin([*"bc"]) & result.edges.target.isin([*"bc"])]
    assert between.relation.item() == "confounded" and not between.compelled.item()
    assert "neither causes the other" in between.reason.item()


def test_a_cause_needs_a_witness_unless_nothing_is_hidden():
    found = relations(result := leafwise.discover(survey(4000)))
    maybe = "causes or confounded"
    assert found == {
        ("a", "c"): maybe,
        ("b", "c"): maybe,
        ("c", "d"): "causes",
        ("d", "e"): "causes",
    }
    assert "related to d only through c" in result.edges.set_index("target").reason["d"]
    vouched = leafwise.discover(survey(4000), settings={"hidden": False})
    assert relations(vouched) == dict.fromkeys(found, "causes")


def test_knowledge_and_interventions_settle_what_the_data_cannot():
    frame = survey()[["c", "d"]]
    result = leafwise.discover(frame)
    assert set(result.edges.relation) == {"open"} and "So little is settled" in repr(result)
    for section, relation in (("roots", "causes or confounded"), ("randomised", "causes")):
        assert relations(leafwise.discover(frame, knowledge={section: ["c"]})) == {
            ("c", "d"): relation
        }
    result = leafwise.discover(
        frame.assign(set=np.resize(["c", ""], len(frame))), interventions="set"
    )
    assert (
        relations(result) == {("c", "d"): "causes"}
        and result.edges.reason[0] == "Setting c moved d."
    )


def test_knowledge_that_the_data_contradict_is_named():
    frame = survey(4000)[["a", "b", "c"]]
    with pytest.warns(
        UserWarning, match=r"`tiers` puts c before .* only because of it: [ab] - [ab]"
    ):
        result = leafwise.discover(frame, knowledge={"tiers": [["c"], ["a", "b"]]})
    assert arrows(result, compelled=True) == {("c", "a"), ("c", "b")}
    with pytest.warns(UserWarning, match="`unlinked` has [ac] and [ac]"):
        leafwise.discover(frame, knowledge={"unlinked": [["a", "c"]]})
    assert not leafwise.discover(frame, knowledge={"roots": ["a", "b"]}).notes


def battery(kind, items, rng, rows=3000):
    trait = rng.normal(size=(rows, 1))
    signal = trait + rng.normal(size=(rows, items))
    if kind == "classes":
        return np.where(
            rng.random((rows, items)) < 0.6,
            rng.integers(3, size=(rows, 1)),
            rng.integers(3, size=(rows, items)),
        )
    return {"numbers": signal, "likert": signal.round().clip(-2, 2), "binary": signal > 0}[kind]


@pytest.mark.parametrize("items", [4, 8])
@pytest.mark.parametrize("kind", ["numbers", "likert", "binary", "classes"])
def test_the_trait_behind_a_battery_replaces_its_edges(kind, items):
    frame = pd.DataFrame(battery(kind, items, np.random.default_rng(1))).add_prefix("q")
    frame = frame.astype(str).radd("v") if kind == "classes" else frame
    result = leafwise.discover(frame.join(survey(3000)))
    assert set(result.hidden.variable) == set(frame) and result.hidden.factor.nunique() == 1
    assert not any(edge <= set(frame) for edge in skeleton(result))


def test_a_factor_is_in_the_model_the_exports_and_the_folder(tmp_path):
    frame = pd.DataFrame(battery("binary", 6, np.random.default_rng(1))).add_prefix("q")
    leafwise.discover(frame).save(tmp_path)
    result = leafwise.load(tmp_path)
    for name in (
        "graph.svg",
        "graph.dot",
        "graph.graphml",
        "graph.dagitty",
        "model_names.csv",
        "hidden.csv",
    ):
        assert "hidden 1" in (tmp_path / name).read_text()
    seen, changed = (
        result.query("q0", **{how: {"q1": True}}).probability["True"] for how in ("given", "do")
    )
    assert seen == pytest.approx(frame.q0[frame.q1].mean(), abs=0.04)
    assert changed == pytest.approx(0.5, abs=0.04) and "hidden 1" in result.to_pgmpy().nodes


def test_claims_hold_with_variables_hidden_and_no_factor_comes_from_nothing():
    right = []
    for seed in range(8):
        network = random_network(24, seed, 3, levels=(2, 3), concentration=0.6)
        frame, causes = frame_of(sample(network, 4000)), descendants(network.dag)
        assert leafwise.discover(frame).hidden.empty
        forks = np.flatnonzero(network.dag.sum(axis=1) > 1)[:3]
        edges = leafwise.discover(frame.drop(columns=frame.columns[forks])).edges
        claims = edges[edges.relation == "causes"]
        right += causes[
            tuple(map(frame.columns.get_indexer, (claims.source, claims.target)))
        ].tolist()
    assert len(right) > 30 and np.mean(right) >= 0.9


@pytest.mark.skipif(not SHARED.exists(), reason="the public tables are not here")
def test_the_five_traits_of_a_personality_inventory():
    hidden = leafwise.discover(SHARED / "bfi.csv").hidden
    items = hidden.groupby(["factor", hidden.variable.str[0]]).size()
    assert items[items >= 4].index.get_level_values(1).nunique() >= 4


def test_in_a_dense_graph_a_faint_screening_starts_no_cause():
    def witness(variables):
        dag = np.zeros((variables, variables), bool)
        dag[0, 1] = dag[1, 2] = True
        return DagWitness(
            dag, lambda a, b, given: 0.5 if given else 2.5, dag * 1.0, variables, standards_for(dag)
        )

    assert witness(20).screens_off(0, 1, 2) and not witness(3).screens_off(0, 1, 2)


@pytest.mark.parametrize("was_set", [False, True])
def test_a_separable_edge_goes_unless_its_source_was_set(was_set):
    dag = np.triu(np.ones((3, 3), bool), 1)
    witness = DagWitness(dag, lambda a, b, given: 9 * (bool(given) or a == 1), dag * 1.0, 3)
    kept = witness.drop_separable(Constraints.none(3), np.full(3, was_set), lambda: False)
    assert kept[0, 2] == was_set and kept[1, 2]


@pytest.mark.parametrize("rows", [500, 5000])
def test_a_plain_collider_of_numbers_gets_its_arrows(rows):
    found = []
    for seed in range(10):
        a, b, own, later = np.random.default_rng(seed).normal(size=(4, rows))
        frame = pd.DataFrame({"a": a, "b": b, "c": a + b + own, "d": a + b + own + later})
        found.append(arrows(leafwise.discover(frame), compelled=True))
    truth = {("a", "c"), ("b", "c"), ("c", "d")}
    assert found.count(truth) >= 8 and all(own <= truth for own in found)
