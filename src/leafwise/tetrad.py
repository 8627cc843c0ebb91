"""Tetrad's knowledge files, in leafwise's own terms."""

import re
from itertools import product
from pathlib import Path
from typing import Any

from leafwise.errors import InputError

_SECTIONS = ("addtemporal", "forbiddirect", "requiredirect", "forbiddengroup", "requiredgroup")
_TIER = re.compile(r"(\d+)([*-]*)")  # * forbids edges within it; - lets it cause only the next


def read_tetrad(path: Path) -> dict[str, Any] | None:
    """None if the file is not one of Tetrad's."""
    try:
        lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    rows = [row for row in map(str.split, lines) if row and not row[0].startswith(("#", "//"))]
    if not rows or rows[0][0].lower() not in ("/knowledge", *_SECTIONS):
        return None
    sections: dict[str, list[list[str]]] = {name: [] for name in ("/knowledge", *_SECTIONS)}
    for row in rows:
        if row[0].lower() in sections:
            own = sections[row[0].lower()]
        else:
            own.append(row)
    for row in sections["/knowledge"] + [
        r for r in sections["addtemporal"] if not _TIER.fullmatch(r[0])
    ]:
        raise InputError(f"In Tetrad's knowledge file {path}, cannot read {' '.join(row)!r}.")
    tiers = sorted(sections["addtemporal"], key=lambda row: int(row[0].rstrip("*-")))
    skipping = [
        pair
        for place, (mark, *names) in enumerate(tiers)
        for _, *later in tiers[place + 2 :] * ("-" in mark)
        for pair in product(names, later)
    ]
    return {
        "tiers": [names for _, *names in tiers if names],
        "unlinked": [names for mark, *names in tiers if "*" in mark and names],
        "forbidden": [*sections["forbiddirect"], *_crossed(sections["forbiddengroup"]), *skipping],
        "required": [*sections["requiredirect"], *_crossed(sections["requiredgroup"])],
    }


def _crossed(rows: list[list[str]]) -> list[tuple[str, str]]:
    """A group is a line of sources, then a line of targets."""
    if len(rows) % 2:
        raise InputError("Each group in Tetrad's file needs a line of sources and one of targets.")
    return [pair for ends in zip(rows[::2], rows[1::2], strict=True) for pair in product(*ends)]
