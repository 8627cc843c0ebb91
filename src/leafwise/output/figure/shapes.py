"""What a picture is made of. The y axis points down, and a unit is a CSS pixel."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

INK, GREY, WHITE = "#14202e", "#55626f", "#ffffff"


class Paint(NamedTuple):
    stroke: str | None = None
    fill: str | None = None
    width: float = 1.0
    dashes: tuple[float, ...] = ()


class Curve(NamedTuple):
    points: np.ndarray  # the start, then three points for each cubic Bézier segment
    paint: Paint


class Polygon(NamedTuple):
    points: np.ndarray
    paint: Paint


class Box(NamedTuple):
    """A circle, if its radius is half of each side."""

    x: float
    y: float
    width: float
    height: float
    paint: Paint
    radius: float = 0.0


class Text(NamedTuple):
    x: float
    y: float  # of the baseline
    text: str
    size: float
    colour: str = INK
    anchor: Literal["start", "middle", "end"] = "start"
    reads_upwards: bool = False


class Group(NamedTuple):
    """Only SVG keeps the kind, the title and the data, for tooltips and for the page's script."""

    shapes: Sequence["Shape"]
    kind: str = ""
    title: str = ""
    data: Mapping[str, str | float] = {}
    shift: tuple[float, float] = (0.0, 0.0)


Shape = Curve | Polygon | Box | Text | Group


class Picture(NamedTuple):
    width: float
    height: float
    shapes: Sequence[Shape]
    description: str = ""

    def at(self, x: float, y: float) -> Group:
        return Group(self.shapes, shift=(x, y))


def line(start: Sequence[float], end: Sequence[float]) -> np.ndarray:
    """The points of a straight `Curve`."""
    return np.array([start, start, end, end], float)


def in_rows(pictures: Sequence[Picture], width: float, gap: tuple[float, float]) -> Picture:
    """Side by side, with a new row wherever `width` runs out. With a width of 0, a column."""
    placed: list[Shape] = []
    x = y = right = bottom = 0.0
    for picture in pictures:
        if placed and x + picture.width > width:
            x, y = 0.0, bottom + gap[1]
        placed.append(picture.at(x, y))
        right, bottom = max(right, x + picture.width), max(bottom, y + picture.height)
        x += picture.width + gap[0]
    return Picture(right, bottom, placed)


def framed(picture: Picture, margin: float, description: str) -> Picture:
    """On a white sheet."""
    width, height = picture.width + 2 * margin, picture.height + 2 * margin
    sheet = Box(0, 0, width, height, Paint(fill=WHITE))
    return Picture(width, height, [sheet, picture.at(margin, margin)], description)
