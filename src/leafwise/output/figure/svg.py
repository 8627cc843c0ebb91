"""A picture as SVG."""

import numpy as np
from markupsafe import Markup, escape

from leafwise.output.figure.shapes import Box, Curve, Group, Paint, Picture, Polygon, Shape, Text
from leafwise.output.rendering import printable


def svg(picture: Picture) -> Markup:
    width, height = round(picture.width, 1), round(picture.height, 1)
    attributes = {
        "xmlns": "http://www.w3.org/2000/svg",
        "width": width,
        "height": height,
        "viewBox": f"0 0 {width} {height}",
        "font-family": "Helvetica, Arial, sans-serif",
        "role": "img",
        "aria-label": picture.description,
    }
    return Markup(printable(_element("svg", attributes, "".join(map(_shape, picture.shapes)))))


def _shape(shape: Shape) -> str:
    match shape:
        case Curve(points, paint):
            path = f"M{_points(points[:1])}C{_points(points[1:])}"
            return _element("path", {"d": path, **_paint(paint)})
        case Polygon(points, paint):
            return _element("polygon", {"points": _points(points), **_paint(paint)})
        case Box(x, y, width, height, paint, radius):
            place = {"x": x, "y": y, "width": width, "height": height, "rx": radius or None}
            return _element("rect", {**place, **_paint(paint)})
        case Text(x, y, text, size, colour, anchor, reads_upwards):
            turn = f"rotate(-90 {x:.1f} {y:.1f})" if reads_upwards else None
            style = {"font-size": size, "fill": colour, "text-anchor": anchor, "transform": turn}
            return _element("text", {"x": x, "y": y, **style}, str(escape(text)))
        case Group(shapes, kind, title, data, shift):
            move = f"translate({_points(np.array([shift]))})" if any(shift) else None
            named = {f"data-{name}": value for name, value in data.items()}
            tooltip = _element("title", {}, str(escape(title))) if title else ""
            inside = tooltip + "".join(map(_shape, shapes))
            return _element("g", {"class": kind or None, **named, "transform": move}, inside) + "\n"


def _paint(paint: Paint) -> dict[str, str | float | None]:
    return {
        "fill": paint.fill or "none",
        "stroke": paint.stroke,
        "stroke-width": paint.stroke and paint.width,
        "stroke-dasharray": " ".join(map(str, paint.dashes)) or None,
    }


def _points(points: np.ndarray) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points.tolist())


def _element(tag: str, attributes: dict[str, object], inside: str = "") -> str:
    written = "".join(
        f' {name}="{escape(round(value, 2) if isinstance(value, float) else value)}"'
        for name, value in attributes.items()
        if value is not None
    )
    return f"<{tag}{written}>{inside}</{tag}>" if inside else f"<{tag}{written}/>"
