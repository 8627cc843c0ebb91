"""A result in plain sentences."""

from collections.abc import Sequence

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
_NAMED = 3  # examples in a sentence
_STABLE = 0.8  # an edge's bootstrap support


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some_of(items: Sequence[str]) -> str:
    rest = len(items) - _NAMED
    return ", ".join(items[:_NAMED]) + f" and {rest:,} more" * (rest > 0)


def headline(result: Findings) -> list[str]:
    edges, table = result.edges, result.table
    sentences = [
        f"The method {result.record['method']['name']} found {count(len(edges), 'edge')} among "
        f"{table.variables:,} variables, in {count(table.rows, 'row')}."
    ]
    totals = edges.relation.value_counts()
    if parts := [f"{totals[own]:,} {words}" for own, words in _MEANINGS.items() if own in totals]:
        sentences.append(f"Of these, {'; '.join(parts)}.")
    # A required edge is in every replicate, whatever the data say.
    if "support" in edges and len(free := edges[~edges.imposed]):
        which = f"the {len(free):,} not required" if edges.imposed.any() else "them"
        sentences.append(
            f"{(free.support >= _STABLE).sum():,} of {which} came back in at least {_STABLE:.0%} "
            f"of {count(result.record['bootstrap'], 'resample')} of the rows."
        )
    return sentences


def factor_sentences(result: Findings) -> list[str]:
    return [
        f"{', '.join(own.variable)} share a hidden factor ({factor})."
        for factor, own in result.hidden.groupby("factor")
    ]


def unsettled(result: Findings) -> list[str]:
    """If most edges are open, where knowledge would help most."""
    loose = result.edges[result.edges.relation == "open"]
    if 2 * len(loose) <= len(result.edges):
        return []
    ends = pd.concat([loose.source, loose.target]).value_counts().sort_index()
    return [
        "So little is settled that most edges could point either way. Knowledge (`roots` or "
        f"`tiers`) or an experiment can settle them. Start with {ends.idxmax()}, which has "
        f"{count(ends.max(), 'open edge')}."
    ]


def independence_verdict(result: Findings) -> list[str]:
    """Runs the tests."""
    checked = result.independences
    tested = f"{count(checked.tested, 'tested independence')} that the graph implies"
    if len(checked.rejected):
        return [
            f"The data reject {len(checked.rejected):,} of {tested}, so it is incomplete: an edge "
            "or a common cause is missing, and the directions near it may be wrong."
        ]
    if checked.tested:
        return [f"The data reject none of {tested}."]
    untested = (
        "The independences that the graph implies were not tested, as the test cannot use this "
        "kind of table."
    )
    return [untested] if checked.implied else []


def assumption(result: Findings) -> list[str]:
    sentence = "Arrows mean causes only if no unmeasured variable drives two measured ones."
    return [] if result.allows_hidden else [sentence]


def caveats(result: Findings) -> list[str]:
    """How far to trust it."""
    return [*independence_verdict(result), *assumption(result)]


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
    found = [*headline(result), *factor_sentences(result), *unsettled(result)]
    return [*changes(result), " ".join(found), *result.notes]
