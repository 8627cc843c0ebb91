from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from networks import noise, survey

import leafwise
from leafwise.study.bootstrap import add_support, replicate_edges, resample
from leafwise.study.method import Method
from leafwise.study.pipeline import Study


def test_support_is_seeded_and_tells_edges_from_directions():
    one, other = (leafwise.discover(survey(), bootstrap=12, threads=threads) for threads in (1, 2))
    assert one.edges.equals(other.edges) and one.absent.empty
    assert (one.edges.support == 1).all() and one.edges.direction_support.min() > 0.8
    chain = leafwise.discover(survey()[["c", "d", "e"]], bootstrap=12).edges
    assert chain.support.tolist() == [1, 1] and chain.direction_support.tolist() == [0.5, 0.5]


def test_noise_gets_no_more_edges_in_a_replicate_than_in_a_fresh_table():
    tables = [leafwise.discover(noise(12, 1000, seed)).table for seed in range(5)]
    edges = sum(
        len(replicate_edges(Study(table), Method.build("search"), range(20))) for table in tables
    )
    assert edges / 100 < 0.2


def test_clusters_are_drawn_whole_and_once():
    table = leafwise.discover(
        survey(600).assign(school=np.arange(600) // 6), cluster="school"
    ).table
    drawn = resample(table, np.random.default_rng(0))
    sizes = np.bincount(drawn.clusters[0], drawn.counts)
    assert set(sizes) == {0, 6} and (sizes > 0).sum() == pytest.approx(63, abs=12)


def test_pairs_that_the_graph_lacks_are_listed():
    outcome = SimpleNamespace(edges=pd.DataFrame({"source": ["a"], "target": ["b"]}))
    found = pd.DataFrame(
        [("b", "a", True), ("c", "a", True), ("a", "c", False), ("c", "a", True), ("b", "c", True)],
        columns=["source", "target", "compelled"],
    )
    assert add_support(outcome, found, 4).values.tolist() == [["c", "a", 0.75, 2.5 / 3]]
    assert outcome.edges.values.tolist() == [["a", "b", 0.25, 0.0]]
