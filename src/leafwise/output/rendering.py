"""The templates, with everything that is filled in escaped."""

import re
from functools import cache
from typing import Any

import jinja2


@cache
def _environment() -> jinja2.Environment:
    loader = jinja2.PackageLoader("leafwise.output")
    return jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined
    )


def render(template: str, **values: Any) -> str:
    text = _environment().get_template(template).render(**values)
    return re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f]", "\ufffd", text) + "\n"  # XML cannot hold these
