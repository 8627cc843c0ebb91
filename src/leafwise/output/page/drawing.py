"""The graph as SVG."""

import math
import unicodedata
from collections import defaultdict
from typing import Any

import numpy as np

from leafwise.graph.dag import is_acyclic, matrix_of
from leafwise.output.findings import Findings
from leafwise.output.page.layout import Layers, arrange, positions
from leafwise.output.rendering import render

_HEIGHT, _MARGIN, _ARROW, _LONGEST = 26.0, 14.0, 8.0, 28
_RING = 4.0  # from a node to the centre of the circle at an uncertain tail
_PAGE = np.array([1000.0, 850.0])


def graph_svg(result: Findings) -> str:
    names = (*result.table.names, *result.factors)
    arrows = result.with_factors
    if not is_acyclic(matrix_of(arrows, names)):  # a mark turned an edge against a factor's causes
        arrows = arrows[~arrows.target.isin(result.factors)]
    dag = matrix_of(arrows, names)
    shown = [name if len(name) <= _LONGEST else name[: _LONGEST - 1] + "…" for name in names]
    sizes = np.array([[_text_width(name) + 20, _HEIGHT] for name in shown])
    linked = np.flatnonzero(dag.any(axis=0) | dag.any(axis=1))
    centres, paths, corner = np.zeros_like(sizes), {}, np.array([0.0, 0.0])
    if len(linked):
        layers = arrange(dag[np.ix_(linked, linked)])
        # Downwards or rightwards, whichever shows larger on a page.
        options = [_place(layers, sizes[linked], axis) for axis in (1, 0)]
        points, curves, corner = min(options, key=lambda option: (option[2] / _PAGE).max())
        centres[linked] = points[: len(linked)]
        paths = {(names[linked[a]], names[linked[b]]): curve for (a, b), curve in curves.items()}
    alone = sorted(set(range(len(names))) - set(linked.tolist()), key=names.__getitem__)
    corner = _shelve(alone, sizes, centres, corner)
    edges = [
        {
            **edge,
            "kind": _kind(edge),
            "width": _width(edge),
            **paths[edge["source"], edge["target"]],
        }
        for edge in arrows.to_dict("records")
    ]
    boxes = np.hstack([centres, sizes]).round(1).tolist()
    nodes = zip(names, shown, boxes, strict=True)
    width, height = (corner + 2 * _MARGIN).round().tolist()
    return render(
        "graph.svg",
        nodes=nodes,
        factors=result.factors,
        edges=edges,
        width=width,
        height=height,
        margin=_MARGIN,
    )


def _place(
    layers: Layers, sizes: np.ndarray, axis: int
) -> tuple[np.ndarray, dict[tuple[int, int], dict[str, str]], np.ndarray]:
    """With arrows along `axis`: the points, each arrow's curve, and the drawing's far corner."""
    count, points = len(sizes), np.zeros((len(layers.layer), 2))
    extent = np.full(len(points), 15.0)
    extent[:count] = sizes[:, 1 - axis] + 14
    depth = np.zeros(len(layers.members))
    np.maximum.at(depth, layers.layer[:count], sizes[:, axis])
    across = positions(layers, extent)
    across = points[:, 1 - axis] = across * np.clip(0.6 * _PAGE[1 - axis] / across.max(), 1, 1.7)
    # A gap is wider where arrows must travel far sideways in it.
    sideways = np.zeros(len(depth))
    np.maximum.at(
        sideways, layers.layer[layers.links[:, 1]], np.abs(np.diff(across[layers.links])[:, 0])
    )
    gaps = np.where(sideways > 0, np.clip(sideways / 5, 40, 130), 40) * (np.arange(len(depth)) > 0)
    points[:, axis] = ((depth + gaps).cumsum() - depth / 2)[layers.layer]
    ports = _ports(layers, across, sizes[:, 1 - axis])
    curves = {}
    for (source, target), route in layers.routes.items():
        along, half = points[route, axis], depth[layers.layer[route]] / 2
        side = across[route] + [
            ports[route[0], route[1]],
            *[0] * (len(route) - 2),
            ports[route[-1], route[-2]],
        ]
        start, tip = along[0] + sizes[source, axis] / 2, along[-1] - sizes[target, axis] / 2

        # An arrow runs straight through its end layers, and bends only in the gaps between.
        along[0], along[-1] = along[0] + half[0], along[-1] - half[-1] - _ARROW
        curves[source, target] = _curve(along, side, start, tip, axis)
    return points, curves, (points[:count] + sizes / 2).max(axis=0).clip(points.max(axis=0))


def _curve(
    along: np.ndarray, side: np.ndarray, start: float, tip: float, axis: int
) -> dict[str, str]:
    """A smooth path through the points that never overshoots one, and its arrowhead."""

    def at(forward: float, aside: float) -> str:
        return f"{aside:.1f},{forward:.1f}" if axis else f"{forward:.1f},{aside:.1f}"

    chords = np.diff(side) / np.diff(along)
    gentler = np.minimum(np.minimum(abs(chords[1:]), abs(chords[:-1])), 0.4)
    slopes = [0.0, *np.where(chords[1:] * chords[:-1] > 0, np.sign(chords[1:]) * gentler, 0), 0.0]
    path = f"M{at(start, side[0])}L{at(along[0], side[0])}"
    for k, reach in enumerate(np.diff(along) * 0.45):
        leave = at(along[k] + reach, side[k] + reach * slopes[k])
        enter = at(along[k + 1] - reach, side[k + 1] - reach * slopes[k + 1])
        path += f"C{leave} {enter} {at(along[k + 1], side[k + 1])}"
    base = tip - _ARROW
    head = f"{at(tip, side[-1])} {at(base, side[-1] - 3.8)} {at(base, side[-1] + 3.8)}"
    barbs = (at(start + _ARROW, side[0] + aside) for aside in (-3.8, 3.8))
    back = " ".join([at(start, side[0]), *barbs])
    ring = at(start + _RING, side[0])
    return {"path": f"{path}L{at(base, side[-1])}", "head": head, "back": back, "ring": ring}


def _ports(layers: Layers, across: np.ndarray, room: np.ndarray) -> dict[tuple[int, int], float]:
    """For a node and its next point on an arrow, where on the node's side that arrow attaches."""
    sides = defaultdict(list)
    for route in layers.routes.values():
        sides[route[0], "out"].append(route[1])
        sides[route[-1], "in"].append(route[-2])
    ports = {}
    for (node, _), others in sides.items():
        step = min(11.0, (room[node] - 6) / len(others))
        for rank, other in enumerate(sorted(others, key=across.__getitem__)):
            ports[node, other] = step * (rank - (len(others) - 1) / 2)
    return ports


def _shelve(
    alone: list[int], sizes: np.ndarray, centres: np.ndarray, corner: np.ndarray
) -> np.ndarray:
    """Variables without edges go in rows under the graph. Returns the new far corner."""
    room, x, y = max(corner[0], 600.0), 0.0, corner[1] + 24 * (corner[1] > 0)
    for node in alone:
        if x and x + sizes[node, 0] > room:
            x, y = 0.0, y + _HEIGHT + 10
        centres[node] = sizes[node] / 2 + (x, y)
        corner = np.maximum(corner, sizes[node] + (x, y))
        x += sizes[node, 0] + 10
    return corner


def _text_width(text: str) -> float:
    def width(letter: str) -> float:
        if unicodedata.east_asian_width(letter) in "WF" or letter in "MWmw":
            return 12.5
        return 4.2 if letter in "iljtfrI.,- " else 9.2 if letter.isupper() else 7.4

    return sum(map(width, text))


def _kind(edge: dict[str, Any]) -> str:
    if edge["relation"] in ("hidden", "confounded"):
        return edge["relation"]
    return "imposed" if edge["imposed"] else "compelled" if edge["compelled"] else "open"


def _width(edge: dict[str, Any]) -> float:
    """Bootstrap support if there is one, or else the evidence on a log scale."""
    share = edge.get("support", math.nan)
    if math.isnan(share):
        share = min(math.log1p(max(0, edge["strength"])) / math.log(2000), 1)
    return round(0.6 + 2.2 * share**2, 2)
