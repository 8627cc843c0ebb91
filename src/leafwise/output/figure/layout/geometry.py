"""Coordinates for the nodes, the edges and the bands.

An edge is straight while it is level with any node, and bends only in the gaps between layers. Each
of its ends has a stretch of the node's side to itself, and a node grows if its side is too short.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from leafwise.output.figure.layout.crossings import untangle
from leafwise.output.figure.layout.layers import Layers, assign_layers
from leafwise.output.figure.layout.spacing import Gap, Pull, cheapest_places

STUB = 9.0  # the straight piece at each end of an edge, which holds its mark
_CORNER = 6.0  # of a node's side, kept free of edges
_NODE_CLEARANCE, _LANE = 10.0, 7.0  # the room beside a node, and that of a passing edge
_MOST_LOOSENING = 1.5  # further clearances
_LEAST_FILLED = 0.5  # of a page: a smaller drawing is not enlarged, so it has room to spare
_LEAST_BEND, _MOST_BEND, _BEND_PER_ROOT = 12.0, 120.0, 0.8  # see `_bends`
_PULLS = (1.0, 2.0, 6.0)  # on a step with 0, 1 or 2 waypoints: long edges are straightened first
_COST_OF_BREADTH = 0.3  # for each node, against a pull
_MOST_STEPS_PLACED = 6000  # beyond this the linear program takes many seconds
_PAGE = np.array([1000.0, 900.0])  # a compromise between a screen's shape and a sheet's


class Connection(NamedTuple):
    source: int
    target: int
    source_room: float  # how much of the node's side that end needs
    target_room: float


class Geometry(NamedTuple):
    """Everything is in x, y."""

    centres: np.ndarray
    sizes: np.ndarray
    curves: list[np.ndarray]  # from source to target: a point, then three for each Bézier segment
    bands: np.ndarray  # [band, end], along `axis`
    corner: np.ndarray  # the one opposite 0, 0
    axis: int  # along which the layers follow each other


def lay_out(sizes: np.ndarray, band: np.ndarray, edges: Sequence[Connection]) -> Geometry:
    """Downwards or rightwards, whichever shows larger on a page. Every node has an edge."""
    layers = assign_layers(band, [edge[:2] for edge in edges])
    members = untangle(layers)
    ports, sides = _ports(layers, members, edges, len(sizes))
    options = [_Frame(layers, members, sizes, sides, axis) for axis in (1, 0)]
    frame = min(options, key=lambda option: (option.rough_size() / _PAGE).max())
    frame.loosen()
    return frame.geometry(ports, band, edges)


def _ports(
    layers: Layers, members: list[np.ndarray], edges: Sequence[Connection], nodes: int
) -> tuple[dict[tuple[int, int], float], np.ndarray]:
    """Where on its side a node meets the step to each other point, and how long its sides are."""
    rank = {point: place for own in members for place, point in enumerate(own.tolist())}
    ends = defaultdict(list)
    for edge, route in zip(edges, layers.routes, strict=True):
        rooms = {edge.source: edge.source_room, edge.target: edge.target_room}
        for side, (node, other) in enumerate((route[:2], route[:-3:-1])):
            ends[node, side].append((rank[other], other, rooms[node]))
    ports, sides = {}, np.zeros(nodes)
    for (node, _), own in ends.items():
        total = sum(room for *_, room in own)
        sides[node], start = max(sides[node], total + 2 * _CORNER), -total / 2
        for _, other, room in sorted(own):
            ports[node, other], start = start + room / 2, start + room
    return ports, sides


class _Frame:
    """The layers in one orientation. `along` runs from layer to layer, and `across` within one."""

    def __init__(
        self,
        layers: Layers,
        members: list[np.ndarray],
        sizes: np.ndarray,
        sides: np.ndarray,
        axis: int,
    ) -> None:
        self.layers, self.members, self.axis, self.nodes = layers, members, axis, len(sizes)
        self.length, self.breadth = sizes[:, axis], np.maximum(sizes[:, 1 - axis], sides)
        self.clearance = np.where(np.arange(len(layers.layer)) < self.nodes, _NODE_CLEARANCE, _LANE)
        self.room = self.clearance + np.pad(self.breadth, (0, len(self.clearance) - self.nodes))
        self.depth = np.zeros(len(members))  # [layer], along
        np.maximum.at(self.depth, layers.layer[: self.nodes], self.length + 2 * STUB)

    def rough_size(self) -> np.ndarray:
        across = self._packed()
        along = self.depth.sum() + self._bends(across[self.layers.steps]).sum()
        return self._xy(along, (across + self.room / 2).max())

    def loosen(self) -> None:
        """A narrow drawing uses the page's spare breadth for more clearance."""
        filled = self.rough_size() / _PAGE
        spare = np.clip(filled[self.axis], _LEAST_FILLED, 1) / filled[1 - self.axis] - 1
        self.room += self.clearance * np.clip(spare, 0, _MOST_LOOSENING)

    def geometry(
        self, ports: dict[tuple[int, int], float], band: np.ndarray, edges: Sequence[Connection]
    ) -> Geometry:
        steps, layer = self.layers.steps, self.layers.layer[: self.nodes]
        offsets = np.array(
            [(ports.get((a, b), 0), ports.get((b, a), 0)) for a, b in steps.tolist()]
        )
        across = self._packed() if len(steps) > _MOST_STEPS_PLACED else self._placed(offsets)
        ends = across[steps] + offsets
        bends = self._bends(ends)
        starts = (self.depth + bends).cumsum() - self.depth - bends  # [layer]
        along = (starts + self.depth / 2)[layer]
        curves, routes = [], self.layers.routes
        by_route = np.split(ends, np.cumsum([len(route) - 1 for route in routes])[:-1])
        for edge, route, own in zip(edges, routes, by_route, strict=True):
            first, last = route[0], route[-1]
            span = along[first] + self.length[first] / 2, along[last] - self.length[last] / 2
            gaps = slice(layer[first], layer[last])
            curve = _curve(span, (starts + self.depth)[gaps], bends[gaps], own)
            curves.append(self._xy(*curve.T)[:: 1 if first == edge.source else -1])
        last_layers = [layer[band == own].max() for own in range(band.max() + 1)]
        fences = [0, *(starts + self.depth + bends / 2)[last_layers]]
        return Geometry(
            self._xy(along, across[: self.nodes]),
            self._xy(self.length, self.breadth),
            curves,
            np.array(list(pairwise(fences))),
            self._xy(fences[-1], (across + self.room / 2).max()),
            self.axis,
        )

    def _xy(self, along: np.ndarray | float, across: np.ndarray | float) -> np.ndarray:
        return np.stack([across, along] if self.axis else [along, across], axis=-1)

    def _packed(self) -> np.ndarray:
        """Each layer centred, with no room to spare."""
        across = np.zeros(len(self.room))
        for own in self.members:
            room = self.room[own]
            across[own] = room.cumsum() - room / 2 - room.sum() / 2
        return across - (across - self.room / 2).min()

    def _placed(self, offsets: np.ndarray) -> np.ndarray:
        """With the edges as straight as a narrow drawing allows."""
        room = np.append(self.room, [0, 0])
        left, right = len(room) - 2, len(room) - 1  # the margins
        gaps = [
            Gap(a, b, (room[a] + room[b]) / 2)
            for own in self.members
            for a, b in pairwise([left, *own, right])
        ]
        pulls = [
            Pull(a, b, at_a - at_b, _PULLS[(a >= self.nodes) + (b >= self.nodes)])
            for (a, b), (at_a, at_b) in zip(self.layers.steps.tolist(), offsets, strict=True)
        ]
        pulls.append(Pull(left, right, 0, _COST_OF_BREADTH * self.nodes))
        return cheapest_places(len(room), gaps, pulls)[:left]

    def _bends(self, ends: np.ndarray) -> np.ndarray:
        """The gap after each layer. It grows with the root of all sideways travel within it."""
        before = self.layers.layer[self.layers.steps[:, 0]]
        travel = np.bincount(before, abs(ends[:, 1] - ends[:, 0]), len(self.depth))
        bends = np.minimum(_LEAST_BEND + _BEND_PER_ROOT * np.sqrt(travel), _MOST_BEND)
        return np.append(bends[:-1], 0)


def _curve(
    span: tuple[float, float], gaps: np.ndarray, bends: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """An edge's Bézier points, as along, across: straight, but for an S wherever it shifts."""
    points = [(span[0], ends[0, 0])]

    def run_to(along: float) -> None:
        points.extend([points[-1], *[(along, points[-1][1])] * 2])

    for start, bend, (old, new) in zip(gaps.tolist(), bends.tolist(), ends.tolist(), strict=True):
        if round(old - new, 2):
            run_to(start)
            points += [(start + bend / 2, old), (start + bend / 2, new), (start + bend, new)]
    run_to(span[1])
    return np.array(points)
