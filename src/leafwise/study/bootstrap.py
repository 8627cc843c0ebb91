"""Confidence in each edge, from learning again on resampled rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from leafwise.graph.dag import edges_of
from leafwise.learners import learner_named
from leafwise.ordering.score.schedule import gains_from_gpu
from leafwise.runtime.progress import progress
from leafwise.runtime.threads import process_map
from leafwise.study.method import Method
from leafwise.study.outcome import Outcome
from leafwise.study.pipeline import Study
from leafwise.table.table import Table

WELL_SUPPORTED = 0.5


def resample(table: Table, rng: np.random.Generator) -> Table:
    """A bootstrap draw in which an individual or cluster drawn twice counts once.

    A repeated row would pass for independent evidence and double every chance dependence.
    """
    key = np.full(len(table.counts), -1) if table.clusters is None else table.clusters[0]
    units = int(table.counts[key < 0].sum()) + len(np.unique(key[key >= 0]))
    chance = 1 - (1 - 1 / units) ** units
    counts = rng.binomial(table.counts, chance)
    if key.max() >= 0:
        drawn = rng.random(key.max() + 1) < chance
        counts = np.where(key < 0, counts, table.counts * drawn[key])
    if not counts.any():
        return resample(table, rng)
    return table.take_rows(np.flatnonzero(counts), counts[counts > 0])


def replicate_edges(study: Study, method: Method, replicates: Sequence[int]) -> pd.DataFrame:
    """Every edge of these replicates. Each starts from nothing but its own rows."""

    def learn(replicate: int) -> list[tuple[int, str, str, bool]]:
        rng = np.random.default_rng([study.seed, 3, replicate])
        table = resample(study.table, rng)
        again = replace(study, table=table, seed=int(rng.integers(1 << 31)), threads=1)
        fit = again.learn(method)[0]
        compelled, names = again.compelled(fit), table.names
        return [(replicate, names[a], names[b], compelled[a, b]) for a, b in edges_of(fit.dag)]

    uses_torch = method.order == "score" or learner_named(method.learner).uses_torch
    # A GPU captures one training at a time.
    workers = 1 if uses_torch and _is_on_a_gpu(study.table, method) else study.threads
    rows = []
    with progress("Bootstrap", len(replicates)) as advance:
        for found in process_map(learn, replicates, workers, may_fork=not uses_torch):
            rows += found
            advance()
    return pd.DataFrame(rows, columns=["replicate", "source", "target", "compelled"])


def _is_on_a_gpu(table: Table, method: Method) -> bool:
    from leafwise.runtime.devices import resolve_device

    gains = gains_from_gpu(method.ordering, table.rows, table.variables)
    return resolve_device(method.device, gains).type == "cuda"


def add_support(outcome: Outcome, found: pd.DataFrame, replicates: int) -> pd.DataFrame:
    """Adds the support columns to the edges, and returns the well-supported pairs they lack.

    A replicate that has an edge but cannot orient it votes half for each direction.
    """
    votes: dict[tuple[str, str], float] = {}
    for source, target, compelled in zip(found.source, found.target, found.compelled, strict=True):
        share = 1.0 if compelled else 0.5
        votes[source, target] = votes.get((source, target), 0.0) + share
        votes[target, source] = votes.get((target, source), 0.0) + 1 - share

    def support(pairs: list[tuple[str, str]]) -> dict[str, np.ndarray]:
        forward = np.array([votes.get(pair, 0.0) for pair in pairs])
        linked = forward + [votes.get(pair[::-1], 0.0) for pair in pairs]
        direction = np.divide(forward, linked, out=np.full(len(pairs), np.nan), where=linked > 0)
        return {"support": linked / replicates, "direction_support": direction}

    present = list(zip(outcome.edges.source, outcome.edges.target, strict=True))
    outcome.edges = outcome.edges.assign(**support(present))
    linked = set(map(frozenset, present))
    others = sorted(
        pair
        for pair in votes
        if frozenset(pair) not in linked and (votes[pair], pair[1]) > (votes[pair[::-1]], pair[0])
    )
    absent = pd.DataFrame(others, columns=["source", "target"], dtype="str").assign(
        **support(others)
    )
    absent = absent[absent.support >= WELL_SUPPORTED]
    return absent.sort_values("support", ascending=False, kind="stable", ignore_index=True)
