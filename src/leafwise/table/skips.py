"""Skip patterns: questions that were put only after certain answers to another.

Filling such blanks would invent answers, and reverse the arrows around them.
"""

import re

import numpy as np

from leafwise.table.column import Draft
from leafwise.table.redundancy import screened_rows
from leafwise.table.table import NOT_ASKED, Skip

_ALL = 0.98  # a few people answer what they should skip
_FEWEST_ROWS = 20
# Where one of these explains the blanks, the values exist and were only not collected.
_COLLECTION = re.compile(
    r"(?i)(^|[\W_])(wave|year|round|cycle|date|site|cent(er|re)|batch|cohort|study|source|form"
    r"|version|country)($|[\W_])"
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
            if gate.is_date or _COLLECTION.search(gate.name):
                advice = "if it does not apply there, say so with `not_blank`"
                question.note("check", f"{pattern}, and is taken as unrecorded; {advice}")
                break
            advice = "if those values exist, mark it `unrecorded`"
            question.note("follow-up", f"{pattern}, so it is {NOT_ASKED} there; {advice}")
            skipped |= np.append(levels, False)[gate.codes] & (question.codes < 0)
            skips.append(Skip(gate.name, question.name))
            suspects.remove(gate)
        if skipped.any():
            question.add_level(NOT_ASKED, skipped)
    return skips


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
        # Two follow-ups of one question are skipped together, and neither is the other's gate.
        if totals[levels & (gate.labels != NOT_ASKED)].sum() >= fewest:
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
