"""Measuring, wrapping and shortening text."""

import importlib.util
import re
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import takewhile
from pathlib import Path

from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont

from leafwise.output.figure.shapes import GREY, Picture, Text

LINE_HEIGHT = 1.2  # of the type's size
PDF_SCALE = 0.9  # at which the PDF's font runs about as wide as the SVG's Helvetica
_LONGEST_NAME, _NAME_LINE = 40, 20  # letters
_LABEL_LINE, _LABEL_LINES = 21, 3
_FIRST_CODE = re.compile(r"[,:;]?(?:^|\s+)\d{1,2}:(?!\d\d\b)")  # "Died, 1: yes", and not "At 8:30"


@cache
def pdf_font() -> TTFont:
    """DejaVu Sans, from matplotlib's files. Importing matplotlib itself would be slow."""
    package = importlib.util.find_spec("matplotlib")
    assert package and package.origin
    file = Path(package.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf"
    font = TTFont("leafwise", str(file))
    pdfmetrics.registerFont(font)
    return font


def text_width(text: str, size: float) -> float:
    """Enough for either font."""
    return size * max(sum(widths) for widths in zip((0, 0), *map(_widths, text), strict=True))


@cache
def _widths(letter: str) -> tuple[float, float]:
    if unicodedata.east_asian_width(letter) in "WF":
        return 1.0, 1.0
    own = pdf_font().stringWidth(letter, 1)
    return pdfmetrics.stringWidth(
        letter, "Helvetica", 1
    ) if letter.isascii() else own, PDF_SCALE * own


def short_names(names: Sequence[str]) -> list[str]:
    """A long name loses its middle. Names that would then look alike keep where they differ."""
    shown = [_shortened(name, len(name)) for name in names]
    for text, uses in Counter(shown).items():
        if uses > 1:
            alike = [place for place, own in enumerate(shown) if own == text]
            shared = _shared_start([names[place] for place in alike])
            for place in alike:
                shown[place] = _shortened(names[place], shared - _NAME_LINE // 4)
    uses_of = Counter(shown)
    return [own if uses_of[own] == 1 else name for own, name in zip(shown, names, strict=True)]


def _shared_start(names: Sequence[str]) -> int:
    return len(list(takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))))


def _shortened(name: str, resume: int) -> str:
    """Its beginning, and as much again from `resume` or as near to it as the name's end allows."""
    if len(name) <= _LONGEST_NAME:
        return name
    half = _LONGEST_NAME // 2 - 1
    resume = min(resume, len(name) - half)
    return f"{name[:half]}…{name[resume : resume + half]}" + "…" * (resume + half < len(name))


def name_lines(name: str) -> list[str]:
    lines = [""]
    for word in re.findall(rf"[^ _…]{{1,{_NAME_LINE}}}[ _…]?|.", name, re.DOTALL):
        if len(lines[-1] + word.rstrip()) > _NAME_LINE:
            lines.append("")
        lines[-1] += word
    return [own.strip() for own in lines if own.strip()] or [name]


def label_lines(label: str) -> list[str]:
    """The start of a file's variable label, without the list of codes that may end it."""
    words = " ".join((_FIRST_CODE.split(label)[0] or label).split())
    return textwrap.wrap(words, _LABEL_LINE, max_lines=_LABEL_LINES, placeholder="…")


def paragraph(text: str, size: float, width: float) -> Picture:
    letters = int(len(text) * width / text_width(text, size))
    lines = textwrap.wrap(text, letters)
    texts = [Text(0, size * (1 + LINE_HEIGHT * k), own, size, GREY) for k, own in enumerate(lines)]
    widest = max(text_width(own, size) for own in lines)
    return Picture(widest, size * LINE_HEIGHT * len(lines), texts)
