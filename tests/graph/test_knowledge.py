import numpy as np
import pytest
from networks import arrows, skeleton, survey

import leafwise
from leafwise.learners import LEARNERS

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
