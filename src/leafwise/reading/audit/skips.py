"""Skip patterns: questions that were put only after certain answers to another.

Filling such blanks would invent answers, and reverse the arrows around them.
"""

import re

import numpy as np

from leafwise.reading.audit.non_answers import is_refusal
from leafwise.reading.audit.redundancy import screened_rows
from leafwise.reading.column import Draft
from leafwise.table.table import NOT_ASKED, Decision, Skip

_ALL = 0.98  # a few people answer what they should skip
_FEWEST_ROWS = 20
# Where one of these explains the blanks, the values exist and were only not collected.
_COMPLETION = re.compile(
    r"\b(progress|finished|completed?|drop(ped)? ?out|withdr[ae]wn?|attrition|lost|responded)\b"
)
_OCCASION = re.compile(
    r"\b(wave|year|round|cycle|date|visit|event|instrument|form|version|cohort|study|source|site"
    r"|cent(er|re)|hospital|clinic|lab|plate|batch|country)\b"
)


def mark_skips(variables: list[Draft], counts: np.ndarray, exempt: set[str]) -> list[Skip]:
    """Gives each follow-up question a last level for the rows that skipped it."""
    blanks = {v: int(counts[v.codes < 0].sum()) for v in variables if v.name not in exempt}
    fewest = max(_FEWEST_ROWS, counts.sum() / 100)
    # A follow-up of a follow-up has more blanks, and so comes after it.
    questions = sorted((v for v in blanks if blanks[v] >= fewest), key=blanks.__getitem__)
    skips = []
    for question, suspects in zip(questions, _suspects(questions, variables, counts), strict=True):
        skipped = np.zeros(len(counts), bool)
        while found := _best_gate(question, suspects, counts * ~skipped, fewest):
            gate, levels = found
            answers = " or ".join(map(repr, gate.labels[levels][:6]))
            pattern = f"it is blank where {gate.name!r} is {answers}"
            if _is_about_collection(gate):
                advice = "if it does not apply there, say so with `not_blank`"
                question.note("check", f"{pattern}, and is taken as unrecorded; {advice}")
                break
            question.note("follow-up", f"{pattern}, so it is {NOT_ASKED} there")
            skipped |= gate.rows_with(levels) & (question.codes < 0)
            skips.append(Skip(gate.name, question.name))
            suspects.remove(gate)
        if skipped.any():
            question.add_level(NOT_ASKED, skipped)
    return skips


def doubt_about(skips: list[Skip]) -> Decision:
    """No table shows whether a value does not exist or was not collected."""
    first, others = skips[0], len({skip.follow_up for skip in skips}) - 1
    return Decision(
        "",
        "warning",
        f"{first.follow_up!r} is taken not to apply after some answers to {first.gate!r}"
        + f" (and {others} more likewise)" * bool(others)
        + ". If such values exist but were not collected, mark the column `unrecorded`, or the "
        "edges around it may be wrong",
    )


def _is_about_collection(gate: Draft) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W\d_]", " ", gate.name).lower()
    # With a yes or a no, "last year" and "hospital" are parts of a question.
    says_no = any(label.lower() in ("no", "n", "false") for label in gate.labels)
    asks = says_no or (list(gate.labels) == ["0", "1"] and len(words.split()) > 1)
    return gate.is_date or bool(_COMPLETION.search(words) or (_OCCASION.search(words) and not asks))


def _suspects(
    questions: list[Draft], variables: list[Draft], counts: np.ndarray
) -> list[list[Draft]]:
    """For each question, the variables whose answers may explain its blanks, from a sample."""
    suspects: list[list[Draft]] = [[] for _ in questions]
    if not questions:
        return suspects
    rows = screened_rows(len(counts))
    weights = counts[rows].astype(np.float32)
    blank = np.array([question.codes[rows] < 0 for question in questions]) * weights
    for gate in variables:
        levels = (gate.codes[rows, None] == np.arange(len(gate.labels))).astype(np.float32)
        for place in np.flatnonzero(_skipping(blank @ levels, weights @ levels, 0.9).any(axis=1)):
            suspects[place].append(gate)
    return suspects


def _best_gate(
    question: Draft, suspects: list[Draft], counts: np.ndarray, fewest: float
) -> tuple[Draft, np.ndarray] | None:
    """The variable that explains most of the blanks, and its levels that do."""
    gates, blank = [], counts * (question.codes < 0)
    for gate in suspects:
        totals = gate.totals(counts)
        levels = _skipping(gate.totals(blank), totals, _ALL)
        # Two questions that go unanswered together are not each other's gates.
        if totals[levels & ~is_refusal(gate.labels) & (gate.labels != NOT_ASKED)].sum() >= fewest:
            gates.append(((-totals[levels].sum(), len(totals), gate.name), (gate, levels)))
    return min(gates)[1] if gates else None


def _skipping(blank: np.ndarray, totals: np.ndarray, share: float) -> np.ndarray:
    """The levels (last axis) with that share of blanks, if the other levels rule out chance."""
    others = blank < share * totals

    def log_rate(levels: np.ndarray | bool) -> np.ndarray:
        some, every = ((part * levels).sum(axis=-1, keepdims=True) for part in (blank, totals))
        return np.log((some + 1) / (every + 1))

    skipping = ~others & (totals * log_rate(others) < -7)
    log_chance = totals * log_rate(True) + 3 * (totals - blank)  # of so few answers, roughly
    return skipping & ((log_chance * skipping).sum(axis=-1, keepdims=True) < -20)
