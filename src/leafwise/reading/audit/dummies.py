"""Sets of dummy columns, each made one variable."""

import os
import re

import numpy as np

from leafwise.reading.audit.redundancy import BY_CHANCE, Absorb, chance_coincidences, screened_rows
from leafwise.reading.column import Draft

_INDICATORS = (["0", "1"], ["false", "true"], ["no", "yes"], ["n", "y"])


def merge_dummies(drafts: list[Draft], counts: np.ndarray, absorb: Absorb) -> list[Draft]:
    flags = [
        d for d in drafts if [x.lower().removesuffix(".0") for x in d.labels[:3]] in _INDICATORS
    ]
    if len(flags) < 2:
        return drafts
    rows = screened_rows(len(counts))
    sample = np.array([flag.codes[rows] == 1 for flag in flags], np.float32)
    exclusive, merged = sample @ sample.T == 0, list(drafts)
    free = np.ones(len(flags), bool)
    for first in np.argsort(-sample.sum(axis=1), kind="stable").tolist():
        others = [
            k
            for k in np.flatnonzero(exclusive[first] & free).tolist()
            if k != first and free[first]
        ]
        kin = [k for k in others if _stem([flags[first].name, flags[k].name])]
        nearest = sorted(others, key=lambda k: -sample[k].sum())
        for candidates, must_cover in (
            (kin, True),
            (nearest, True),
            (kin, False),
            (nearest, False),
        ):
            places = sorted(_exclusive_set(flags, first, candidates, counts, must_cover))
            if places and candidates is nearest and not must_cover and not _side_by_side(places):
                names = ", ".join(flags[k].name for k in places)
                flags[first].note(
                    "check",
                    f"{names} exclude each other; if they are dummies, give them one prefix",
                )
                free[places] = False
            elif places:
                members = [flags[k] for k in places]
                variable = _from_dummies(members, {draft.name for draft in merged})
                merged[merged.index(members[0])] = variable
                merged = [draft for draft in merged if draft not in members]
                for member in members:
                    member.note("merged", f"a dummy column of {variable.name!r}")
                    absorb(member, variable)
                free[places] = False
                break
    return merged


def _side_by_side(places: list[int]) -> bool:
    return len(places) > 2 and places[-1] - places[0] == len(places) - 1


def _exclusive_set(
    flags: list[Draft], first: int, candidates: list[int], counts: np.ndarray, must_cover: bool
) -> list[int]:
    if not candidates:
        return []
    members, covered, blank = [first], flags[first].codes == 1, flags[first].codes < 0
    for k in candidates:
        if not (covered & (flags[k].codes == 1)).any():
            members.append(k)
            covered, blank = covered | (flags[k].codes == 1), blank | (flags[k].codes < 0)
    ones = np.array([counts[flags[k].codes == 1].sum() for k in members], float)
    clashes = chance_coincidences(ones, counts.sum())
    if must_cover:
        found = (covered | blank).all() and counts[~blank].sum() > counts.sum() / 4
        named = len(members) > 2 or _stem([flags[k].name for k in members])
        return members if found and named and clashes >= BY_CHANCE / 2 else []
    return members if clashes >= 4 * BY_CHANCE else []


def _from_dummies(members: list[Draft], taken: set[str]) -> Draft:
    names = [member.name for member in members]
    stem = _stem(names)
    name = stem.rstrip("_.:= -")
    name = name if name and name not in taken else "|".join(names)
    codes = np.full(len(members[0].codes), len(members), np.int16)
    codes[np.any([member.codes < 0 for member in members], axis=0)] = -1
    labels = [own.removeprefix(stem) or own for own in names]
    for level, member in enumerate(sorted(members, key=lambda member: member.name)):
        codes[member.codes == 1] = level
    labels = sorted(labels) + ["(none of these)"] * bool((codes == len(members)).any())
    variable = Draft(name, codes, np.array(labels, object), np.full(len(labels), np.nan))
    variable.note("combined", f"from the dummy columns {', '.join(names)}")
    return variable


def _stem(names: list[str]) -> str:
    """The shared beginning, up to its last separator or, as R names them, up to a capital."""
    shared = os.path.commonprefix(names)  # noqa: RUF071 (they are not paths)
    match = re.match(r".*[^\W_].*[_.:= -]", shared)
    if match:
        return match.group()
    stem = re.split("(?<=[a-z]{3})(?=[A-Z0-9])", names[0])[0]
    glued = all(name.startswith(stem) and re.match("[A-Z0-9]", name[len(stem) :]) for name in names)
    return stem if glued else ""
