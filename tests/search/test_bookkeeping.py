"""The incremental moves against recomputation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from networks import random_network, sample, searched

from leafwise.graph.dag import from_parents, is_acyclic, parents_of
from leafwise.graph.knowledge import resolve
from leafwise.search.anneal import sweep
from leafwise.search.crossover import Graph, cross, regions
from leafwise.settings import Knowledge
from leafwise.simulate.graphs import erdos_renyi


@pytest.mark.parametrize("temperature", [0.01, 3.0, 300.0])
@pytest.mark.parametrize("seed", range(5))
def test_a_sweep_ends_with_each_variables_best_family(seed, temperature):
    table = sample(random_network(14, seed, 4), 800).canonical()
    knowledge = Knowledge(required=[("X1", "X2")], forbidden=[("X3", "X4")])
    rounds = searched(table, resolve(knowledge, table.names, {})).rounds
    land, start = rounds.landscape(), rounds.shuffled_places()
    place, chances = start.astype(float), np.random.default_rng(seed).random((8, 14, 2))
    chosen = sweep(land, place, np.arange(len(land.other)), np.full(8, temperature), chances)[1]
    assert (place != start).any()
    for pool, family in zip(rounds.pools, chosen, strict=True):
        known = zip(pool.memo.masks[: pool.memo.size[0]].tolist(), pool.memo.scores, strict=False)
        own = place[pool.variable]
        best = max(score for mask, score in known if all(place[list(pool.family(mask))] < own))
        assert land.scores[family] == best
        assert all(place[list(pool.family(int(land.masks[family])))] < own)


@given(st.integers(0, 10**6))
def test_a_cross_is_acyclic_and_takes_every_region_that_it_can(seed):
    rng = np.random.default_rng(seed)
    worth = rng.normal(size=(12, 12))

    def graph(parents):
        return Graph(
            parents, np.array([worth[list(own), v].sum() for v, own in enumerate(parents)])
        )

    one, other = (graph(parents_of(erdos_renyi(12, 2, rng))) for _ in range(2))
    crossed = cross(one, other)
    assert is_acyclic(from_parents(crossed.parents))
    assert crossed.scores == pytest.approx(graph(crossed.parents).scores)
    better, donor = sorted((one, other), key=lambda own: -own.scores.sum())
    parents = better.parents
    for region in regions(better.parents, donor.parents):
        trial = [donor.parents[v] if v in region else own for v, own in enumerate(parents)]
        gains = graph(trial).scores.sum() > graph(parents).scores.sum() + 1e-6
        parents = trial if gains and is_acyclic(from_parents(trial)) else parents
    assert crossed.parents == parents
