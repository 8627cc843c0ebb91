"""A layered layout (Sugiyama's): causes first, with long arrows routed between the nodes."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from leafwise.graph.dag import edges_of, parents_of, topological_order

_SWEEPS = 12


class Layers(NamedTuple):
    """The nodes, then one waypoint for each layer that an arrow crosses."""

    layer: np.ndarray  # [point]
    members: list[np.ndarray]  # [layer]: its points, in order
    links: np.ndarray  # [link, end], between neighbouring layers
    routes: dict[tuple[int, int], list[int]]  # each arrow's points


def arrange(dag: np.ndarray) -> Layers:
    layer = _assign_layers(dag)
    routes = {}
    for source, target in edges_of(dag):
        crossed = range(layer[source] + 1, layer[target])
        routes[source, target] = [source, *range(len(layer), len(layer) + len(crossed)), target]
        layer += crossed
    links = np.array([link for route in routes.values() for link in pairwise(route)], int).reshape(
        -1, 2
    )
    points = np.array(layer)
    members = [np.flatnonzero(points == depth) for depth in range(points.max() + 1)]
    attempts = [
        _untangle(points, members, links, seed) for seed in range(1 + 3000 // (len(links) + 250))
    ]
    return Layers(points, min(attempts, key=lambda attempt: attempt[0])[1], links, routes)


def positions(layers: Layers, extent: np.ndarray) -> np.ndarray:
    """Each point's place across its layer: near its neighbours, and clear of the next point."""
    across = np.zeros(len(layers.layer))
    both = np.vstack([layers.links, layers.links[:, ::-1]])
    # Waypoints pull hardest on each other, which straightens long arrows.
    pull = np.where((extent[both] == extent.min()).all(axis=1), 8.0, 1.0)
    weight = np.bincount(both[:, 0], pull, len(across)) + 0.3
    for _ in range(5 * _SWEEPS):
        wanted = (
            np.bincount(both[:, 0], pull * across[both[:, 1]], len(across)) + 0.25 * across
        ) / weight
        for members in layers.members:
            packed = extent[members].cumsum() - extent[members] / 2
            slack = wanted[members] - packed
            pushed = np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]
            across[members] = packed + pushed / 2
    return across - (across - extent / 2).min()


def _assign_layers(dag: np.ndarray) -> list[int]:
    parents, children, order = parents_of(dag), parents_of(dag.T), topological_order(dag)
    layer = [0] * len(dag)
    for node in order:
        layer[node] = max((layer[parent] + 1 for parent in parents[node]), default=0)
    for node in order[::-1] * 3:  # towards the children, where that shortens the arrows in all
        if children[node] and len(children[node]) >= len(parents[node]):
            layer[node] = min(layer[child] for child in children[node]) - 1
    return np.unique(layer, return_inverse=True)[1].tolist()


def _untangle(
    layer: np.ndarray, members: list[np.ndarray], links: np.ndarray, seed: int
) -> tuple[int, list[np.ndarray]]:
    """Sort each layer by its neighbours' mean rank, down and up in turn; keep the best sweep."""
    rank, members = np.random.default_rng(seed).random(len(layer)), list(members)
    between = [links[layer[links[:, 0]] == depth] for depth in range(len(members))]
    attempts = []
    for sweep in range(_SWEEPS):
        down = sweep % 2 == 0
        for depth in range(len(members))[:: 1 if down else -1]:
            ends = between[depth - 1][:, ::-1] if down else between[depth]
            own = members[depth]
            total = np.bincount(ends[:, 0], rank[ends[:, 1]], len(rank))[own] + 1e-3 * rank[own]
            mean = total / (np.bincount(ends[:, 0], minlength=len(rank))[own] + 1e-3)
            members[depth] = own[np.argsort(mean, kind="stable")]
            rank[members[depth]] = (np.arange(len(own)) + 0.5) / len(own)
        attempts.append((sum(_crossings(rank[ends]) for ends in between), list(members)))
    return min(attempts, key=lambda attempt: attempt[0])


def _crossings(ends: np.ndarray) -> int:
    ends = ends[:: 1 + len(ends) // 500]  # a sample is enough to compare two sweeps
    return int(((ends[:, None, 0] < ends[:, 0]) & (ends[:, None, 1] > ends[:, 1])).sum())
