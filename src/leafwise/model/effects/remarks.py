"""The sentences that go with an effect."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from leafwise.model.effects.adjustment import Graph, Roles
from leafwise.model.effects.question import Question
from leafwise.table.table import Table

_MOST_NAMED = 12


def _listed(names: Sequence[str], variables: Iterable[int]) -> str:
    own = sorted(names[variable] for variable in variables)
    more = f" and {len(own) - _MOST_NAMED} more" * (len(own) > _MOST_NAMED)
    return ", ".join(own[:_MOST_NAMED]) + more or "nothing"


def adjustment_remarks(
    names: Sequence[str],
    question: Question,
    roles: Roles,
    sets: list[list[int]],
    readings: pd.DataFrame,
    is_own: bool,
) -> list[str]:
    treatment, main = names[question.treatment], set(sets[0])
    if is_own:
        later = _listed(names, main & set(roles.after))
        doubt = (
            f"Warning: {later} may be an effect of {treatment}, and adjusting for that is biased."
        )
        return [f"Adjusted for {_listed(names, main)}, as asked.", *[doubt] * (later != "nothing")]
    why = f", since neither the knowledge nor the graph makes them effects of {treatment}" * bool(
        main
    )
    remarks = [f"Adjusted for {_listed(names, main)}{why}."]
    if roles.after:
        remarks.append(
            f"Not adjusted for {_listed(names, roles.after)}, which may come after {treatment}."
        )
    if unaffordable := {*roles.before, *roles.likely} - main:
        remarks.append(f"The rows are too few to adjust also for {_listed(names, unaffordable)}.")
    if moved := set().union(*(main ^ set(own) for own in sets)):
        first = readings[readings.treated == readings.treated[0]]
        each = "; ".join(
            f"{row.estimate:+.3g} given {', '.join(row.adjusted_for) or 'nothing'}"
            for row in first.itertuples()
        )
        remarks.append(
            f"Nothing says whether {_listed(names, moved)} come before or "
            f"after {treatment}, so the interval spans every reading: {each}. "
            "Tiers would settle it."
        )
    return remarks


def overlap_remark(table: Table, comparable: np.ndarray, adjusted: list[int]) -> list[str]:
    if comparable.all():
        return [
            "Treated and control rows overlap throughout, so it holds for everyone in the table."
        ] * bool(adjusted)
    share = np.average(comparable, weights=table.mass)

    def telling(variable: int) -> tuple[float, int, int]:
        outside, inside = (
            np.bincount(table.codes[variable], table.mass * rows, 256)
            for rows in (~comparable, comparable)
        )
        excess = (outside / outside.sum() - inside / inside.sum())[: table.levels[variable]]
        return float(excess.max()), variable, int(excess.argmax())

    _, variable, level = max(map(telling, adjusted))
    return [
        f"Warning: it holds only for the {share:.0%} of rows that could have had either value. The "
        f"others, typically with {table.names[variable]} = {table.labels[variable][level]}, "
        "almost never have one of them."
    ]


def hidden_remark(
    names: Sequence[str],
    question: Question,
    graph: Graph,
    is_randomised: bool,
    allows_hidden: bool,
    contrasts: pd.DataFrame,
) -> list[str]:
    ends = question.treatment, question.outcome
    treatment, outcome = (names[end] for end in ends)
    if is_randomised:
        return [f"{treatment} was randomised, so nothing hidden confounds it."]
    remarks = []
    if graph.compelled[ends[::-1]] or graph.confounded[ends]:
        remarks.append(f"Warning: the graph says that {treatment} is no cause of {outcome}.")
    elif (graph.drawn | graph.drawn.T)[ends] and not graph.compelled[ends]:
        remarks.append(f"That {treatment} comes before {outcome} is assumed: the data do not say.")
    if allows_hidden:
        remarks.append(
            f"{treatment} and {outcome} may share a hidden cause. To explain the estimate away, it "
            f"would need a risk ratio of {contrasts.e_value[0]:.2f} with both (the E-value)."
        )
    return remarks
