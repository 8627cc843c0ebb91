from itertools import combinations, permutations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from leafwise.graph.dag import descendants, edges_of, forward_pairs, from_parents, is_acyclic
from leafwise.graph.equivalence import cpdag, extend_to_dag, orientations
from leafwise.graph.metrics import compare
from leafwise.simulate.graphs import erdos_renyi

seeds = st.integers(0, 10**6)


def v_structures(dag):
    return {
        (a, b, c)
        for c in range(len(dag))
        for a, b in combinations(np.flatnonzero(dag[:, c]), 2)
        if not dag[a, b] and not dag[b, a]
    }


def members(dag):
    oriented = [(dag | dag.T) & forward_pairs(order) for order in permutations(range(len(dag)))]
    return [other for other in oriented if v_structures(other) == v_structures(dag)]


@given(seeds)
def test_cpdag_is_the_union_of_the_members_that_keep_the_fixed_arrows(seed):
    rng = np.random.default_rng(seed)
    dag = erdos_renyi(5, 2.8, rng)
    fixed = dag & (rng.random(dag.shape) < 0.2)
    keeping = [other for other in members(dag) if other[fixed].all()]
    assert np.array_equal(cpdag(dag, fixed), np.any(keeping, axis=0))


@pytest.mark.parametrize("seed", range(40))
def test_cpdag_equals_pyagrums(seed):
    import pyagrum

    dag = erdos_renyi(14, 3, np.random.default_rng(seed))
    network = pyagrum.BayesNet()
    for node in range(len(dag)):
        network.add(f"n{node}", 2)
    for edge in edges_of(dag):
        network.addArc(*edge)
    essential = pyagrum.EssentialGraph(network)
    loose = essential.edges()
    assert set(edges_of(cpdag(dag))) == essential.arcs() | loose | {edge[::-1] for edge in loose}


@given(seeds)
def test_extension_and_orientations_stay_in_the_class(seed):
    dag = erdos_renyi(5, 2.5, np.random.default_rng(seed))
    expected = {other.tobytes() for other in members(dag)}
    assert extend_to_dag(cpdag(dag)).tobytes() in expected
    assert {other.tobytes() for other in orientations(cpdag(dag), dag | dag.T)} == expected


@given(seeds)
def test_paths_agree_with_networkx(seed):
    graph = np.random.default_rng(seed).random((7, 7)) < 0.13
    theirs = nx.DiGraph(graph)
    assert is_acyclic(graph) == nx.is_directed_acyclic_graph(theirs)
    if is_acyclic(graph):
        assert set(edges_of(descendants(graph))) == set(nx.transitive_closure(theirs).edges)


def test_metrics_of_a_worked_example():
    truth = from_parents([(), (0,), (1,), (2,)])
    found = from_parents([(1,), (), (1,), (0,)])  # a reversal, a hit, an extra and a miss
    metrics = compare(found, [1, 0, 2, 3], np.zeros_like(found), truth)
    assert (metrics["shd"], metrics["class_shd"], metrics["d_top"]) == (3, 2, 1)
    assert (metrics["f1"], metrics["skeleton_f1"]) == pytest.approx((1 / 3, 2 / 3))


def test_a_perfect_skeleton_in_the_papers_convention():
    truth = from_parents([(), (0,), (1,)])
    metrics = compare(truth.T, [2, 1, 0], truth.T, truth)
    assert (metrics["shd"], metrics["paper_shd"], metrics["paper_f1"]) == (
        2,
        0,
        pytest.approx(2 / 3),
    )
