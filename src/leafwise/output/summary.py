"""A result in plain sentences."""

from leafwise.output.findings import Findings

# What the audit can do to a table, the most consequential first
_CHANGES = (
    *("rows left out", "no header", "clusters", "left out", "follow-up", "unrecorded"),
    *("non-answers", "straight lines", "unreached", "carried", "merged", "combined", "codes"),
    *("pooled", "tick box", "folded", "encoding", "weighted", "check", "kept apart"),
)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def headline(result: Findings) -> list[str]:
    edges, table = result.edges, result.table
    sentences = [
        f"The method {result.record['method']['name']} found {count(len(edges), 'edge')} among "
        f"{table.variables} variables, in {count(table.rows, 'row')}."
    ]
    if len(edges):
        fixed = int(edges.compelled.sum())
        rest = f"; the other {len(edges) - fixed} could point either way" * (fixed < len(edges))
        sentences.append(f"The direction is fixed for {fixed} of them{rest}.")
    if "support" in edges and len(edges):
        sentences.append(
            f"{int((edges.support >= 0.8).sum())} came back in at least 80% of "
            f"{count(result.record['bootstrap'], 'bootstrap replicate')}."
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
        sentences.append("Its independences were not tested, as the test cannot use weights.")
    if len(result.edges) and "support" not in result.edges:
        sentences.append("No bootstrap was run, so how stable each edge is has not been measured.")
    sentences.append("Arrows mean causes only if no unmeasured variable drives two measured ones.")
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
