"""From a learner's outcome to the result that a user gets."""

import pandas as pd

from leafwise.graph.knowledge import idle_parts
from leafwise.output.result import Result
from leafwise.runtime.provenance import versions
from leafwise.settings import Reading
from leafwise.study.bootstrap import add_support
from leafwise.study.checks import check_randomness
from leafwise.study.method import Method
from leafwise.study.outcome import Outcome
from leafwise.study.pipeline import Study
from leafwise.table.store import table_digest
from leafwise.table.table import Table


def assemble(
    study: Study,
    method: Method,
    reading: Reading,
    outcome: Outcome,
    file_digest: str | None,
    bootstrap: int,
    replicate_edges: pd.DataFrame | None,
    input_name: str | None = None,
) -> Result:
    table = study.table
    notes = [f"Warning: {entry.detail}." for entry in table.audit if entry.action == "warning"]
    notes += _doubt_about_skips(table)
    notes += [f"Warning: {idle}" for idle in idle_parts(study.knowledge, table.names)]
    absent = None if replicate_edges is None else add_support(outcome, replicate_edges, bootstrap)
    randomness = None
    if method.order == "score":
        reference = study.learn(Method.build("search"))[0]
        pattern = reference.dag | (reference.dag & ~study.compelled(reference)).T
        randomness = check_randomness(table, pattern)
        notes += _doubts(randomness, method.ordering.measure)
    record = {
        "method": method.model_dump(mode="json"),
        "reading": reading.model_dump(mode="json"),
        "knowledge": study.knowledge.model_dump(mode="json"),
        "seed": study.seed,
        "bootstrap": bootstrap,
        "input_name": input_name,
        "input_sha256": file_digest,
        "table_sha256": table_digest(table),
        "versions": versions(),
    }
    notes += outcome.notes
    parts = {**vars(outcome), "notes": notes}
    return Result(**parts, table=table, record=record, absent=absent, randomness=randomness)


def _doubt_about_skips(table: Table) -> list[str]:
    """No table shows whether a value does not exist or was not collected."""
    if not table.skips:
        return []
    (gate, follow_up), others = table.skips[0], len({skip.follow_up for skip in table.skips}) - 1
    return [
        f"Warning: {follow_up!r} is taken not to apply after some answers to {gate!r}"
        + f" (and {others} more likewise)" * bool(others)
        + ". If such values exist but were not collected, mark the column `unrecorded`, or the "
        "edges around it may be wrong."
    ]


def _doubts(randomness: pd.DataFrame, measure: str) -> list[str]:
    own = randomness.set_index("measure").loc[measure]
    if own.holds:
        return []
    others = ", ".join(randomness.measure[randomness.holds]) or "no measure"
    return [
        f"Warning: the Discrete SCORE order is unsupported. It assumes that randomness ({measure}) "
        f"never falls along an arrow, but it does on {own.against} of the {own.arrows} arrows that "
        f"`search` finds. The assumption holds for {others}."
    ]
