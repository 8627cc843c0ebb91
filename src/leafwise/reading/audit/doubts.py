"""Warnings about a table that holds less information than its size suggests."""

from collections.abc import Iterator

import numpy as np

from leafwise.table.table import MISSING, Decision, Table

_SELDOM = 30  # rows


def doubts_about(table: Table) -> Iterator[Decision]:
    if table.weights is not None:
        effective = table.mass.sum()
        detail = f"the weights leave an effective sample of {effective:,.0f} of {table.rows:,} rows"
        if effective < max(table.rows / 5, _SELDOM):
            advice = ", so edges may be missed; if they are frequencies, use `counts`"
            yield Decision("", "warning", detail + advice)
        else:
            yield Decision("", "weighted", detail)
    if table.has_missing:
        # A pair can be rarely seen together only if one of them is blank half the time.
        seen = table.codes != MISSING
        rarely = min(_SELDOM, table.rows / 4)
        sparse = [
            v for v, own in enumerate(seen) if table.counts[own].sum() < table.rows / 2 + rarely
        ]
        weighed = (seen[sparse] * table.counts).astype(np.float32)
        together = np.array([weighed @ own.astype(np.float32) for own in seen])
        pairs = sorted(
            {
                tuple(sorted((table.names[a], table.names[sparse[b]])))
                for a, b in np.argwhere(together < rarely)
                if a != sparse[b]
            }
        )
        if pairs:
            more = f" (and {len(pairs) - 1:,} more pairs)" * (len(pairs) > 1)
            yield Decision(
                "",
                "warning",
                f"{pairs[0][0]!r} and {pairs[0][1]!r}{more} are seldom or never observed together. "
                "An edge between them cannot be found, and others may stand in for it",
            )
