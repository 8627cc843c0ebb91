"""A picture as a PDF of one page, with its font embedded."""

import unicodedata
from collections.abc import Iterable, Iterator

from reportlab.pdfgen.canvas import Canvas

from leafwise.output.figure.lettering import PDF_SCALE, pdf_font
from leafwise.output.figure.shapes import Box, Curve, Group, Paint, Picture, Polygon, Shape, Text
from leafwise.output.summary import some_of

_POINTS_PER_PIXEL = 0.75
_LARGEST_PAGE = 14_400  # points, in the format's specification
_SHARE_BEFORE_ANCHOR = {"start": 0.0, "middle": 0.5, "end": 1.0}


def pdf(picture: Picture) -> bytes:
    scale = min(_POINTS_PER_PIXEL, _LARGEST_PAGE / max(picture.width, picture.height))
    size = picture.width * scale, picture.height * scale
    # `invariant` leaves out the date, so that equal results give equal files.
    canvas = Canvas(None, size, invariant=True, initialFontName=pdf_font().fontName)
    canvas.setTitle(picture.description)
    canvas.transform(scale, 0, 0, -scale, 0, size[1])
    for shape in picture.shapes:
        _draw(canvas, shape)
    return canvas.getpdfdata()


def lettering_warnings(picture: Picture, file: str) -> list[str]:
    """The font has no Chinese, for one, and nothing here sets text from right to left."""
    known = pdf_font().face.charToGlyph
    spoilt = [
        text
        for text in _texts(picture.shapes)
        if any(
            ord(own) not in known or unicodedata.bidirectional(own) in ("R", "AL") for own in text
        )
    ]
    listed = some_of(list(map(repr, spoilt)))
    return [f"Warning: {file} cannot show the letters of {listed}. Use the SVG."] if spoilt else []


def _texts(shapes: Iterable[Shape]) -> Iterator[str]:
    for shape in shapes:
        if isinstance(shape, Text):
            yield _on_one_line(shape.text)
        elif isinstance(shape, Group):
            yield from _texts(shape.shapes)


def _on_one_line(text: str) -> str:
    return " ".join(text.split())


def _draw(canvas: Canvas, shape: Shape) -> None:
    canvas.saveState()
    path = canvas.beginPath()
    match shape:
        case Curve(points, paint):
            path.moveTo(*points[0])
            for segment in points[1:].reshape(-1, 6).tolist():
                path.curveTo(*segment)
            canvas.drawPath(path, **_use(canvas, paint))
        case Polygon(points, paint):
            path.moveTo(*points[0])
            for point in points[1:].tolist():
                path.lineTo(*point)
            path.close()
            canvas.drawPath(path, **_use(canvas, paint))
        case Box(x, y, width, height, paint, radius):
            canvas.roundRect(x, y, width, height, radius, **_use(canvas, paint))
        case Text(x, y, text, size, colour, anchor, reads_upwards):
            canvas.transform(1, 0, 0, -1, x, y)
            canvas.rotate(90 * reads_upwards)
            canvas.setFont(pdf_font().fontName, PDF_SCALE * size)
            canvas.setFillColor(colour)
            text = _on_one_line(text)
            canvas.drawString(-_SHARE_BEFORE_ANCHOR[anchor] * canvas.stringWidth(text), 0, text)
        case Group(shapes, shift=shift):
            canvas.translate(*shift)
            for own in shapes:
                _draw(canvas, own)
    canvas.restoreState()


def _use(canvas: Canvas, paint: Paint) -> dict[str, bool]:
    """Sets the paint, and returns the flags that a drawing call takes."""
    if paint.stroke:
        canvas.setStrokeColor(paint.stroke)
        canvas.setLineWidth(paint.width)
        canvas.setDash(list(paint.dashes))
    if paint.fill:
        canvas.setFillColor(paint.fill)
    return {"stroke": bool(paint.stroke), "fill": bool(paint.fill)}
