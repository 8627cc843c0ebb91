import numpy as np
import pytest
from networks import arrows, skeleton, survey

import leafwise
from leafwise.graph.knowledge import resolve
from leafwise.learners import LEARNERS
from leafwise.settings import Knowledge

METHODS = [*LEARNERS, *(f"score+{learner}" for learner in LEARNERS), "random+pc"]
pytestmark = pytest.mark.filterwarnings("ignore:the Discrete SCORE order")


@pytest.mark.parametrize("method", METHODS)
def test_it_holds_in_every_method_even_against_the_data(method):
    tiers = [["e"], ["d", "c"], ["a"]]
    knowledge = {
        "tiers": tiers,
        "required": [["b", "e"]],
        "forbidden": [["d", "c"]],
        "unlinked": [["c", "b"]],
    }
    result = leafwise.discover(survey(), method, knowledge=knowledge)
    tier = {name: place for place, names in enumerate(tiers) for name in names}
    found = arrows(result)
    assert all(tier.get(a, -1) <= tier.get(b, 9) for a, b in found)
    assert all(result.order.index(a) < result.order.index(b) for a, b in found)
    assert [tier[name] for name in result.order if name in tier] == [0, 1, 1, 2]
    assert ("d", "c") not in found and {"b", "c"} not in skeleton(result)
    imposed = result.edges[result.edges.imposed]
    assert imposed[["source", "target", "compelled"]].values.tolist() == [["b", "e", True]]
    assert {("c", "a"), ("e", "d")} <= arrows(result, compelled=True)


@pytest.mark.parametrize("method", LEARNERS)
def test_unlinking_the_ends_of_a_chain_invents_no_collider(method):
    chain = survey(3000)[["c", "d", "e"]].replace({"low": "0", "mid": "1", "high": "2"})
    result = leafwise.discover(chain, method, knowledge={"unlinked": [["c", "e"]]})
    assert skeleton(result) == {frozenset("cd"), frozenset("de")}
    assert not result.edges.compelled.any()


@pytest.mark.parametrize(
    ("knowledge", "message"),
    [
        ({"required": [["a", "C"]]}, "Did you mean 'c'"),
        ({"tier": []}, "Did you mean 'tiers'"),
        ({"required": [["a", "b"], ["b", "c"], ["c", "a"]]}, "cycle: (. -> ){3}"),
        ({"required": [["a", "b"]], "unlinked": [["b", "a"]]}, "a -> b.*unlinked"),
        ({"required": [["a", "b"]], "forbidden": [["a", "b"]]}, "a -> b.*forbidden"),
        ({"required": [["a", "b"]], "tiers": [["b"], ["a"]]}, "a -> b.*tiers"),
        ({"required": [["a", "b"], ["b", "c"]], "tiers": [["c"], ["a"]]}, "tiers form a cycle"),
        ({"tiers": [["a"], ["a"]]}, "'a' in two tiers"),
        ({"required": [["id", "a"]]}, "'id', which is no variable: left out"),
    ],
)
def test_faults_are_named(knowledge, message):
    with pytest.raises(leafwise.InputError, match=message):
        leafwise.discover(survey(100).assign(id=np.arange(100)), knowledge=knowledge)


def test_names_in_a_file_stay_text(tmp_path):
    (tmp_path / "k.yaml").write_text("required: [[no, 007]]\nforbidden:\n")
    frame = survey().rename(columns={"a": "no", "b": "007"})
    assert ("no", "007") in arrows(leafwise.discover(frame, knowledge=tmp_path / "k.yaml"))


NAMES = ["age", "q1", "q2", "q*", "death"]


def banned(**knowledge):
    forbidden = resolve(Knowledge.parse(knowledge), NAMES, {}).forbidden
    return {(NAMES[a], NAMES[b]) for a, b in np.argwhere(forbidden) if a != b}


def test_roots_outcomes_groups_and_patterns():
    assert banned(roots=["age"]) == banned(randomised=["a?e"]) == {(n, "age") for n in NAMES[1:]}
    assert (
        banned(outcomes=["death"])
        == banned(forbidden=[["death", "*"]])
        == {("death", n) for n in NAMES[:-1]}
    )
    assert len(banned(unlinked=[["q?"]])) == 6 and not banned(unlinked=[["q*"]])  # a real name wins
    assert banned(tiers=[["age"], ["*"], ["death"]]) == banned(roots=["age"], outcomes=["death"])
    with pytest.raises(leafwise.InputError, match="'z\\*' matches no variable"):
        banned(roots=["z*"])


def test_tetrads_files(tmp_path):
    (tmp_path / "k.txt").write_text(
        "/knowledge\naddtemporal\n1 age\n2* q1 q2\n3 death\n\n"
        "forbiddirect\nage q1\nrequiredirect\nq2 death\n"
    )
    assert Knowledge.load(tmp_path / "k.txt") == Knowledge(
        tiers=[["age"], ["q1", "q2"], ["death"]],
        unlinked=[["q1", "q2"]],
        forbidden=[("age", "q1")],
        required=[("q2", "death")],
    )


def test_one_tier_is_pointed_out():
    with pytest.warns(UserWarning, match="one tier constrains nothing"):
        leafwise.discover(survey(), knowledge={"tiers": [["a", "b"]]})
