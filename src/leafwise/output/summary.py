"""A result in plain sentences."""

from leafwise.output.findings import Findings

_ROUTINE = ("used", "blanks", "warning", "interventions", "weights", "counts", "cluster")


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


def brief(result: Findings) -> list[str]:
    """Lines for a terminal: what was done to the table, what was found, and any warning."""
    audit = result.table.audit
    changes = [entry for entry in audit if entry.action not in _ROUTINE]
    lines = [
        f"{entry.column or 'table'}: {entry.action} ({entry.detail})" for entry in changes[:12]
    ]
    if len(changes) > 12:
        lines.append(f"... and {len(changes) - 12} more decisions in the audit.")
    if blank := sum(entry.action == "blanks" for entry in audit):
        handling = result.record["reading"]["missing"]
        lines.append(f"{count(blank, 'column')} with blanks (missing: {handling}).")
    return [*lines, " ".join(headline(result)), *result.notes]
