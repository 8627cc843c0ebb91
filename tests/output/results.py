"""Results made by hand, which have every kind of edge and need no search."""

from dataclasses import replace

import numpy as np
import pandas as pd

from leafwise import Result
from leafwise.table.table import Table

NAMES = ["</script><script>alert(1)</script>", "=1+1", 'a,b "c" \\', "Größe $x$", "variable table"]
LABELS = {"low": "(0, 5]", "mid": "<script>", "high": "=1+1", "yes": "a,b", "no": "Größe"}
RELATIONS = ["causes", "causes or confounded", "confounded", "open"]


def result_with(names, edges, knowledge=None, titles=None):
    """Each edge is a source, a target and a relation. The rows and all the numbers are random."""
    rng = np.random.default_rng(0)
    table = replace(
        Table.from_codes(rng.integers(0, 2, (len(names), 60)), names), titles=titles or {}
    )
    edges = pd.DataFrame(edges, columns=["source", "target", "relation"], dtype="str")
    edges = edges.assign(
        probability=rng.random(len(edges)).round(3),
        compelled=edges.relation.str.startswith("causes"),
        strength=np.exp(7 * rng.random(len(edges))).round(2),
        imposed=False,
        directed=True,
        reason=[f"Reason {number}." for number in range(len(edges))],
    )
    record = {
        "method": {"name": "search", "settings": {"hidden": True}},
        "reading": {"missing": "impute"},
        "knowledge": knowledge or {},
        "seed": 0,
        "versions": {"leafwise": "0"},
    }
    no_factors = pd.DataFrame(columns=["factor", "variable", "strength"])
    network = edges[["source", "target", "strength", "imposed"]]
    return Result(edges, list(names), table, [], record, edges[:0], no_factors, network, table)


def random_result(variables, edges, seed=0, reach=None, **more):
    """Its arrows lead to higher numbers, at most `reach` higher, and one joins the two ends."""
    rng, names = np.random.default_rng(seed), [f"v{number}" for number in range(variables)]
    pairs = [(a, b) for b in range(variables) for a in range(b) if b - a <= (reach or variables)]
    pairs = {(0, variables - 1), *(pairs[k] for k in rng.permutation(len(pairs))[:edges])}
    listed = [(names[a], names[b], rng.choice(RELATIONS)) for a, b in sorted(pairs)]
    return result_with(names, listed, **more)
