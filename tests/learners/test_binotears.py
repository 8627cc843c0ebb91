from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from networks import arrows, frame_of, joint_of, random_network, sample, survey

import leafwise
from leafwise.graph.dag import forward_pairs, from_parents, is_acyclic
from leafwise.graph.equivalence import cpdag
from leafwise.learners.binotears import program
from leafwise.learners.binotears.bernoulli import algorithm_one, coefficients, polynomial
from leafwise.learners.binotears.design import make_design, with_subsets
from leafwise.simulate.graphs import erdos_renyi
from leafwise.simulate.mechanisms import binary_network, categorical_network
from leafwise.study.method import Method
from leafwise.study.pipeline import Study


@pytest.mark.parametrize(("variables", "seed"), list(product((2, 3, 4), range(4))))
def test_algorithm_one_on_exact_distributions(variables, seed):
    network = random_network(variables, seed, variables / 2, levels=(2, 2))
    joint = torch.tensor(joint_of(network))
    assert torch.allclose(polynomial(coefficients(joint.log())).exp(), joint)
    graphs = []
    for order in permutations(range(variables)):
        dag, parameters = algorithm_one(joint, order)
        rebuilt = torch.ones(())
        for f in parameters:
            one = polynomial(f).sigmoid()
            rebuilt = rebuilt[..., None] * torch.stack([1 - one, one], dim=-1)
        assert torch.allclose(rebuilt, joint.permute(*order))
        graphs.append(dag)
    fewest = min(dag.sum() for dag in graphs)
    oriented = [
        (network.dag | network.dag.T) & forward_pairs(order)
        for order in permutations(range(variables))
    ]
    true_class = {
        dag.tobytes() for dag in oriented if np.array_equal(cpdag(dag), cpdag(network.dag))
    }
    assert {dag.tobytes() for dag in graphs if dag.sum() == fewest} == true_class


@given(st.integers(0, 10**6))
def test_h_is_zero_exactly_on_dags(seed):
    rng = np.random.default_rng(seed)
    graph = rng.random((5, 5)) < 0.15
    h = float(program.acyclicity(torch.tensor(graph * rng.uniform(0.2, 2, (5, 5)))))
    assert abs(h) < 1e-9 if is_acyclic(graph) else h > 1e-5


def test_the_quasi_mcp():
    values = program.quasi_mcp(torch.tensor([0, -0.5, 1, 3]), penalty=2, delta=1)
    assert values.tolist() == [0, 0.75, 1, 1]


def test_the_program_drives_h_to_zero_and_keeps_the_true_pair():
    dag = from_parents([(), (0,), ()])
    table = sample(binary_network(dag, np.random.default_rng(0), "second-order"), 10_000).distinct()
    others = [with_subsets([tuple(k for k in range(3) if k != j)]) for j in range(3)]
    designs = [make_design(table, j, others[j], torch.device("cpu")) for j in range(3)]
    w, h = program.solve(designs, 1.0, 1e-3, 150)
    kept = (w > 1e-3).numpy()
    assert h < 1e-5 and is_acyclic(kept) and np.array_equal(kept | kept.T, dag | dag.T)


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


def test_a_run_that_does_not_converge_says_so_and_is_a_dag(monkeypatch):
    monkeypatch.setattr(program, "_PATH", program._PATH[:1])
    with pytest.warns(UserWarning, match="did not converge"):
        assert is_acyclic(leafwise.discover(survey(), "binotears", settings={"polish": False}).dag)
