from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from networks import arrows, frame_of, noise, random_network, sample, searched, skeleton, survey

import leafwise
from leafwise.graph.dag import from_parents
from leafwise.graph.equivalence import cpdag
from leafwise.graph.metrics import shd
from leafwise.simulate.graphs import scale_free
from leafwise.simulate.known import known_network
from leafwise.simulate.mechanisms import additive_network, categorical_network
from leafwise.study.method import Method
from leafwise.study.pipeline import Study
from leafwise.table.table import Table


def exhaustive_optimum(pools):
    """Dynamic programming over every subset of the variables."""
    nodes, best, within = range(len(pools)), {(): 0.0}, {}
    for subset in (
        subset for size in range(len(pools) + 1) for subset in combinations(nodes, size)
    ):
        smaller = {v: tuple(other for other in subset if other != v) for v in subset}
        for v in set(nodes) - set(subset):
            within[v, subset] = max(
                [pools[v].score(subset), *(within[v, s] for s in smaller.values())]
            )
        if subset:
            best[subset] = max(best[rest] + within[v, rest] for v, rest in smaller.items())
    return best[tuple(nodes)]


def test_it_reaches_the_exhaustive_optimum():
    reached = 0
    for seed in range(100):
        variables, tables = (
            4 + seed % 4,
            {"levels": (2, 4), "concentration": [None, 0.3, 1.0][seed % 3]},
        )
        table = sample(
            random_network(variables, seed, 3, **tables), [200, 3000][seed % 5 > 1], seed
        ).canonical()
        rounds = searched(table).rounds
        reached += rounds.graph.scores.sum() > exhaustive_optimum(rounds.pools) - 1e-6
    assert reached >= 95


@pytest.mark.parametrize(("effort", "most"), [("fast", 12), ("default", 5)])
def test_it_recovers_alarm(effort, most):
    network = known_network("alarm")
    table = sample(network, 10_000).canonical()
    fit = Study(table).learn(Method.build("search", {"effort": effort}))[0]
    assert shd(cpdag(fit.dag), cpdag(network.dag_over(table.names))) <= most


@pytest.mark.parametrize("rows", [200, 10_000])
def test_independent_columns_get_almost_no_edges(rows):
    found = []
    for seed in range(20):
        network = categorical_network(np.zeros((25, 25), bool), np.random.default_rng(seed), (2, 5))
        table = (
            sample(network, rows, seed)
            if seed % 2
            else Table.from_codes(noise(25, rows, seed).to_numpy().T)
        )
        found.append(Study(table.canonical()).learn(Method.build("search"))[0].dag.sum())
    assert np.mean(found) < 0.2


def test_rows_columns_and_threads_do_not_matter():
    frame = frame_of(sample(random_network(25, 4, degree=4), 1500))
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.03)
    shuffled = frame.sample(frac=1, random_state=1).sample(frac=1, axis=1, random_state=2)
    one, other = leafwise.discover(frame, threads=1), leafwise.discover(shuffled, threads=3)
    assert len(one.edges) > 10 and one.edges.equals(other.edges) and one.order == other.order


@pytest.mark.parametrize(("parents", "levels"), [(2, 2), (3, 2), (2, 3)])
def test_a_parity_is_found_and_its_child_left_open(parents, levels):
    frame = noise(30, 4000, parents, levels)
    flips = np.random.default_rng(5).random(4000) < 0.1
    frame["n0"] = (frame.iloc[:, 1 : parents + 1].sum(axis=1) + flips) % levels
    result = leafwise.discover(frame)
    assert {*result.edges.source, *result.edges.target} == set(frame.columns[: parents + 1])
    assert result.edges.target.nunique() == 1 and not result.edges.compelled.any()
    assert len(result.order) == 30


def test_a_parity_of_biased_bits_has_a_known_child():
    a, b, flip = np.random.default_rng(0).random((3, 5000)) < [[0.25], [0.3], [0.05]]
    result = leafwise.discover(pd.DataFrame({"a": a, "b": b, "c": a ^ b ^ flip}))
    assert arrows(result, compelled=True) == {("a", "c"), ("b", "c")}


def test_a_family_of_five_is_found():
    dag = from_parents([range(1, 6), *[()] * 19])
    table = sample(categorical_network(dag, np.random.default_rng(0), (4, 4)), 10_000)
    assert arrows(leafwise.discover(frame_of(table))) == {(f"X{k}", "X1") for k in range(2, 7)}


@pytest.mark.parametrize("design", ["plain", "blanks", "weights"])
@pytest.mark.parametrize("seed", range(3))
def test_an_outcomes_many_causes_are_not_taken_for_effects(seed, design):
    """Twelve risk factors with logistic effects, whose table has more cells than rows."""
    rng = np.random.default_rng(seed)
    frame = noise(12, 8000, seed)
    frame["ill"] = rng.logistic(size=8000) < 0.5 * (frame - 1).sum(axis=1)
    options = {"weights": "w"} if design == "weights" else {}
    if design == "blanks":
        frame = frame.mask(rng.random(frame.shape) < 0.05)
    if design == "weights":
        frame["w"] = rng.lognormal(0, 0.5, 8000)
    result = leafwise.discover(frame, **options)
    assert arrows(result) == {(f"n{k}", "ill") for k in range(12)}
    assert result.edges.strength.min() > 20


def test_logistic_networks_with_hubs_are_recovered():
    errors = []
    for rng in map(np.random.default_rng, range(4)):
        network = additive_network(scale_free(25, 4, rng), rng, (2, 4))
        result = leafwise.discover(frame_of(sample(network, 10_000)))
        errors.append(shd(cpdag(result.dag), cpdag(network.dag_over(result.table.names))))
    assert np.mean(errors) <= 4  # of 47 edges


def test_open_arrows_mostly_point_the_true_way_on_random_tables():
    wrong = 0
    for seed in range(10):
        network = random_network(12, seed, degree=1.5)
        result = leafwise.discover(frame_of(sample(network, 5000)), settings={"effort": "fast"})
        wrong += (result.dag & network.dag_over(result.table.names).T).sum()
    assert wrong <= 8  # of about 90


def test_a_hub_with_more_children_than_a_pool_holds():
    rng = np.random.default_rng(0)
    hub = rng.integers(0, 3, 2000)
    frame = noise(90, 2000, 1).mask(rng.random((2000, 90)) < 0.4, pd.Series(hub), axis=0)
    assert skeleton(leafwise.discover(frame.assign(hub=hub))) == {
        frozenset([name, "hub"]) for name in frame
    }


@pytest.mark.parametrize(
    "settings", [{}, {"score": "bic"}, {"score": "bdeu"}, {"effort": "thorough"}]
)
def test_only_what_the_class_fixes_is_compelled(settings):
    whole = leafwise.discover(survey(6000), settings=settings)
    assert arrows(whole, compelled=True) == {("a", "c"), ("b", "c"), ("c", "d"), ("d", "e")}
    assert whole.edges.strength.min() > 20
    chain = leafwise.discover(survey()[["c", "d", "e"]], settings=settings)
    assert len(chain.edges) == 2 and not chain.edges.compelled.any()


def test_a_time_limit_returns_a_graph_and_says_so():
    with pytest.warns(UserWarning, match="time limit"):
        result = leafwise.discover(survey(), settings={"time_limit": 1e-9})
    assert len(result.order) == 5 and "time limit" in result.notes[0]
