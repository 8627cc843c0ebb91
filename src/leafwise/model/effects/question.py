"""What is compared, on what outcome, and in which rows."""

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from leafwise.errors import InputError
from leafwise.model.effects.design import numbers_of
from leafwise.model.values import level_of, number_of
from leafwise.reading.labels import is_aside
from leafwise.table.table import MISSING, Table

_CONTROL = re.compile(
    r"(?i)(\d+[_. ]+)?(0|0\.0|no|n|false|none|never|control|placebo|usual.*|regular|\(empty\))"
)


@dataclass(frozen=True)
class Question:
    treatment: int
    outcome: int
    comparisons: list[tuple[float, float]]  # treated and control: levels, or else numbers
    is_dose: bool  # they are numbers
    event: int | None  # the outcome's level, or None for its mean
    defaults: list[str]  # a sentence for each choice that the user left open

    def label(self, table: Table, value: float) -> Any:
        return value if self.is_dose else table.labels[self.treatment][int(value)]


def pose(
    table: Table, treatment: int, outcome: int, treated: Any, control: Any, event: Any
) -> Question:
    if treatment == outcome:
        raise InputError("The treatment and the outcome must be two variables.")
    defaults: list[str] = []
    labels, scale = table.labels[treatment], table.scale(treatment)
    bins = {own for own in labels if " to " in own or is_aside(own)}
    is_dose = scale.kind == "number" and not {str(treated), str(control)} & bins
    compare = _doses if is_dose else _levels
    comparisons = compare(table, treatment, treated, control, defaults)
    if any(one == other for one, other in comparisons):
        raise InputError(
            "`treated` and `control` are the same value, so there is nothing to compare."
        )
    return Question(
        treatment, outcome, comparisons, is_dose, _event(table, outcome, event, defaults), defaults
    )


def _doses(
    table: Table, variable: int, treated: Any, control: Any, defaults: list[str]
) -> list[tuple[float, float]]:
    name, numbers = table.names[variable], numbers_of(table, variable)
    seen = np.isfinite(numbers)
    low, lower, upper, high = np.quantile(
        numbers[seen], [0, 0.25, 0.75, 1], weights=table.mass[seen], method="inverted_cdf"
    ).tolist()
    upper = (
        upper
        if upper > lower
        else float(np.median(numbers[numbers > lower]))
        if high > lower
        else high
    )
    lower = lower if upper > lower else low
    pair = []
    for given, usual, role in ((treated, upper, "treated"), (control, lower, "control")):
        pair.append(usual if given is None else number_of(table, variable, given))
        if given is None:
            defaults.append(
                f"`{role}` was not given, so it is {usual:g}, by the quartiles of {name}."
            )
        if math.isnan(pair[-1]) or not low <= pair[-1] <= high:
            raise InputError(
                f"{name!r} is a number from {low:g} to {high:g}, so no row informs {given!r}."
            )
    return [(pair[0], pair[1])]


def _levels(
    table: Table, variable: int, treated: Any, control: Any, defaults: list[str]
) -> list[tuple[float, float]]:
    name, labels = table.names[variable], table.labels[variable]
    chosen = [] if treated is None else [level_of(table, variable, treated)]
    answers = [
        k for k, label in enumerate(labels) if not is_aside(label) or _CONTROL.fullmatch(label)
    ]
    answers = answers if len(answers) > 1 else list(range(len(labels)))
    if control is None:
        totals = np.bincount(table.codes[variable], table.mass, MISSING)
        by_order = table.scale(variable).ranked or len(answers) == 2
        reference = min(
            (level for level in answers if level not in chosen),
            key=lambda k: (not _CONTROL.fullmatch(labels[k]), k if by_order else -totals[k]),
        )
        defaults.append(
            f"`control` was not given, so {name} = {labels[reference]} is the reference."
        )
    else:
        reference = level_of(table, variable, control)
    return [(level, reference) for level in chosen or [k for k in answers if k != reference]]


def _event(table: Table, variable: int, event: Any, defaults: list[str]) -> int | None:
    name, labels, scale = table.names[variable], table.labels[variable], table.scale(variable)
    if event is not None:
        return level_of(table, variable, event)
    answers = [
        k for k, label in enumerate(labels) if not is_aside(label) or _CONTROL.fullmatch(label)
    ]
    if scale.points and (scale.kind == "number" or scale.ranked > 2):
        return None
    if len(answers) > 2 and not scale.ranked:
        raise InputError(
            f"{name!r} has no numbers. Name one of its levels as the `event`: {', '.join(labels)}."
        )
    level = max(answers or [0], key=lambda k: (not _CONTROL.fullmatch(labels[k]), k))
    defaults.append(f"`event` was not given, so the risk is that of {name} = {labels[level]}.")
    return level
