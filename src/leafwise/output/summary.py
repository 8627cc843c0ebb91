"""A result in plain sentences."""

import pandas as pd

from leafwise.output.findings import Findings

# What the audit can do to a table, the most consequential first
_CHANGES = (
    *("rows left out", "no header", "clusters", "left out", "follow-up", "unrecorded"),
    *("non-answers", "straight lines", "unreached", "carried", "merged", "combined", "codes"),
    *("pooled", "tick box", "folded", "encoding", "weighted", "check", "kept apart"),
)
_MEANINGS = {
    "causes": "can be read as cause and effect",
    "causes or confounded": "may show either a cause or a shared hidden one",
    "confounded": "can only be a shared hidden cause",
    "open": "could point either way",
}


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def headline(result: Findings) -> list[str]:
    edges, table = result.edges, result.table
    sentences = [
        f"The method {result.record['method']['name']} found {count(len(edges), 'edge')} among "
        f"{table.variables} variables, in {count(table.rows, 'row')}."
    ]
    if len(edges):
        sentences += _relations(edges)
    for factor, own in result.hidden.groupby("factor"):
        sentences.append(f"{', '.join(own.variable)} share a hidden factor ({factor}).")
    if "support" in edges and len(edges):
        sentences.append(
            f"{int((edges.support >= 0.8).sum())} came back in at least 80% of "
            f"{count(result.record['bootstrap'], 'bootstrap replicate')}."
        )
    return sentences


def _relations(edges: pd.DataFrame) -> list[str]:
    totals = edges.relation.value_counts()
    parts = [
        f"{totals[relation]} {words}" for relation, words in _MEANINGS.items() if relation in totals
    ]
    sentences, loose = [f"Of these, {'; '.join(parts)}."], edges[edges.relation == "open"]
    if 2 * len(loose) > len(edges):
        ends = pd.concat([loose.source, loose.target]).value_counts().sort_index()
        sentences.append(
            f"So little is settled. Saying what comes before {ends.idxmax()} (`roots` or "
            f"`tiers`), or an experiment on it, would settle most: {count(ends.max(), 'edge')}."
        )
    return sentences


def caveats(result: Findings) -> list[str]:
    """How far to trust it. Runs the independence tests."""
    checked, sentences = result.independences, []
    tested = f"{count(checked.tested, 'tested independence')} that the graph implies"
    if len(checked.rejected):
        sentences.append(
            f"The data reject {len(checked.rejected):,} of {tested}, so it is incomplete: an edge "
            "or a common cause is missing, and the directions near it may be wrong."
        )
    elif checked.tested:
        sentences.append(f"The data reject none of {tested}.")
    elif checked.implied:
        sentences.append(
            "Its independences were not tested, as the test cannot use this kind of table."
        )
    if not result.record["method"]["settings"].get("hidden"):
        sentences.append(
            "Arrows mean causes only if no unmeasured variable drives two measured ones."
        )
    return sentences


def changes(result: Findings) -> list[str]:
    """Everything that was done to the table. Columns with the same story share a line."""
    stories: dict[tuple[int, str, str], list[str]] = {}
    for column, action, detail in result.table.audit:
        if action in _CHANGES:
            stories.setdefault((_CHANGES.index(action), action, detail), []).append(column)
    lines = [
        f"{', '.join(columns) or 'table'}: {action} ({detail})"
        for (_, action, detail), columns in sorted(stories.items(), key=lambda story: story[0][0])
    ]
    handling = f"missing: {result.record['reading']['missing']}"
    for action, detail in (("binned", "the values are kept too"), ("blanks", handling)):
        if columns := [entry.column for entry in result.table.audit if entry.action == action]:
            lines.append(f"{', '.join(columns)}: {action} ({detail})")
    return lines


def brief(result: Findings) -> list[str]:
    """Lines for a terminal: what was done to the table, what was found, and any warning."""
    return [*changes(result), " ".join(headline(result)), *result.notes]
