"""The marks against causal-learn's FCI, when independences come from d-separation."""

import networkx as nx
import numpy as np
import pytest
from causallearn.search.ConstraintBased.FCI import fci
from oracle import Oracle

from leafwise.certainty.rules import CIRCLE, HEAD, TAIL, Marks
from leafwise.certainty.witness import DagWitness
from leafwise.graph.dag import topological_order
from leafwise.graph.knowledge import Constraints
from leafwise.simulate.graphs import erdos_renyi


def hidden_graph(seed):
    """The measured variables come first."""
    rng = np.random.default_rng(seed)
    measured, hidden = rng.integers(4, 8), rng.integers(0, 3)
    return erdos_renyi(measured + hidden, rng.uniform(1.5, 3.5), rng), list(range(measured))


def reference_pag(dag, seen):
    data = np.zeros((3, len(seen)))
    found = fci(data, "d_separation", 0.5, show_progress=False, true_dag=nx.DiGraph(dag))[0].graph.T
    return np.select([found == 1, found == -1, found == 2], [HEAD, TAIL, CIRCLE], 0)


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
    marks = Marks(witness.drop_separable(Constraints.none(count), lambda: False), witness)
    marks.complete()
    return marks.at


@pytest.mark.parametrize("batch", range(4))
def test_the_marks_equal_the_references(batch):
    for seed in range(100 * batch, 100 * batch + 100):
        dag, seen = hidden_graph(seed)
        oracle, expected = Oracle(dag, seen), reference_pag(dag, seen)
        assert (oracle.marks() == expected).all(), seed
        order = [v for v in topological_order(dag) if v in seen]
        assert (marks_from_a_dag(oracle, order) == expected).all(), seed
