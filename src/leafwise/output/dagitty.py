"""The graph for dagitty, which takes only some names and only some partly directed graphs."""

import re

import numpy as np

from leafwise.graph.dag import from_parents, matrix_of, parents_of
from leafwise.graph.equivalence import arrows_of, cpdag
from leafwise.output.findings import Findings
from leafwise.output.summary import count, some_of

_RESERVED = re.compile(  # its own two words, and the properties of every JavaScript object
    r"node|graph|constructor|hasOwnProperty|isPrototypeOf|propertyIsEnumerable|valueOf"
    r"|to(Locale)?String|__(proto|(define|lookup)[GS]etter)__"
)
_UNREADABLE = re.compile(r"[\x00-\x1f\x7f\\\u2028\u2029]")


def dagitty(result: Findings) -> tuple[str, list[str]]:
    """A `pdag` if any direction is open, and a note on whatever had to be changed."""
    edges, names = result.with_factors, [*result.order, *result.factors]
    accepted, place = _accepted_names(names), {name: k for k, name in enumerate(names)}
    quoted = {name: '"' + own.replace('"', '\\"') + '"' for name, own in accepted.items()}
    lines = [quoted[name] + " [latent]" * (name in result.factors) for name in names]
    arrows, assumed, kind = _arrows_needed(result, names), 0, "dag"
    for source, target, relation in zip(edges.source, edges.target, edges.relation, strict=True):
        mark, tag = "<->" if relation == "confounded" else "->", ""
        if relation == "open" and arrows[place[source], place[target]]:
            assumed, tag = assumed + 1, " [assumed]"
        elif relation == "open":
            mark, kind = "--", "pdag"
        lines.append(f"{quoted[source]} {mark} {quoted[target]}{tag}")
    notes = []
    if assumed:
        notes.append(
            f"graph.dagitty gives {count(assumed, 'open edge')} the best graph's direction, tagged "
            "[assumed], since dagitty needs a valid equivalence class. Its adjustment sets rest on "
            "those directions."
        )
    if renamed := [f"{name!r} as {own!r}" for name, own in accepted.items() if own != name]:
        notes.append(f"graph.dagitty has {some_of(renamed)}, since dagitty refuses such names.")
    return f"{kind} {{\n" + "\n".join(lines) + "\n}\n", notes


def _arrows_needed(result: Findings, names: list[str]) -> np.ndarray:
    """Those of every DAG that has the best graph's independences and its settled arrows."""
    edges = result.with_factors
    is_confounded = edges.relation == "confounded"
    parents = list(map(list, parents_of(matrix_of(edges[~is_confounded], names))))
    for pair in zip(edges.source[is_confounded], edges.target[is_confounded], strict=True):
        for name in pair:  # each such pair gets a hidden parent
            parents[names.index(name)].append(len(parents))
        parents.append([])
    fixed = np.pad(
        matrix_of(edges[edges.compelled], names), (0, is_confounded.sum()), constant_values=True
    )
    return arrows_of(cpdag(from_parents(parents), fixed))


def _accepted_names(names: list[str]) -> dict[str, str]:
    accepted, taken = {}, set(names)
    for name in names:
        own = _UNREADABLE.sub("_", name) + "_" * bool(_RESERVED.fullmatch(name))
        while own != name and own in taken:
            own += "_"
        accepted[name] = own
        taken.add(own)
    return accepted
