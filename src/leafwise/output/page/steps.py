"""The picture of Discrete SCORE's steps: each variable's randomness until it is removed."""

from itertools import cycle, pairwise

import numpy as np
import pandas as pd

from leafwise.output.figure.lettering import short_names, text_width
from leafwise.output.figure.shapes import (
    GREY,
    Box,
    Curve,
    Group,
    Paint,
    Picture,
    Shape,
    Text,
    line,
)
from leafwise.output.page.axis import Axis

_COLOURS = ("#0072b2", "#c2570c", "#00795a", "#a3427e", "#14202e", "#8a6d00")
_LEFT, _TYPE, _DOT = 70.0, 12.0, 4.0
_WIDTH, _LEAST_PITCH, _MOST_PITCH = 860.0, 15.0, 70.0
_SCORES, _MARGINS = (12.0, 230.0), (255.0, 335.0)  # the top and the foot of each panel
_RULE = Paint("#e3e8ee")


def removal_order(steps: pd.DataFrame) -> list[str]:
    """Effects first. The last variable is never removed: it is what remains."""
    return list(dict.fromkeys([*steps.variable[steps.leaf], *steps.variable]))


def steps_picture(steps: pd.DataFrame) -> Picture:
    """Each line ends over its variable's name, and has that name's colour."""
    order, margins = removal_order(steps), steps.margin[steps.leaf].fillna(0).tolist()
    pitch = np.clip(_WIDTH / len(order), _LEAST_PITCH, _MOST_PITCH)
    right = _LEFT + pitch * len(order)
    scores = _Panel(_SCORES, steps.randomness.min(), steps.randomness.max())
    bars = _Panel(_MARGINS, min(0, *margins), max(0, *margins))
    shapes = [*scores.frame("randomness", right), *bars.frame("margin", right)]
    shown = short_names(order)
    for place, (name, colour) in enumerate(zip(order, cycle(_COLOURS))):
        own, x = steps[steps.variable == name], _LEFT + pitch * (place + 0.5)
        points = [
            *zip(_LEFT + pitch * (own.step - 0.5), map(scores.y, own.randomness), strict=True)
        ]
        y, foot = points[-1][1], bars.y(0)
        parts: list[Shape] = [
            Curve(_polyline([*points, (x, y)]), Paint(colour, width=1.3)),
            Curve(line((x, y), (x, _MARGINS[1])), Paint(colour, width=0.5, dashes=(1, 3))),
            Box(x - _DOT, y - _DOT, 2 * _DOT, 2 * _DOT, Paint(fill=colour), _DOT),
            Text(x + _DOT, _MARGINS[1] + 8, shown[place], _TYPE, colour, "end", True),
        ]
        if place < len(margins):
            top = bars.y(margins[place])
            parts.append(
                Box(x - _DOT, min(top, foot), 2 * _DOT, abs(foot - top), Paint(fill=colour))
            )
        shapes.append(Group(parts, "step" if place < len(margins) else "", name))
    height = _MARGINS[1] + 16 + max(text_width(own, _TYPE) for own in shown)
    return Picture(right + 10, height, shapes, "Each step's randomness and margin")


def _polyline(points: list[tuple[float, float]]) -> np.ndarray:
    """Without the points inside a level stretch."""
    heights = [None, *(round(y, 1) for _, y in points), None]
    bends = [own for k, own in enumerate(points) if len(set(heights[k : k + 3])) > 1]
    return np.vstack([bends[:1], *(line(*ends)[1:] for ends in pairwise(bends))])


class _Panel:
    def __init__(self, extent: tuple[float, float], low: float, high: float) -> None:
        (self.top, self.foot), self.axis = extent, Axis.covering(low, high)

    def y(self, value: float) -> float:
        return self.foot + (self.top - self.foot) * self.axis.share(value)

    def frame(self, title: str, right: float) -> list[Shape]:
        middle = (self.top + self.foot) / 2
        shapes: list[Shape] = [Text(_TYPE, middle, title, _TYPE, GREY, "middle", True)]
        for tick in self.axis.ticks:
            y = self.y(tick)
            shapes.append(Curve(line((_LEFT, y), (right, y)), _RULE))
            shapes.append(Text(_LEFT - 6, y + 4, f"{tick:.4g}", _TYPE, GREY, "end"))
        return shapes
