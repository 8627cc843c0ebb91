"""How each kind of edge and node looks. They differ in shape, and so in black and white too."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from leafwise.output.figure.layout.geometry import STUB
from leafwise.output.figure.lettering import LINE_HEIGHT, text_width
from leafwise.output.figure.shapes import (
    GREY,
    INK,
    WHITE,
    Box,
    Curve,
    Paint,
    Picture,
    Polygon,
    Shape,
    Text,
    line,
)

Mark = Literal["none", "head", "circle", "square"]
ROOM: dict[Mark, float] = {"none": 5.0, "head": 10.0, "circle": 10.0, "square": 10.0}
NAME_SIZE, _LABEL_SIZE = 14.0, 9.5
_PADDING = np.array([7.0, 5.0])
_HALF_HEAD, _RADIUS = 3.9, 3.2
_THINNEST, _THICKEST, _THICKEST_AT = 0.7, 2.4, 2000.0  # the last is a strength
_PURPLE = "#7d3c98"


class EdgeStyle(NamedTuple):
    meaning: str
    colour: str
    at_source: Mark
    at_target: Mark
    dashes: tuple[float, ...] = ()


EDGE_STYLES = {
    "causes": EdgeStyle("causes", INK, "none", "head"),
    "causes or confounded": EdgeStyle(
        "causes, or shares a hidden cause with", "#1f6fb2", "circle", "head"
    ),
    "confounded": EdgeStyle(
        "confounded: a hidden cause of both", "#b3261e", "head", "head", (5, 2.5, 1.5, 2.5)
    ),
    "open": EdgeStyle("open: the direction is not known", "#66727f", "circle", "circle", (10, 2.5)),
    "required": EdgeStyle("required by knowledge or a skip pattern", "#b45309", "square", "head"),
    "hidden": EdgeStyle("from a hidden factor", _PURPLE, "none", "head", (2, 2)),
}
_MEASURED, _CHOSEN = Paint("#24405e", "#eef3f8"), Paint(INK, "#ffe3b3", 2.0)
_FACTOR = Paint(_PURPLE, WHITE, 1.4, (4, 2))


def edge_shapes(curve: np.ndarray, kind: str, strength: float) -> list[Shape]:
    """The curve must begin and end with a straight segment of `STUB` or more."""
    style, curve = EDGE_STYLES[kind], curve.copy()
    marks: list[Shape] = []
    for mark, points in ((style.at_source, curve), (style.at_target, curve[::-1])):
        outwards = np.sign((points[3] - points[0]).round(2))
        shapes, length = _mark(mark, points[0].copy(), outwards, style.colour)
        points[:2] += length * outwards
        marks += shapes
    return [Curve(curve, Paint(style.colour, None, _thickness(strength), style.dashes)), *marks]


def _mark(
    mark: Mark, tip: np.ndarray, outwards: np.ndarray, colour: str
) -> tuple[list[Shape], float]:
    """Its shapes, and how far from the node the line takes over."""
    if mark == "none":
        return [], 0.0
    if mark == "head":
        base, aside = tip + STUB * outwards, _HALF_HEAD * outwards[::-1]
        return [Polygon(np.array([tip, base + aside, base - aside]), Paint(fill=colour))], STUB - 1
    x, y = tip + (_RADIUS + 0.5) * outwards - _RADIUS
    fill, rounding = (WHITE, _RADIUS) if mark == "circle" else (colour, 0.0)
    return [
        Box(x, y, 2 * _RADIUS, 2 * _RADIUS, Paint(colour, fill, 1.1), rounding)
    ], 2 * _RADIUS + 0.5


def _thickness(strength: float) -> float:
    share = min(math.log1p(strength) / math.log(_THICKEST_AT), 1) if strength > 0 else 0
    return round(_THINNEST + (_THICKEST - _THINNEST) * share**2, 2)


def edge_sample(kind: str) -> Picture:
    """For a key."""
    return Picture(44, 12, edge_shapes(line((1, 6), (43, 6)), kind, math.sqrt(_THICKEST_AT) * 2))


def node_texts(name: Sequence[str], label: Sequence[str]) -> tuple[list[Text], np.ndarray]:
    """The lines centred on 0, 0, and the size of a box that holds them."""
    lines = [(own, NAME_SIZE, INK) for own in name] + [(own, _LABEL_SIZE, GREY) for own in label]
    height = LINE_HEIGHT * sum(size for _, size, _ in lines)
    texts, top = [], -height / 2
    for text, size, colour in lines:
        texts.append(Text(0, top + 0.95 * size, text, size, colour, "middle"))
        top += LINE_HEIGHT * size
    width = max(text_width(text, size) for text, size, _ in lines)
    return texts, np.array([width, height]) + 2 * _PADDING


def node_box(size: np.ndarray, is_factor: bool, is_chosen: bool) -> Box:
    """Centred on 0, 0."""
    paint = _FACTOR if is_factor else _MEASURED
    if is_chosen:
        paint = _CHOSEN._replace(dashes=paint.dashes)
    width, height = size
    return Box(-width / 2, -height / 2, width, height, paint, 11.0 if is_factor else 3.0)
