"""What a reader sees first: the strongest findings, and the doubts in order of weight."""

import pandas as pd

from leafwise.output import summary
from leafwise.output.findings import Findings

_STRONGEST = 3
_CLAIMS = {
    "causes": ("The clearest causes", "{} causes {}"),
    "causes or confounded": (
        "The clearest that may instead share a hidden cause",
        "{} may cause {}",
    ),
    "confounded": ("The clearest that only share a hidden cause", "{} and {}"),
    "open": ("The clearest links of unknown direction", "{} and {}"),
}
_SURE, _STRONG = 0.9, 5.0  # the probability and the strength of an edge that is worth a headline


def strongest(result: Findings) -> dict[str, list[str]]:
    """A few edges of each relation. A required edge is no finding."""
    edges = result.edges[~result.edges.imposed & ~(result.edges.probability < _SURE)]
    found = {}
    for relation, (title, claim) in _CLAIMS.items():
        own = edges[(edges.relation == relation) & (edges.strength > _STRONG)]
        if len(best := own.nlargest(_STRONGEST, "strength")):
            found[title] = list(map(claim.format, best.source, best.target))
    return found


def doubts(result: Findings) -> list[str]:
    """Never empty: the last resort is what any study of this kind assumes."""
    warnings = [_as_sentence(note) for note in result.notes if note.startswith("Warning: ")]
    verdict, checked = summary.independence_verdict(result), result.independences
    return [
        *warnings,
        *(verdict if len(checked.rejected) else ()),
        *summary.unsettled(result),
        *summary.assumption(result),
        *_maybe_confounded(result.edges),
        *(() if checked.tested else verdict),
        *_columns_to_check(result),
    ] or ["A missing edge does not show that there is no effect: a weak one needs more rows."]


def _as_sentence(warning: str) -> str:
    text = warning.removeprefix("Warning: ")
    return text[0].upper() + text[1:]


def _maybe_confounded(edges: pd.DataFrame) -> list[str]:
    doubtful = int((edges.relation == "causes or confounded").sum())
    sentence = (
        f"A cause that was not measured could explain {summary.count(doubtful, 'arrow')} "
        "(drawn with a circle at the tail)."
    )
    return [sentence] if doubtful else []


def _columns_to_check(result: Findings) -> list[str]:
    columns = list(dict.fromkeys(own.column for own in result.table.audit if own.action == "check"))
    sentence = f"Check how these columns were read, under “The table”: {summary.some_of(columns)}."
    return [sentence] if columns else []
