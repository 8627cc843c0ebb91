import numpy as np
import pandas as pd
import pytest
from networks import frame_of, increasingly_random, noise, random_network, sample, survey

import leafwise
from leafwise.graph.equivalence import cpdag
from leafwise.model.tables import conditional_table
from leafwise.simulate.known import known_network
from leafwise.study.checks import check_independences, check_randomness


def confounded():
    rng = np.random.default_rng(0)
    z = rng.random(40_000) < 0.5
    x = rng.random(40_000) < 0.15 + 0.7 * z
    return pd.DataFrame({"z": z, "x": x, "y": rng.random(40_000) < 0.1 + 0.6 * z + 0.2 * x})


def enumerate_answer(result, target, given, do):
    table = result.table
    codes = np.indices(table.levels).reshape(table.variables, -1)
    weight = np.ones(codes.shape[1])
    for v, name in enumerate(table.names):
        parents = np.flatnonzero(result.dag[:, v]).tolist()
        if name not in do:
            rows = conditional_table(table, v, parents).reshape(*table.levels[parents], -1)
            weight *= rows[tuple(codes[[*parents, v]])]
        if name in {**given, **do}:
            weight *= codes[v] == table.labels[v].index({**given, **do}[name])
    return np.bincount(codes[table.names.index(target)], weight) / weight.sum()


@pytest.mark.parametrize("seed", range(4))
def test_queries_equal_enumeration(seed):
    result = leafwise.discover(frame_of(sample(random_network(5, seed, 3, levels=(2, 3)), 5000)))
    a, b, c = np.random.default_rng(seed).permutation(result.order)[:3].tolist()
    for given, do in (
        ({}, {}),
        ({b: "1"}, {}),
        ({}, {b: "0"}),
        ({c: "1"}, {b: "1"}),
        ({}, {b: "1", c: "0"}),
    ):
        answer = result.query(a, given, do)
        assert answer.probability.to_numpy() == pytest.approx(
            enumerate_answer(result, a, given, do)
        )


def test_a_simulated_answer_equals_enumeration(monkeypatch):
    result = leafwise.discover(survey())
    monkeypatch.setattr("leafwise.model.inference.MAX_TABLE_CELLS", 1)
    for target, given, do in (("e", {}, {"c": "yes"}), ("a", {"e": "no"}, {"b": "yes"})):
        with pytest.warns(UserWarning, match="simulated"):
            answer = result.query(target, given, do)
        expected = enumerate_answer(result, target, given, do)
        assert answer.probability.to_numpy() == pytest.approx(expected, abs=0.01)


def test_a_family_too_large_for_a_table_is_queried_whole_and_exported_trimmed(tmp_path):
    rng = np.random.default_rng(0)

    def ill(frame):
        return rng.logistic(size=len(frame)) < 0.5 * (frame - 1).sum(axis=1)

    frame = noise(14, 6000, 0)
    result = leafwise.discover(frame.assign(ill=ill(frame)))
    with pytest.warns(UserWarning, match="simulated"):
        answer = result.query("ill", do={"n0": 2}).probability["True"]
    truth = ill(noise(14, 200_000, 1).assign(n0=2)).mean()
    assert len(result.edges) == 14 and answer == pytest.approx(truth, abs=0.025)
    weakest = result.edges.source[result.edges.strength.idxmin()]
    assert f"model.bif lacks {weakest} -> ill" in result.save(tmp_path)[0]
    with pytest.warns(UserWarning, match=f"lacks {weakest} -> ill"):
        assert len(result.to_pgmpy().edges) == 12


def test_seeing_and_doing_differ_under_confounding():
    result = leafwise.discover(confounded(), knowledge={"tiers": [["z"], ["x"], ["y"]]})
    assert result.query("y", given={"x": True}).loc["True"].tolist() == pytest.approx(
        [0.81] * 3, abs=0.01
    )
    assert result.query("y", do={"x": True}).loc["True"].tolist() == pytest.approx(
        [0.6] * 3, abs=0.01
    )


def test_open_arrows_give_a_range(tmp_path, command):
    result = leafwise.discover(confounded())
    answer = result.query("y", do={"x": True}).loc["True"]
    assert (answer.low, answer.high) == pytest.approx((0.5, 0.81), abs=0.01)
    result.save(tmp_path, report=False)
    status, printed = command("query", tmp_path, "y", "--do", "x=True")
    assert status == 0 and f"{answer.high:.4f}" in printed and "either way" in printed
    status, printed = command("query", tmp_path, "y", "--given", "x=Tru")
    assert status == 2 and "Did you mean 'True'" in printed


def test_a_query_on_a_column_that_is_no_variable_says_why():
    with pytest.raises(leafwise.InputError, match="'wave' is no variable: left out, constant"):
        leafwise.discover(confounded().assign(wave=1)).query("wave")


def test_conversions():
    result = leafwise.discover(survey().assign(alone=noise(1, 1500, 9).n0))
    network, graph = result.to_pgmpy(), result.to_networkx()
    assert network.check_model() and set(network.edges) == set(graph.edges) and "alone" in graph
    observed = (survey().query("d == 'high'").e == "yes").mean()
    assert network.get_cpds("e").get_value(e="yes", d="high") == pytest.approx(observed, abs=0.002)


def test_a_huge_table_is_refused_by_name_and_costs_no_other_output(tmp_path):
    frame = noise(16, 300, 0)
    result = leafwise.discover(
        frame, knowledge={"required": [[name, "n0"] for name in frame.columns[1:]]}
    )
    with pytest.raises(leafwise.InputError, match="'n0' given its 15 parents"):
        result.to_pgmpy()
    assert "model.bif was not written" in result.save(tmp_path)[0]
    assert (tmp_path / "report.html").exists() and not (tmp_path / "model.bif").exists()


@pytest.mark.parametrize("seed", range(3))
def test_the_randomness_check_passes_where_the_assumption_holds(seed):
    network = increasingly_random(8, seed)
    result = leafwise.discover(frame_of(sample(network, 10_000)), "score+gam")
    assert result.randomness.set_index("measure").holds[["kl", "entropy"]].all()


def test_the_randomness_check_fails_on_alarm():
    network = known_network("alarm")
    table = sample(network, 5000)
    assert not check_randomness(table, cpdag(network.dag)).holds.any()
    with pytest.warns(UserWarning, match="order is unsupported"):
        leafwise.discover(frame_of(table), "score+gam")


def test_a_missing_edge_shows_as_a_rejected_independence():
    result = leafwise.discover(survey())
    assert result.independences.tested == 6 and result.independences.rejected.empty
    dag = result.dag.copy()
    dag[:, result.table.names.index("e")] = False
    worst = check_independences(result.table, dag).rejected.iloc[0]
    assert {worst.x, worst.y} == {"d", "e"}
