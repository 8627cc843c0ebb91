"""The templates, with everything that is filled in escaped."""

import math
import re
from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup, escape

_BLANK = "–"


@cache
def _environment() -> jinja2.Environment:
    loader = jinja2.PackageLoader("leafwise.output")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {
        "prose": _prose,
        "percent": percent,
        "decimal": decimal,
        "significant": significant,
    }
    return environment


def _prose(sentence: str) -> Markup:
    """The notes put the names of options in backticks."""
    return Markup(re.sub("`([a-z_]+)`", r"<code>\1</code>", str(escape(sentence))))


def percent(share: float) -> str:
    """Never rounded to certainty."""
    if math.isnan(share):
        return _BLANK
    return ">99%" if 0.99 < share < 1 else "<1%" if 0 < share < 0.01 else f"{share:.0%}"


def decimal(number: float) -> str:
    return _BLANK if math.isnan(number) else f"{number:,.1f}"


def significant(number: float, digits: int = 3) -> str:
    """Without an exponent, and with every digit before the point."""
    if not math.isfinite(number):
        return _BLANK
    magnitude = math.floor(math.log10(abs(number))) if number else 0
    return f"{number:,.{max(digits - 1 - magnitude, 0)}f}"


def render(template: str, **values: Any) -> str:
    return printable(_environment().get_template(template).render(**values)) + "\n"


def printable(text: str) -> str:
    """Without the characters that XML cannot hold."""
    return re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", "\ufffd", text)
