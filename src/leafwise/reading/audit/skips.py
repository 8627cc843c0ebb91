"""Skip patterns: questions that were put only after certain answers to another, their gate.

Filling such blanks would invent answers, and reverse the arrows around them. A design leaves a
sharp mark: nobody behind a closed gate answers, and nearly everybody else does.
"""

import re

import numpy as np

from leafwise.reading.audit.chance import screened_rows
from leafwise.reading.column import EMPTY, FEW_VALUES, MOST_LABELS, Draft
from leafwise.reading.labels import NOT_APPLICABLE, is_aside
from leafwise.table.table import NOT_ASKED, Skip

_STRAYS = 0.005  # of those who should skip, the share who may answer all the same
_MOST_UNEXPLAINED = 0.15  # of those who were asked, the share who may leave it blank
_FEWEST_ROWS, _LEAST_SHARE = 20, 0.01  # behind the gate
_UNLIKELY_LEVEL, _UNLIKELY_GATE = -7, -20  # log chances of so many blanks in a row
_ANSWERS_SHOWN = 5
_OLDEST = 120
_BROKE_OFF = 2 / 3  # of the other questions, and at least four, blank behind one gate
# A country, a school or a device can explain blanks as sharply as a gate, where the values exist
# and were not collected. So the answer that closes a gate must say that something is not the case.
_CLOSING = re.compile(
    r"(?i)(\d+[_. ]+)?(0|0\.0|n|false|(no|not|none|never|non|don.?t|did ?n.?t)(\b.*|smok.*)|neither"
    r"|un(employed|married|insured|treated|exposed|vaccinated)|retired|student|single|renter|alive"
    r"|healthy|absent|negative|control|placebo|(fe)?male|(wo)?man|m|f)"
)
_ADULT = 25  # questions for adults start at or below this age
# Where one of these explains the blanks, the values exist and were only not collected.
_COMPLETION = re.compile(
    r"\b(progress|finished|completed?|drop(ped)? ?out|withdr[ae]wn?|attrition|lost|responded"
    r"|att(end\w*)?|censored)\b"
)
_OCCASION = re.compile(
    r"\b(wave|year|round|cycle|date|visit|event|instrument|form|version|cohort|study|source|site"
    r"|cent(er|re)|hospital|clinic|lab|plate|batch|country)\b"
)


def blank_unreached_boxes(variables: list[Draft], counts: np.ndarray) -> None:
    """Someone who broke off left the later boxes empty too, and that is no answer."""
    boxes = [variable for variable in variables if EMPTY in variable.labels[:MOST_LABELS]]
    blanks = sum(variable.codes < 0 for variable in variables) if boxes else 0
    for box in boxes:
        empty = box.rows_with(box.labels == EMPTY)
        # Nobody with so many blanks ticked it, or nobody without blanks left it empty.
        is_compulsory = (empty & (blanks < 2)).sum() <= _STRAYS * len(empty)
        most = 1 if is_compulsory else np.max(blanks, where=~empty & (box.codes >= 0), initial=1)
        gone = empty & (blanks > most)
        beyond_chance = (
            counts[gone].sum() * np.log(np.average(empty, weights=counts)) < _UNLIKELY_LEVEL
        )
        if beyond_chance and (len(box.labels) > 2 or (empty & ~gone).any()):
            box.codes[gone] = -1
            box.note("unreached", f"blank in {counts[gone].sum():,} rows that broke off before it")


def mark_skips(variables: list[Draft], counts: np.ndarray, exempt: set[str]) -> list[Skip]:
    """Gives each follow-up question a last level for the rows that skipped it."""
    fewest = max(_FEWEST_ROWS, _LEAST_SHARE * counts.sum())
    absent = {v: _absent(v) for v in variables}
    absent = {v: rows for v, rows in absent.items() if counts[rows].sum() >= fewest}
    # A follow-up of a follow-up has more blanks, and so comes after it.
    questions = sorted(
        (v for v in absent if v.name not in exempt), key=lambda v: counts[absent[v]].sum()
    )
    skips = []
    for question, suspects in zip(questions, _suspects(questions, absent, variables), strict=True):
        gates, open_rows = [], counts.copy()
        while found := _best_gate(absent[question], suspects, open_rows, fewest):
            gates.append(found)
            open_rows[found[0].rows_with(found[1])] = 0
            suspects.remove(found[0])
        if not gates:
            continue
        pattern = "it is blank where " + ", or ".join(_condition(*found) for found in gates)
        asked = open_rows * np.all([gate.codes >= 0 for gate, _ in gates], axis=0)
        is_closing = all(_says_no(*found) for found in gates)
        if (
            not is_closing
            or asked[absent[question]].sum() > _MOST_UNEXPLAINED * asked.sum()
            or any(
                _is_about_collection(gate)
                or _is_breaking_off(gate.rows_with(levels), absent, len(variables))
                for gate, levels in gates
            )
        ):
            advice = "if it does not apply there, say so with `not_blank`"
            question.note("check", f"{pattern}, and is taken as unrecorded; {advice}")
            continue
        advice = "if such values exist and were not collected, mark it `unrecorded`"
        question.note("follow-up", f"{pattern}, so it is {NOT_ASKED} there; {advice}")
        question.add_level(NOT_ASKED, absent.pop(question) & (open_rows == 0))
        skips += [Skip(gate.name, question.name) for gate, _ in gates]
    return skips


def _absent(draft: Draft) -> np.ndarray:
    words = np.flatnonzero(np.isnan(draft.values))[:MOST_LABELS]
    spelt_out = [k for k in words if NOT_APPLICABLE.fullmatch(draft.labels[k])]
    return (draft.codes < 0) | np.isin(draft.codes, spelt_out) if spelt_out else draft.codes < 0


def _condition(gate: Draft, levels: np.ndarray) -> str:
    answers = list(map(repr, gate.labels[levels]))
    shown = answers if len(answers) <= _ANSWERS_SHOWN else [answers[0], "...", answers[-1]]
    return f"{gate.name!r} is {' or '.join(shown)}"


def _says_no(gate: Draft, levels: np.ndarray) -> bool:
    """Or is 2 beside 1, as surveys code no and yes, or is an age limit."""
    answers = [label for label in gate.labels[levels] if not is_aside(label)]
    if gate.is_numeric and len(answers) > 1:
        is_age = _by_threshold(gate) and gate.is_whole and np.nanmax(gate.values) <= _OLDEST
        return is_age and bool(levels[0]) and gate.values[levels.argmin()] <= _ADULT
    coded = gate.values[np.isfinite(gate.values)].tolist() == [1, 2] and levels[1]
    return bool(coded) or any(map(_CLOSING.fullmatch, answers))


def _is_about_collection(gate: Draft) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W\d_]", " ", gate.name).lower()
    # With a yes or a no, "last year" and "hospital" are parts of a question.
    says_no = any(label.lower() in ("no", "n", "false") for label in gate.labels)
    asks = says_no or (list(gate.labels) == ["0", "1"] and len(words.split()) > 1)
    return gate.is_date or bool(_COMPLETION.search(words) or (_OCCASION.search(words) and not asks))


def _is_breaking_off(closed: np.ndarray, absent: dict[Draft, np.ndarray], variables: int) -> bool:
    """Those rows lack most of the table, or they alone drop away question by question."""
    inside = np.array([(rows & closed).sum() for rows in absent.values()])
    whole = inside > (1 - _MOST_UNEXPLAINED) * closed.sum()
    confined = inside > (1 - _MOST_UNEXPLAINED) * np.array([rows.sum() for rows in absent.values()])
    return whole.sum() >= max(_BROKE_OFF * (variables - 1), 4) or (confined & ~whole).sum() > 1


def _suspects(
    questions: list[Draft], absent: dict[Draft, np.ndarray], variables: list[Draft]
) -> list[list[Draft]]:
    """For each question, the variables with an answer that may close it, from a sample."""
    suspects: list[list[Draft]] = [[] for _ in questions]
    if not questions:
        return suspects
    rows = screened_rows(len(variables[0].codes))
    blank = np.array([absent[question][rows] for question in questions], np.float32)
    for gate in variables:
        codes = gate.codes[rows, None]
        if _by_threshold(gate):
            low, high = np.quantile(
                np.append(codes[codes >= 0], 0), [_LEAST_SHARE, 1 - _LEAST_SHARE]
            )
            levels = np.hstack([(codes >= 0) & (codes <= low), codes >= high])
        else:
            levels = codes == np.arange(min(len(gate.labels), MOST_LABELS))
        totals = levels.sum(axis=0)
        hopeful = (blank @ levels.astype(np.float32) > 0.9 * totals) & (totals >= _FEWEST_ROWS / 4)
        for place in np.flatnonzero(hopeful.any(axis=1)):
            suspects[place] += [gate] * (gate is not questions[place])
    return suspects


def _by_threshold(gate: Draft) -> bool:
    return len(gate.labels) > FEW_VALUES and gate.is_numeric and not gate.kind


def _best_gate(
    absent: np.ndarray, suspects: list[Draft], counts: np.ndarray, fewest: float
) -> tuple[Draft, np.ndarray] | None:
    """The variable that explains most of the blanks, and its levels that do."""
    gates = []
    for gate in suspects:
        totals, answered = gate.totals(counts), gate.totals(counts * ~absent)
        closed = answered <= _STRAYS * totals
        rate = (1 + (totals - answered)[~closed].sum()) / (1 + totals[~closed].sum())
        beyond_chance = totals * np.log(rate) < _UNLIKELY_LEVEL
        if _by_threshold(gate):
            outside = (answered.cumsum() == 0) | (answered[::-1].cumsum()[::-1] == 0)
            beyond_chance = np.where(np.isfinite(gate.values), outside, beyond_chance)
        closed &= beyond_chance
        # Two questions that go unanswered together are not each other's gates.
        answers = sum(totals[k] for k in np.flatnonzero(closed) if not is_aside(gate.labels[k]))
        chance = totals[closed].sum() * np.log(1 - answered.sum() / (totals.sum() + 1))
        if answers >= fewest and chance < _UNLIKELY_GATE:
            gates.append(((-totals[closed].sum(), len(totals), gate.name), (gate, closed)))
    return min(gates)[1] if gates else None
