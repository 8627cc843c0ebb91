"""Sets of dummy columns, each made one variable.

Among many rare flags some never meet, so a set is never picked for that. Either every row has
exactly one of them, or the file itself groups them, by a prefix or side by side.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from leafwise.reading.audit.chance import screened_rows
from leafwise.reading.column import Draft

_INDICATORS = (["0", "1"], ["false", "true"], ["no", "yes"], ["n", "y"])
_WORD_END = re.compile(r"(?<=[^\W_][_.:= -])|(?<=[a-z])(?=[A-Z0-9])")
# Rows that two of them would share by chance: for a set that covers every row, and for one that
# lacks its reference level
_MEETINGS_DUE = {True: 3, False: 15}


def merge_dummies(drafts: list[Draft], counts: np.ndarray) -> list[Draft]:
    flags = [
        d for d in drafts if [x.lower().removesuffix(".0") for x in d.labels[:3]] in _INDICATORS
    ]
    if len(flags) < 2:
        return drafts
    rows = screened_rows(len(counts))
    sample = np.array([flag.codes[rows] == 1 for flag in flags], np.float32)
    meet = (sample @ sample.T > 0) & ~np.eye(len(flags), dtype=bool)
    merged = list(drafts)
    for places, must_cover in _candidate_sets(flags, meet, sample.sum(axis=1)):
        members = [flags[k] for k in sorted(places)]
        is_free = not any(member.merged_into for member in members)
        if (
            is_free
            and not meet[np.ix_(places, places)].any()
            and _are_dummies(members, counts, must_cover)
        ):
            variable = _from_dummies(members, {draft.name for draft in merged})
            merged[merged.index(members[0])] = variable
            for member in members:
                member.merge_into(variable, f"a dummy column of {variable.name!r}")
    return [draft for draft in merged if not draft.merged_into]


def _candidate_sets(
    flags: list[Draft], meet: np.ndarray, ones: np.ndarray
) -> Iterator[tuple[list[int], bool]]:
    """Each with whether it must cover every row."""
    by_prefix = defaultdict(list)
    for place, flag in enumerate(flags):
        for end in _WORD_END.finditer(flag.name):
            by_prefix[flag.name[: end.start()]].append(place)
    yield from ((own, False) for own in sorted(by_prefix.values(), key=len)[::-1] if len(own) > 1)
    commonest = np.argsort(-ones, kind="stable")
    for first in commonest[: len(flags) // 2]:
        chosen, fits = [first], ~meet[first]
        for other in commonest[fits[commonest]]:
            if fits[other] and other != first:
                chosen, fits = [*chosen, other], fits & ~meet[other]
        if len(chosen) > 2:
            yield chosen, True
    run: list[int] = []
    for place in range(len(flags) + 1):
        if place == len(flags) or meet[place, run].any() or flags[place].merged_into:
            yield from [(run, False)] * (len(run) > 2)
            run = []
        run = [*run, place] if place < len(flags) and not flags[place].merged_into else run


def _are_dummies(members: list[Draft], counts: np.ndarray, must_cover: bool) -> bool:
    codes = np.array([member.codes for member in members])
    known, ones = (codes >= 0).all(axis=0), codes == 1
    totals, times = (ones & known) @ counts.astype(float), ones.sum(axis=0)
    covers = bool((times[known] == 1).all())
    due = (totals.sum() ** 2 - totals @ totals) / 2 / max(counts[known].sum(), 1)
    return times.max() == 1 and covers >= must_cover and due >= _MEETINGS_DUE[covers]


def _from_dummies(members: list[Draft], taken: set[str]) -> Draft:
    names = [member.name for member in members]
    stems = (names[0][: end.start()] for end in _WORD_END.finditer(names[0]))
    stem = max((own for own in stems if all(name.startswith(own) for name in names)), default="")
    name = stem.rstrip("_.:= -")
    name = name if len(name) and name not in taken else "|".join(sorted(names))
    codes = np.full(len(members[0].codes), len(members), np.int16)
    codes[np.any([member.codes < 0 for member in members], axis=0)] = -1
    for level, member in enumerate(sorted(members, key=lambda member: member.name)):
        codes[member.codes == 1] = level
    labels = [own.removeprefix(stem) or own for own in sorted(names)]
    labels += ["(none of these)"] * bool((codes == len(members)).any())
    variable = Draft(name, codes, np.array(labels, object), np.full(len(labels), np.nan))
    variable.note("combined", f"from the dummy columns {', '.join(names)}; `keep` keeps one apart")
    return variable
