"""What each edge may be taken to mean, and the sentence that says why."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from leafwise.certainty.dependence import Dependence
from leafwise.certainty.rules import HEAD, TAIL, Marks, Reason
from leafwise.certainty.witness import DagWitness, Standards
from leafwise.graph.dag import edges_of
from leafwise.graph.knowledge import Constraints

CAUSES, MAYBE_CONFOUNDED, CONFOUNDED, OPEN = "causes", "causes or confounded", "confounded", "open"
_MOVED, _UNMOVED = 3.5, 1.3  # z-scores, for a variable when another is set
_ENOUGH_SET = 200  # rows, for no movement to mean anything

# {a} is the source, {b} the target, and {0} and {1} the reason's own variables.
_HEADS = {
    "knowledge": "Your knowledge rules out that {b} causes {a}",
    "unmoved": "Setting {b} did not move {a}",
    "collider": "{0} and {1} are unrelated until {b} is held fixed, as two causes of it would be",
    "path": "If {b} caused {a}, the arrows through {0} would close a cycle",
    "kite": "{a} screens {0} off from {1}, and those two meet in {b}",
}
_TAILS = {
    "required": "Your knowledge, or a skip pattern, requires it",
    "randomised": "{a} was randomised, so nothing else can link it to {b}",
    "moved": "Setting {a} moved {b}",
    "screening": "{0} is not an effect of {a}, and is related to {b} only through {a}",
    "chain": "{a} causes {0}, which causes {b}",
    "detour": "{a} screens {0} off from {1}, and either way round it leads on to {b}",
}


class Relation(NamedTuple):
    relation: str
    reason: str

    @property
    def is_compelled(self) -> bool:
        return self.relation in (CAUSES, MAYBE_CONFOUNDED)


def mark_by_design(
    marks: Marks, constraints: Constraints, dependence: Dependence | None, arrows: np.ndarray
) -> None:
    """From the knowledge, then from the interventions."""
    edges, least = edges_of(marks.at > 0), Standards().probable
    for a, b in edges:
        if constraints.required[a, b]:
            marks.settle(a, b, Reason("required"), tail=True)
        elif constraints.randomised[a] and arrows[a, b] >= least:
            marks.settle(a, b, Reason("randomised"), tail=True)
        elif constraints.imposed[a, b]:
            marks.settle(a, b, Reason("knowledge"))
    if dependence is None or (was_set := dependence.table.intervened) is None:
        return
    times_set = was_set @ dependence.table.counts
    for a, b in (edge for edge in edges if arrows[edge] >= least):
        forwards, backwards = dependence.on_setting(a, b), dependence.on_setting(b, a)
        if forwards is not None and forwards > _MOVED:
            if backwards is None or backwards < forwards:
                marks.settle(a, b, Reason("moved"), tail=True)
        elif backwards is not None and backwards < _UNMOVED and times_set[b] >= _ENOUGH_SET:
            marks.settle(a, b, Reason("unmoved"))


def relation_of(marks: Marks, a: int, b: int, names: Sequence[str], probability: float) -> Relation:
    """For the edge drawn from a to b."""

    def sentence(texts: dict[str, str], end: tuple[int, int], source: int, target: int) -> str:
        rule, variables = marks.reasons[end]
        text = texts.get(rule) or _TAILS[rule]
        return text.format(*(names[v] for v in variables), a=names[source], b=names[target])

    forwards, backwards = marks.at[a, b], marks.at[b, a]
    if backwards == TAIL:
        return Relation(CAUSES, f"{sentence(_TAILS, (b, a), a, b)}.")
    if forwards == backwards == HEAD:
        both = f"{sentence(_HEADS, (a, b), a, b)}; and {sentence(_HEADS, (b, a), b, a)}"
        return Relation(CONFOUNDED, f"{both}; so neither causes the other.")
    if forwards == HEAD:
        doubt = "but nothing rules out a hidden cause of both"
        return Relation(MAYBE_CONFOUNDED, f"{sentence(_HEADS, (a, b), a, b)}, {doubt}.")
    return open_relation(names[a], names[b], probability)


def open_relation(source: str, target: str, probability: float) -> Relation:
    if not probability >= Standards().probable:
        return Relation(OPEN, f"That {source} and {target} are linked at all is not sure.")
    return Relation(
        OPEN,
        f"{source} and {target} are linked, but no independence that the data show, and no "
        "knowledge, says which way.",
    )


def relation_without_hidden(
    witness: DagWitness,
    compelled: np.ndarray,
    imposed: np.ndarray,
    a: int,
    b: int,
    names: Sequence[str],
) -> Relation:
    """`compelled` are the arrows that every graph of the class has."""
    arrows, parents = witness.arrows, witness.parents[b]
    if imposed[a, b]:
        return Relation(CAUSES, "Your knowledge fixes the direction, and nothing is hidden.")
    # In a parity any member could be the child, and no two are dependent.
    alone = (witness.dependence(p, b, []) > witness.standards.colliding for p in sorted(parents))
    if compelled[a, b] and arrows[a, b] >= witness.standards.probable and any(alone):
        return Relation(CAUSES, "Nearly every graph that fits has it, and nothing is hidden.")
    return open_relation(names[a], names[b], arrows[a, b] + arrows[b, a])
