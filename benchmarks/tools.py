"""Each tool as a function from a DataFrame to its edges, with default settings.

An undirected edge is returned both ways. A tool that times itself returns its seconds too.
"""

import subprocess
import tempfile
from functools import partial

import numpy as np
import pandas as pd

Edges = list[tuple[int, int]]


def ours(frame: pd.DataFrame, threads: int = 1, **settings: object) -> Edges:
    import leafwise

    # As a user would call it, so that the time includes the audit.
    edges = leafwise.discover(frame, threads=threads, settings=settings).edges
    return list(zip(*map(frame.columns.get_indexer, (edges.source, edges.target)), strict=True))


def andrey_core(frame: pd.DataFrame, method: str, score: str = "BDeu") -> Edges:
    import andrey

    options = {"score_func": f"local_score_{score}"}
    if score.endswith("gauss"):
        options["categorical"] = [k for k, kind in enumerate(frame.dtypes) if kind.kind == "i"]
    found = getattr(andrey, method)(frame.to_numpy(), **options)
    edges = []
    for source, target, kind in found.structure.oriented_edges():
        edges += [(source, target)] if kind == "directed" else [(source, target), (target, source)]
    return edges


def flop(frame: pd.DataFrame) -> Edges:
    import flopsearch

    return [
        (i, j) for i, j in np.argwhere(flopsearch.flop(frame.to_numpy(float), 2.0, restarts=20))
    ]


def miic(frame: pd.DataFrame) -> Edges:
    import pyagrum

    learner = pyagrum.BNLearner(frame.astype(str).radd("s"))
    learner.setNumberOfThreads(1)
    learner.useMIIC()
    return list(learner.learnDAG().arcs())


def causal_learn_pc(frame: pd.DataFrame) -> Edges:
    from causallearn.search.ConstraintBased.PC import pc

    marks = pc(frame.to_numpy(), indep_test="gsq", show_progress=False).G.graph
    tails, both_heads = marks == -1, (marks == 1) & (marks.T == 1)
    return [(i, j) for i, j in np.argwhere(tails | both_heads)]


def bnlearn(frame: pd.DataFrame, method: str) -> tuple[Edges, float]:
    script = f"""suppressMessages(library(bnlearn))
        d <- read.csv(commandArgs(TRUE)[1], colClasses="factor")
        seconds <- system.time(g <- {method}(d))[["elapsed"]]
        cat(seconds, match(t(arcs(g)), names(d)) - 1)"""
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        frame.to_csv(file.name, index=False)
        command = ["Rscript", "-e", script, file.name]
        seconds, *ends = subprocess.run(command, capture_output=True, check=True).stdout.split()
    return list(zip(map(int, ends[::2]), map(int, ends[1::2]), strict=True)), float(seconds)


FOR_NUMBERS = {
    "andrey-boss-dg": partial(andrey_core, method="boss", score="degen_gauss"),
    "andrey-boss-cg": partial(andrey_core, method="boss", score="cond_gauss"),
    "flop": flop,
}
TOOLS = {
    "leafwise": ours,
    "leafwise-nothing-hidden": partial(ours, hidden=False),
    "leafwise-fast": partial(ours, effort="fast"),
    "leafwise-2-threads": partial(ours, threads=2),
    "andrey-ges": partial(andrey_core, method="ges"),
    "andrey-grasp": partial(andrey_core, method="grasp"),
    "pyagrum-miic": miic,
    "bnlearn-tabu": partial(bnlearn, method="tabu"),
    "bnlearn-mmhc": partial(bnlearn, method="mmhc"),
    "causal-learn-pc": causal_learn_pc,
    **FOR_NUMBERS,
}
