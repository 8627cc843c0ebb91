"""Which layer each node is in, and the points by which each edge crosses the layers between."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from leafwise.output.figure.layout.spacing import Gap, Pull, cheapest_places

_COST_OF_A_LAYER = 4.0  # in edges lengthened by one layer


class Layers(NamedTuple):
    """The points are the nodes, then a waypoint for each layer that an edge passes through."""

    layer: np.ndarray  # [point]
    routes: list[list[int]]  # each edge's points, from its earlier layer to its later
    steps: np.ndarray  # [step, end]: the consecutive points of every route


def assign_layers(band: np.ndarray, arrows: Sequence[tuple[int, int]]) -> Layers:
    """Bands 0, 1, ... follow each other, and within one the arrows, a DAG, run forwards."""
    forwards = [(a, b) if band[a] <= band[b] else (b, a) for a, b in arrows]
    first_fence, last_fence = len(band), len(band) + band.max() + 1  # a fence starts each band
    gaps = [Gap(a, b, 1) for a, b in forwards]
    for node, fence in enumerate(first_fence + band):
        gaps += [Gap(fence, node, 0), Gap(node, fence + 1, 1)]
    pulls = [Pull(a, b, 1, 1) for a, b in forwards]
    pulls.append(Pull(first_fence, last_fence, 0, _COST_OF_A_LAYER))
    places = cheapest_places(last_fence + 1, gaps, pulls)[:first_fence].round()
    layer = np.unique(places, return_inverse=True)[1].tolist()
    routes = []
    for a, b in forwards:
        crossed = range(layer[a] + 1, layer[b])
        routes.append([a, *range(len(layer), len(layer) + len(crossed)), b])
        layer += crossed
    steps = np.array([step for route in routes for step in pairwise(route)])
    return Layers(np.array(layer), routes, steps)
