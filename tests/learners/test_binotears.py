from functools import cache
from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import torch
from hypothesis import given
from hypothesis import strategies as st
from networks import arrows, frame_of, joint_of, random_network, sample

import leafwise
from leafwise.graph.dag import from_parents, is_acyclic, parents_of
from leafwise.graph.equivalence import cpdag
from leafwise.graph.metrics import shd
from leafwise.learners.binotears import program
from leafwise.learners.binotears.algorithm_one import algorithm_one
from leafwise.learners.binotears.column import Column, Prices
from leafwise.learners.binotears.design import make_design, with_subsets
from leafwise.regression.scaling import fit_terms
from leafwise.simulate.graphs import erdos_renyi
from leafwise.simulate.mechanisms import binary_network, categorical_network
from leafwise.study.method import Method
from leafwise.study.pipeline import Study
from leafwise.table.table import Table


def every_term(variables, child):
    return with_subsets([tuple(k for k in range(variables) if k != child)])


def graph_of_the_coefficients(joint, order):
    """The poster's Algorithm I, with each regression's f from Möbius inversion."""
    joint, dag = joint.transpose(order), np.zeros((len(order),) * 2, bool)
    for place, child in enumerate(order):
        marginal = joint.reshape(*joint.shape[: place + 1], -1).sum(axis=-1)
        f = np.log(marginal[..., 1] / marginal[..., 0])
        for axis in range(place):
            f = np.diff(f, axis=axis, prepend=0)
        for axis, parent in enumerate(order[:place]):
            dag[parent, child] = np.square(f.take(1, axis)).sum() > 1e-12
    return dag


@pytest.mark.parametrize(("variables", "seed"), list(product((2, 3, 4), range(4))))
def test_algorithm_one_on_exact_distributions(variables, seed):
    joint = joint_of(random_network(variables, seed, variables / 2, levels=(2, 2)))
    cells = Table.from_codes(np.indices(joint.shape).reshape(variables, -1))
    table = cells.take_rows(np.arange(joint.size), (joint.ravel() * 1e13).round().astype(int))
    columns = [
        Column(table, j, every_term(variables, j), Prices(1, False)) for j in range(variables)
    ]
    for order in map(list, permutations(range(variables))):
        assert np.array_equal(
            algorithm_one(columns, order), graph_of_the_coefficients(joint, order)
        )


def test_a_user_reaches_algorithm_one():
    a, b, flip = np.random.default_rng(0).random((3, 5000)) < [[0.3], [0.3], [0.1]]
    frame = pd.DataFrame({"a": a, "b": b, "c": a ^ b ^ flip})
    result = leafwise.discover(
        frame, "random+binotears", knowledge={"outcomes": ["c"], "tiers": [["a", "b"], ["c"]]}
    )
    assert arrows(result) == {("a", "c"), ("b", "c")}
    assert "BiNOTEARS pruned the order by Algorithm I." in result.notes


@pytest.mark.parametrize("levels", [2, 4])
def test_scaling_finds_the_maximum_likelihood(levels):
    rng = np.random.default_rng(levels)
    codes = rng.integers(0, 2, (3, 2000)).astype(np.uint8)
    features = np.column_stack([np.ones(2000), *codes, codes[0] * codes[1]])
    child = (features @ rng.normal(0, 1, (5, levels)) + rng.gumbel(size=(2000, levels))).argmax(1)
    loss = fit_terms(codes, np.full(3, 2), np.array([[0, 1], [2, -1]]), np.eye(levels)[child])[0]
    assert loss == pytest.approx(-sm.MNLogit(child, features).fit(disp=False).llf, abs=0.1)


def objective_and_its_minimum(table, price, akaike):
    """From counts alone, and by dynamic programming over every DAG."""

    @cache
    def loss(members):
        cells = np.bincount(2 ** np.arange(len(members)) @ table.codes[list(members)], table.counts)
        return -(cells[cells > 0] * np.log(cells[cells > 0] / table.rows)).sum()

    def cost(child, parents):
        size, parents = 2 ** len(parents), frozenset(parents)
        allowance = akaike * min(size, size / 2 + 3 * size**0.5)
        return loss(parents | {child}) - loss(parents) + price * len(parents) + allowance

    @cache
    def column(child, among):
        return min([cost(child, among), *(column(child, among - {v}) for v in among)])

    @cache
    def least(left):
        return min((least(left - {v}) + column(v, left - {v}) for v in left), default=0)

    return cost, least(frozenset(range(table.variables)))


def reaches_the_minimum(seed, akaike=True, **settings):
    rng = np.random.default_rng(seed)
    effects = ("second-order", "highest-order")[seed % 2]
    table = sample(
        binary_network(erdos_renyi(8, 2 + seed % 3, rng), rng, effects), 10_000
    ).canonical()
    penalty = 1 if akaike else 6
    method = Method.build("binotears", {"akaike": akaike, "penalty": penalty, **settings})
    cost, least = objective_and_its_minimum(table, penalty * np.log(10_001) / 2, akaike)
    found = parents_of(Study(table).learn(method)[0].dag)
    return sum(map(cost, range(8), found)) < least + 1e-3


@pytest.mark.parametrize("akaike", [True, False])
def test_it_reaches_the_exact_minimum_of_its_objective(akaike):
    assert sum(reaches_the_minimum(seed, akaike) for seed in range(10)) >= 9


def test_the_path_alone_does_not():
    assert sum(reaches_the_minimum(seed, polish=False) for seed in range(6)) <= 3


def test_the_two_stage_form_recovers_a_wider_graph():
    rng = np.random.default_rng(0)
    network = binary_network(erdos_renyi(16, 3, rng), rng, "second-order")
    table = sample(network, 10_000).canonical()
    found = Study(table).learn(Method.build("binotears"))[0].dag
    assert shd(cpdag(found), cpdag(network.dag_over(table.names))) <= 2


@given(st.integers(0, 10**6))
def test_h_is_zero_exactly_on_dags(seed):
    rng = np.random.default_rng(seed)
    graph = rng.random((5, 5)) < 0.15
    h = float(program.acyclicity(torch.tensor(graph * rng.uniform(0.2, 2, (5, 5)))))
    assert abs(h) < 1e-9 if is_acyclic(graph) else h > 1e-5


def test_the_quasi_mcp():
    values = program.quasi_mcp(torch.tensor([0, -0.5, 1, 3]), penalty=2, delta=1)
    assert values.tolist() == [0, 0.75, 1, 1]


def test_the_path_drives_h_to_zero_and_keeps_the_true_pair():
    dag = from_parents([(), (0,), ()])
    table = sample(binary_network(dag, np.random.default_rng(0), "second-order"), 10_000).distinct()
    designs = [make_design(table, j, every_term(3, j), torch.device("cpu")) for j in range(3)]
    w = program.follow_path(designs, 1.0, 1e-3, 150)
    kept = (w > 1e-3).numpy()
    assert (
        program.acyclicity(w) < 1e-5
        and is_acyclic(kept)
        and np.array_equal(kept | kept.T, dag | dag.T)
    )


@pytest.mark.parametrize("kind", ["full", "two-stage"])
@pytest.mark.parametrize(
    ("effects", "seed"), list(product(("second-order", "highest-order"), range(2)))
)
def test_it_lands_in_the_true_class(kind, effects, seed):
    rng = np.random.default_rng(seed)
    network = binary_network(erdos_renyi(4, 2, rng), rng, effects)
    result = leafwise.discover(
        frame_of(sample(network, 20_000)), "binotears", settings={"program": kind}
    )
    assert np.array_equal(cpdag(result.dag), cpdag(network.dag_over(result.table.names)))
    assert result.notes == [f"BiNOTEARS ran its {kind} program."]


def test_xor_of_biased_parents():
    a, b, flip, d = np.random.default_rng(0).random((4, 10_000)) < [[0.3], [0.35], [0.1], [0.5]]
    frame = pd.DataFrame({"a": a, "b": b, "c": a ^ b ^ flip, "d": d})
    assert arrows(leafwise.discover(frame, "binotears"), compelled=True) == {("a", "c"), ("b", "c")}


def test_only_interactions_see_a_parity():
    a, b, flip = np.random.default_rng(0).random((3, 5000)) < [[0.5], [0.5], [0.1]]
    frame = pd.DataFrame({"a": a, "b": b, "c": a ^ b ^ flip})
    edges = leafwise.discover(frame, "binotears").edges
    assert len(edges) == 2 and edges.target.nunique() == 1
    assert leafwise.discover(frame, "binotears", settings={"max_order": 1}).edges.empty


def test_pruning_keeps_a_family_of_many_levels():
    network = categorical_network(from_parents([(1, 2, 3, 4), *[()] * 7]), np.random.default_rng(1))
    table = sample(network, 10_000).canonical()
    truth = network.dag_over(table.names)
    assert np.array_equal(
        Study(table, truth=truth).learn(Method.build("true+binotears"))[0].dag, truth
    )


@pytest.mark.parametrize("method", ["true+binotears", "binotears"])
def test_a_hub_keeps_its_parents(method):
    rng = np.random.default_rng(0)
    dag = from_parents([range(1, 12), *[(k + 1,) for k in range(1, 11)], ()])
    network = binary_network(dag, rng, "second-order")
    table = sample(network, 6000).canonical()
    truth, hub = network.dag_over(table.names), table.names.index("X1")
    found = Study(table, truth=truth).learn(Method.build(method))[0].dag
    assert np.array_equal(found[:, hub], truth[:, hub])
