"""An effect with its interval, under every reading that the graph and the knowledge leave open."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from leafwise.errors import InputError
from leafwise.graph.knowledge import Constraints
from leafwise.model.effects.adjustment import Graph, Roles, roles_of
from leafwise.model.effects.estimate import Estimate, Estimator
from leafwise.model.effects.question import Question, pose
from leafwise.model.effects.readings import affordable, extreme_readings, most_related
from leafwise.model.effects.remarks import adjustment_remarks, hidden_remark, overlap_remark
from leafwise.model.values import variable_named
from leafwise.table.table import MISSING, Table

_FEWEST_SET = 20  # rows with each value set, for the experiment to stand alone
_FEWEST_ROWS = 5  # with each value
_RATIO_PER_DEVIATION = 0.91  # VanderWeele's conversion of a standardised difference


@dataclass(frozen=True, eq=False)
class Effect:
    treatment: str
    outcome: str
    event: str | None  # the level whose risk is compared, or None for the outcome's mean
    contrasts: pd.DataFrame  # one row for each treated value; the properties give the first
    readings: pd.DataFrame  # each of them under each adjustment set that may be the right one
    adjusted_for: list[str]
    notes: list[str]

    @property
    def estimate(self) -> float:
        return float(self.contrasts.estimate[0])

    @property
    def interval(self) -> tuple[float, float]:
        return float(self.contrasts.low[0]), float(self.contrasts.high[0])

    @property
    def ratio(self) -> float:
        return float(self.contrasts.ratio[0])

    @property
    def ratio_interval(self) -> tuple[float, float]:
        return float(self.contrasts.ratio_low[0]), float(self.contrasts.ratio_high[0])

    @property
    def e_value(self) -> float:
        return float(self.contrasts.e_value[0])

    def to_frame(self) -> pd.DataFrame:
        """`contrasts` with all the rest, in columns that several effects can share."""
        texts = {"treatment": self.treatment, "outcome": self.outcome, "event": self.event or ""}
        frame = self.contrasts.astype({"treated": "str", "control": "str"})
        frame = frame.assign(adjusted_for=", ".join(self.adjusted_for), notes=" ".join(self.notes))
        return pd.DataFrame(texts, frame.index).join(frame)

    def __repr__(self) -> str:
        subject = (
            f"the mean of {self.outcome}"
            if self.event is None
            else f"the risk of {self.outcome} = {self.event}"
        )
        lines = [
            f"{self.treatment} = {row.treated} against {row.control} changes {subject} by "
            f"{row.estimate:+.3g} (95% interval {row.low:.3g} to {row.high:.3g}): "
            f"{row.mean_treated:.4g} against {row.mean_control:.4g}."
            + f" The risk ratio is {row.ratio:.3g} ({row.ratio_low:.3g} to {row.ratio_high:.3g})."
            * math.isfinite(row.ratio)
            for row in self.contrasts.itertuples()
        ]
        return "\n".join([*lines, *self.notes])


@dataclass(frozen=True)
class Evidence:
    """What a study knows, for an effect to rest on."""

    table: Table
    graph: Graph
    known: Constraints
    allows_hidden: bool
    seed: int


def estimate_effect(
    evidence: Evidence,
    treatment: str,
    outcome: str,
    treated: Any,
    control: Any,
    event: Any,
    adjust: Sequence[str] | None,
) -> Effect:
    table, known, names = evidence.table, evidence.known, evidence.table.names
    ends = variable_named(table, treatment), variable_named(table, outcome)
    question = pose(table, *ends, treated, control, event)
    if (
        known.earlier[ends[::-1]]
        or known.roots[ends[1]]
        or known.outcomes[ends[0]]
        or known.required[ends[::-1]]
    ):
        raise InputError(f"The knowledge rules out that {treatment!r} affects {outcome!r}.")
    is_experiment = _is_experiment(table, question)
    roles = roles_of(evidence.graph, known, *ends, is_experiment)
    table, notes = _usable(table, question, roles, is_experiment)
    own = (
        None
        if adjust is None
        else [
            variable_named(table, name)
            for name in ([adjust] if isinstance(adjust, str) else adjust)
        ]
    )
    if own is not None and set(own) & set(ends):
        raise InputError("`adjust` cannot hold the treatment or the outcome.")
    related = most_related(table, ends, evidence.graph)
    helpers = affordable(table, related)
    usable = affordable(table, [v for v in related if v in {*roles.before, *roles.unsure}])
    estimator = Estimator(
        table, question, [*(usable if own is None else own), *helpers], evidence.seed
    )
    sets = (
        [list(dict.fromkeys(own))]
        if own is not None
        else extreme_readings(estimator, roles, usable)
    )
    found = list(zip(*map(estimator.estimates, sets), strict=True))  # [comparison][set]
    main = [_or_refusal(table, question, estimates[0], sets[0]) for estimates in found]
    readings = pd.DataFrame(
        _row(table, question, pair, estimate) | {"adjusted_for": sorted(names[v] for v in adjusted)}
        for pair, estimates in zip(question.comparisons, found, strict=True)
        for adjusted, estimate in zip(sets, estimates, strict=True)
        if estimate is not None
    )
    contrasts = _spanned(readings, main[0].spread)
    notes += adjustment_remarks(names, question, roles, sets, readings, is_own=own is not None)
    notes += overlap_remark(table, main[0].comparable, sets[0])
    is_safe = is_experiment or bool(known.randomised[ends[0]])
    notes += hidden_remark(
        names, question, evidence.graph, is_safe, evidence.allows_hidden, contrasts
    )
    level = None if question.event is None else table.labels[ends[1]][question.event]
    return Effect(
        names[ends[0]],
        names[ends[1]],
        level,
        contrasts,
        readings,
        readings.adjusted_for[0],
        [*question.defaults, *notes],
    )


def _is_experiment(table: Table, question: Question) -> bool:
    """Whether every value compared was set in enough rows."""
    was_set = ~table.natural(question.treatment) & table.natural(question.outcome)
    totals = np.bincount(table.codes[question.treatment], table.counts * was_set, MISSING)
    if question.is_dose:
        return bool(np.count_nonzero(totals[:MISSING] >= _FEWEST_SET) > 1)
    return all(totals[int(level)] >= _FEWEST_SET for pair in question.comparisons for level in pair)


def _usable(
    table: Table, question: Question, roles: Roles, is_experiment: bool
) -> tuple[Table, list[str]]:
    """The rows in which the outcome applies and nothing on the way to it was set."""
    treatment, outcome, notes = question.treatment, question.outcome, []
    rows = np.all([table.natural(v) for v in (outcome, *roles.after, *roles.unsure)], axis=0)
    rows &= ~table.natural(treatment) | (not is_experiment)
    rows &= table.asked(outcome) & table.asked(treatment)
    for variable, is_number in ((treatment, question.is_dose), (outcome, question.event is None)):
        codes = table.codes[variable]
        rows &= (codes < table.scale(variable).ranked) | (codes == MISSING) | (not is_number)
    if not rows.all():
        which = (
            "the treatment was set"
            if is_experiment
            else "both apply and nothing between them was set"
        )
        notes.append(f"It rests on the {table.counts[rows].sum():,} rows in which {which}.")
    table = table.take_rows(np.flatnonzero(rows), table.counts[rows])
    both = table.observed([treatment, outcome])
    totals = np.bincount(table.codes[treatment], table.counts * both, MISSING)
    for level in (
        () if question.is_dose else {int(own) for pair in question.comparisons for own in pair}
    ):
        if totals[level] < _FEWEST_ROWS:
            raise InputError(
                f"Only {totals[level]:.0f} rows have {table.names[treatment]} = "
                f"{table.labels[treatment][level]} and a known outcome. "
                "Name another `treated` or `control`."
            )
    if both.sum() < 2:
        raise InputError("The treatment and the outcome are not observed together.")
    if table.has_missing:
        notes.append("Blanks were filled several times over, and the interval allows for that.")
        incomplete = ~table.observed(range(table.variables))
        table = table.expanded(incomplete)
    return table, notes


def _or_refusal(
    table: Table, question: Question, estimate: Estimate | None, adjusted: list[int]
) -> Estimate:
    if estimate is None:
        raise InputError(
            f"{table.names[question.treatment]!r} is all but determined by "
            f"{', '.join(table.names[v] for v in adjusted)}: treated and untreated rows do not "
            "overlap, so its effect cannot be told from theirs."
        )
    return estimate


def _row(
    table: Table, question: Question, pair: tuple[float, float], estimate: Estimate
) -> dict[str, Any]:
    names = (
        "estimate",
        "low",
        "high",
        "ratio",
        "ratio_low",
        "ratio_high",
        "mean_treated",
        "mean_control",
    )
    values = (*estimate.difference, *estimate.ratio, *estimate.means)
    return {
        "treated": question.label(table, pair[0]),
        "control": question.label(table, pair[1]),
        **dict(zip(names, values, strict=True)),
        "overlap": np.average(estimate.comparable, weights=table.mass),
    }


def _spanned(readings: pd.DataFrame, spread: float) -> pd.DataFrame:
    """Each comparison's first reading, with intervals that span all of them."""
    spans = {"low": "min", "high": "max", "ratio_low": "min", "ratio_high": "max"}
    rules = dict.fromkeys(readings.columns.drop(["treated", "adjusted_for"]), "first") | spans
    contrasts = readings.groupby("treated", sort=False, as_index=False).agg(rules)
    logs = np.log(contrasts.ratio).fillna(_RATIO_PER_DEVIATION * contrasts.estimate / (spread or 1))
    ratios = np.exp(logs.abs())
    return contrasts.assign(e_value=ratios + np.sqrt(ratios * (ratios - 1)))
