import gzip
import tracemalloc

import numpy as np
import pytest
from networks import joint_of, random_network, sample

from leafwise import InputError
from leafwise.graph.dag import is_acyclic
from leafwise.simulate.graphs import GRAPHS
from leafwise.simulate.known import known_network, network_file
from leafwise.simulate.mechanisms import binary_network, categorical_network


@pytest.mark.parametrize("kind", GRAPHS)
@pytest.mark.parametrize("degree", [2, 3, 4])
def test_degree_is_the_mean_number_of_neighbours(kind, degree):
    dags = [GRAPHS[kind](60, degree, np.random.default_rng(seed)) for seed in range(20)]
    assert all(map(is_acyclic, dags))
    assert np.mean([dag.sum() / 30 for dag in dags]) == pytest.approx(degree, rel=0.07)


def test_a_hub_with_forty_parents_takes_little_memory():
    dag = np.zeros((41, 41), bool)
    dag[1:, 0] = True
    tracemalloc.start()
    table = sample(categorical_network(dag, np.random.default_rng(0)), 5000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6 and set(table.levels) == {3, 4, 5, 6}


def test_samples_and_conditionals_match_enumeration():
    network = random_network(4, seed=3, degree=2.5, levels=(2, 3))
    joint, codes = joint_of(network), sample(network, 200_000).codes
    frequencies = np.bincount(np.ravel_multi_index(codes, joint.shape), minlength=joint.size)
    assert frequencies / 200_000 == pytest.approx(joint.ravel(), abs=0.004)
    for v in range(4):
        exact = np.moveaxis(joint / joint.sum(v, keepdims=True), v, -1)[
            tuple(np.delete(codes[:, :50], v, 0))
        ]
        assert network.conditional(
            v, codes[:, :50], np.flatnonzero(network.dag[v])
        ) == pytest.approx(exact)


def test_highest_order_effects_single_out_one_configuration():
    dag = np.zeros((4, 4), bool)
    dag[:3, 3] = True
    joint = joint_of(binary_network(dag, np.random.default_rng(0), "highest-order"))
    one = (joint[..., 1] / joint.sum(-1)).ravel()
    assert np.ptp(one[:-1]) < 1e-12 and abs(one[-1] - one[0]) > 0.1


def test_a_bif_file_keeps_its_tables(tmp_path):
    (tmp_path / "a b.bif").write_bytes(gzip.decompress(network_file("asia").read_bytes()))
    network = known_network(str(tmp_path / "a b.bif"))
    marginal = np.moveaxis(joint_of(network), network.names.index("dysp"), 0).reshape(2, -1).sum(1)
    assert marginal[0] == pytest.approx(0.43597, abs=1e-5)  # Lauritzen and Spiegelhalter's 0.436
    with pytest.raises(InputError, match="Did you mean 'alarm'"):
        known_network("alarn")
