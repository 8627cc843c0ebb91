"""Small networks and tables that many tests use."""

from itertools import product

import numpy as np
import pandas as pd

from leafwise.graph.dag import parents_of
from leafwise.graph.knowledge import Constraints
from leafwise.runtime.deadline import Deadline
from leafwise.scoring.score import Score
from leafwise.search.engine import EFFORTS, Search
from leafwise.search.rounds import Means
from leafwise.simulate.graphs import erdos_renyi
from leafwise.simulate.mechanisms import categorical_network
from leafwise.simulate.network import Network, tabulated

SURVEY_EDGES = {frozenset(pair) for pair in ("ac", "bc", "cd", "de")}


def random_network(variables, seed, degree=2, **tables):
    rng = np.random.default_rng(seed)
    return categorical_network(erdos_renyi(variables, degree, rng), rng, **tables)


def sample(network, rows, seed=0):
    return network.sample(rows, np.random.default_rng([seed, 77]))


def frame_of(table):
    columns = zip(table.names, table.labels, table.codes, strict=True)
    return pd.DataFrame({name: np.array(labels)[codes] for name, labels, codes in columns})


def joint_of(network):
    """By enumeration."""
    shape = [len(labels) for labels in network.labels]
    codes = np.array(list(product(*map(range, shape))), np.uint8).T
    rows = np.arange(codes.shape[1])
    factors = [network.probabilities(v, codes)[rows, codes[v]] for v in range(len(shape))]
    return np.prod(factors, axis=0).reshape(shape)


def increasingly_random(variables, seed):
    """Each table row is a shuffle of (top, rest, rest), and top falls along the order."""
    rng = np.random.default_rng(seed)
    parents = parents_of(np.triu(rng.random((variables, variables)) < 2.5 / variables, 1))
    mechanisms = []
    for top, family in zip(np.linspace(0.75, 0.5, variables), parents, strict=True):
        shape = (3,) * len(family)
        peak = (np.indices(shape).sum(axis=0) + rng.integers(3)) % 3
        if len(family) > 1:
            peak = np.where(rng.random(shape) < 0.7, np.indices(shape).max(axis=0), peak)
        mechanisms.append(tabulated(np.where(np.eye(3)[peak], top, (1 - top) / 2)))
    return Network.unnamed([3] * variables, parents, mechanisms)


def survey(rows=1500, seed=0):
    """a -> c <- b, c -> d -> e, in words."""
    rng = np.random.default_rng(seed)
    a, b = rng.random((2, rows)) < [[0.5], [0.4]]
    c = rng.random(rows) < 0.1 + 0.4 * a + 0.4 * b
    d = np.where(rng.random(rows) < 0.6, 2 * c, rng.integers(0, 3, rows))
    e = rng.random(rows) < 0.15 + 0.35 * d
    words = {
        name: np.where(flags, "yes", "no") for name, flags in zip("abce", (a, b, c, e), strict=True)
    }
    return pd.DataFrame({**words, "d": np.array(["low", "mid", "high"])[d]})[list("abcde")]


def noise(columns, rows, seed, levels=3):
    codes = np.random.default_rng(seed).integers(0, levels, (rows, columns))
    return pd.DataFrame(codes, columns=[f"n{k}" for k in range(columns)])


def searched(table, constraints=None):
    means = Means(np.random.default_rng(0), 1, Deadline())
    search = Search(Score(table), constraints or Constraints.none(table.variables), means)
    search.run(EFFORTS["default"])
    return search


def arrows(result, compelled=False):
    edges = result.edges[result.edges.compelled] if compelled else result.edges
    return set(zip(edges.source, edges.target, strict=True))


def skeleton(result):
    return set(map(frozenset, arrows(result)))
