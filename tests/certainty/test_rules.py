"""The marks against brute force, when independences come from d-separation."""

from itertools import combinations, product

import numpy as np
import pytest
from oracle import Oracle

from leafwise.certainty.rules import CIRCLE, HEAD, TAIL, Marks
from leafwise.certainty.witness import DagWitness
from leafwise.graph.dag import topological_order
from leafwise.graph.knowledge import Constraints
from leafwise.simulate.graphs import erdos_renyi


def hidden_graph(seed):
    """The measured variables come first. Enumeration needs few edges among them."""
    rng = np.random.default_rng(seed)
    while True:
        seen = list(range(rng.integers(4, 7)))
        dag = erdos_renyi(len(seen) + rng.integers(0, 4), rng.uniform(2, 3.5), rng)
        if 3 <= len(adjacent_pairs(Oracle(dag, seen))) <= 8:
            return dag, seen


def adjacent_pairs(oracle):
    pairs = combinations(range(len(oracle.seen)), 2)
    return [pair for pair in pairs if not oracle.is_apart(*pair, oracle.separator(*pair))]


def shared_marks(truth):
    """By enumeration of the ancestral graphs with the same independences."""
    count, pairs = len(truth.seen), adjacent_pairs(truth)
    apart = [pair for pair in combinations(range(count), 2) if pair not in pairs]
    states = np.array(list(product(range(3), repeat=len(pairs))))
    heads = np.zeros((len(states), count, count), bool)
    for (a, b), state in zip(pairs, states.T, strict=True):
        heads[:, a, b], heads[:, b, a] = state != 1, state != 0
    linked = heads[0] | heads[0].T
    for (a, b), middle in product(apart, range(count)):
        if linked[a, middle] and linked[b, middle]:
            collides = middle not in truth.separator(a, b)
            heads = heads[(heads[:, a, middle] & heads[:, b, middle]) == collides]
    directed = heads & ~heads.transpose(0, 2, 1)
    paths = directed @ np.linalg.matrix_power(directed + np.eye(count), count) > 0
    equivalent = []
    for own in heads[~(paths & heads.transpose(0, 2, 1)).any(axis=(1, 2))]:
        confounded = np.argwhere(np.triu(own & own.T))
        dag = np.pad(own & ~own.T, (0, len(confounded)))
        for latent, ends in enumerate(confounded, count):
            dag[latent, ends] = True
        rival = Oracle(dag, list(range(count)))
        statements = ((*pair, one.separator(*pair)) for pair in apart for one in (truth, rival))
        if all(truth.is_apart(*each) and rival.is_apart(*each) for each in statements):
            equivalent.append(own)
    always, ever = np.all(equivalent, axis=0), np.any(equivalent, axis=0)
    return np.select([always, ever], [HEAD, CIRCLE], TAIL) * linked


def marks_from_a_dag(oracle, order):
    """As on data: from the smallest DAG with this order, whose separable edges then go."""
    count, dag = len(order), np.zeros((len(order),) * 2, bool)
    for place, child in enumerate(order):
        for parent in order[:place]:
            dag[parent, child] = not oracle.is_apart(
                parent, child, frozenset(order[:place]) - {parent}
            )
    witness = DagWitness(
        dag,
        lambda a, b, given: 10.0 * (not oracle.is_apart(a, b, frozenset(given))),
        np.ones(dag.shape),
        count,
    )
    marks = Marks(
        witness.drop_separable(Constraints.none(count), np.zeros(count, bool), lambda: False),
        witness,
    )
    marks.complete()
    return marks.at


@pytest.mark.parametrize("batch", range(3))
def test_the_marks_are_those_that_every_equivalent_graph_shares(batch):
    for seed in range(100 * batch, 100 * batch + 100):
        dag, seen = hidden_graph(seed)
        oracle = Oracle(dag, seen)
        expected = shared_marks(oracle)
        assert (oracle.marks() == expected).all(), seed
        order = [v for v in topological_order(dag) if v in seen]
        assert (marks_from_a_dag(oracle, order) == expected).all(), seed
