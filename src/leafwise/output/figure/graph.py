"""The picture of a graph, and the figure that adds its key."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from leafwise.output.figure.layout.geometry import Connection, Geometry, lay_out
from leafwise.output.figure.lettering import (
    label_lines,
    name_lines,
    paragraph,
    short_names,
    text_width,
)
from leafwise.output.figure.marks import (
    EDGE_STYLES,
    ROOM,
    edge_sample,
    edge_shapes,
    node_box,
    node_texts,
)
from leafwise.output.figure.selection import Selection, bands
from leafwise.output.figure.shapes import (
    GREY,
    INK,
    Box,
    Group,
    Paint,
    Picture,
    Shape,
    Text,
    framed,
    in_rows,
)
from leafwise.output.findings import Findings

WIDTH_MEANING = "A thicker line has stronger evidence, not a larger effect."
_MARGIN, _LEAST_WIDTH = 10.0, 420.0
_SMALL_TYPE, _TITLE_STRIP = 12.0, 22.0
_BAND_PAINTS = (Paint(fill="#f1f1ec"), Paint(fill="#fafaf7"))


def edge_kind(edge: Mapping[Any, Any]) -> str:
    """Its key in `EDGE_STYLES`."""
    return "required" if edge["imposed"] and edge["relation"] == "causes" else edge["relation"]


def kinds_in(edges: pd.DataFrame) -> list[str]:
    present = set(map(edge_kind, edges.to_dict("records")))
    return [kind for kind in EDGE_STYLES if kind in present]


def graph_picture(
    result: Findings, selection: Selection, labels: Mapping[str, str] | None = None
) -> Picture:
    """A node shows its name over the file's label. Given `labels`, only its entry or its name."""
    nodes, edges = _Nodes(result, selection, labels), selection.edges
    ends = {*edges.source, *edges.target}
    linked = [name for name in selection.names if name in ends]
    parts = [_linked_part(result, nodes, linked, edges)] if linked else []
    width = max([_LEAST_WIDTH, *(part.width for part in parts)])
    if alone := sorted(set(selection.names) - ends):
        parts.append(paragraph("With no edge drawn:", _SMALL_TYPE, width))
        parts.append(in_rows([nodes.alone(name) for name in alone], width, (8, 8)))
    return framed(in_rows(parts, 0, (0, 8)), _MARGIN, "The causal graph")


def with_key(graph: Picture, selection: Selection) -> Picture:
    """The figure for a paper, which explains itself."""
    width, entries = max(graph.width - 2 * _MARGIN, _LEAST_WIDTH), []
    for kind in kinds_in(selection.edges):
        sample, meaning = edge_sample(kind), EDGE_STYLES[kind].meaning
        words = Text(sample.width + 5, 10, meaning, _SMALL_TYPE, INK)
        extent = words.x + text_width(meaning, _SMALL_TYPE)
        entries.append(Picture(extent, sample.height, [*sample.shapes, words]))
    parts = [in_rows(entries, width, (20, 6))]
    if remarks := [WIDTH_MEANING] * bool(entries) + selection.remarks:
        parts.append(paragraph(" ".join(remarks), _SMALL_TYPE, width))
    key = framed(in_rows(parts, 0, (0, 6)), _MARGIN, "")
    indent = max(key.width - graph.width, 0) / 2
    shapes = [graph.at(indent, 0), key.at(0, graph.height)]
    whole = Picture(max(graph.width, key.width), graph.height + key.height, shapes)
    return framed(whole, 0, graph.description)


class _Nodes:
    def __init__(
        self, result: Findings, selection: Selection, labels: Mapping[str, str] | None
    ) -> None:
        self.factors, self.around = set(result.factors), selection.around
        self.titles = result.labels if labels is None else {}
        self.number = {name: number for number, name in enumerate(selection.names)}
        shown = short_names([(labels or {}).get(name, name) for name in selection.names])
        self.texts, self.sizes = {}, {}
        for name, short in zip(selection.names, shown, strict=True):
            label = label_lines(self.titles.get(name, ""))
            self.texts[name], self.sizes[name] = node_texts(name_lines(short), label)

    def at(self, name: str, centre: np.ndarray, size: np.ndarray) -> Group:
        box = node_box(size, name in self.factors, name == self.around)
        title = f"{name}: {self.titles[name]}" if name in self.titles else name
        data: dict[str, str | float] = {"name": name, "number": self.number[name]}
        return Group([box, *self.texts[name]], "node", title, data, (centre[0], centre[1]))

    def alone(self, name: str) -> Picture:
        size = self.sizes[name]
        return Picture(size[0], size[1], [self.at(name, size / 2, size)])


def _linked_part(result: Findings, nodes: _Nodes, names: list[str], edges: pd.DataFrame) -> Picture:
    place, tiers = {name: k for k, name in enumerate(names)}, bands(result, names, edges)
    band = np.zeros(len(names), int)
    for number, members in enumerate(tiers.values()):
        band[[place[name] for name in members]] = number
    records, connections = edges.to_dict("records"), []
    for edge in records:
        style = EDGE_STYLES[edge_kind(edge)]
        rooms = ROOM[style.at_source], ROOM[style.at_target]
        connections.append(Connection(place[edge["source"]], place[edge["target"]], *rooms))
    geometry = lay_out(np.array([nodes.sizes[name] for name in names]), band, connections)
    shapes = [
        *map(_edge, edges.index, records, geometry.curves),
        *map(nodes.at, names, geometry.centres, geometry.sizes),
    ]
    picture = Picture(geometry.corner[0], geometry.corner[1], shapes)
    return _on_bands(picture, geometry, list(tiers)) if tiers else picture


def _edge(number: int, edge: Mapping[Any, Any], curve: np.ndarray) -> Group:
    kind, source, target = edge_kind(edge), edge["source"], edge["target"]
    data = {"source": source, "target": target, "kind": kind, "number": number}
    title = f"{source} {'→' if edge['compelled'] else '–'} {target} ({edge['relation']})"
    return Group(edge_shapes(curve, kind, edge["strength"]), "edge", title, data)


def _on_bands(picture: Picture, geometry: Geometry, titles: list[str]) -> Picture:
    """The titles take a strip on the left if the layers run down, and else at the top."""
    runs_down = bool(geometry.axis)
    shift = (_TITLE_STRIP, 0.0) if runs_down else (0.0, _TITLE_STRIP)
    width, height = picture.width + shift[0], picture.height + shift[1]
    shapes: list[Shape] = []
    for number, (title, (start, end)) in enumerate(zip(titles, geometry.bands, strict=True)):
        paint, middle, baseline = _BAND_PAINTS[number % 2], (start + end) / 2, _SMALL_TYPE + 3
        if runs_down:
            box, (x, y) = Box(0, start, width, end - start, paint), (baseline, middle)
        else:
            box, (x, y) = Box(start, 0, end - start, height, paint), (middle, baseline)
        words = Text(x, y, title, _SMALL_TYPE, GREY, "middle", runs_down)
        shapes.append(Group([box, words], "band"))
    return Picture(width, height, [*shapes, picture.at(*shift)])
