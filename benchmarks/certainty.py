"""How often a causal claim is right with variables hidden, and how good the probabilities are.

    pip install -e '.[peers]' && python benchmarks/certainty.py claims|probabilities

Each fit is appended to a CSV file, and a second run does only those that are not there.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from oracle import Oracle
from peers import make_case
from tools import andrey_core

import leafwise
from leafwise.certainty.rules import TAIL
from leafwise.graph.dag import matrix_of
from leafwise.graph.metrics import brier

BANDS = [0.01, 0.2, 0.5, 0.8, 0.95, 1.001]
RESAMPLES = 30


def our_claims(frame: pd.DataFrame) -> np.ndarray:
    edges = leafwise.discover(frame, threads=1).edges
    return matrix_of(edges[edges.relation == "causes"], list(frame))


def miic_claims(frame: pd.DataFrame) -> np.ndarray:
    import pyagrum

    learner = pyagrum.BNLearner(frame.astype(str).radd("s"))
    learner.setNumberOfThreads(1)
    learner.useMIIC()
    claims, arcs = np.zeros((frame.shape[1],) * 2, bool), learner.learnPDAG().arcs()
    confounded = set(map(frozenset, learner.latentVariables()))
    for arc in arcs:
        claims[arc] = frozenset(arc) not in confounded
    return claims


def gfci_claims(frame: pd.DataFrame) -> np.ndarray:
    import andrey

    found = andrey.gfci(frame.to_numpy(), score_func="local_score_BDeu", indep_test="gsq")
    claims = np.zeros((frame.shape[1],) * 2, bool)
    for source, target, kind in found.structure.oriented_edges():
        claims[source, target] = kind == "directed"
    return claims


def fci_claims(frame: pd.DataFrame) -> np.ndarray:
    from causallearn.search.ConstraintBased.FCI import fci

    options = {"alpha": 0.01, "depth": 3, "max_path_length": 3, "show_progress": False}
    marks = fci(frame.to_numpy(), "gsq", **options)[0].graph
    return (marks == -1) & (marks.T == 1)


def our_probabilities(frame: pd.DataFrame) -> np.ndarray:
    found, arrows = (
        leafwise.discover(frame, threads=1).probabilities,
        np.zeros((frame.shape[1],) * 2),
    )
    arrows[tuple(map(frame.columns.get_indexer, (found.source, found.target)))] = found.probability
    return arrows


def our_best_graph(frame: pd.DataFrame) -> np.ndarray:
    return matrix_of(leafwise.discover(frame, threads=1).edges, list(frame)).astype(float)


def bootstrapped_ges(frame: pd.DataFrame) -> np.ndarray:
    arrows = np.zeros((frame.shape[1],) * 2)
    for seed in range(RESAMPLES):
        pattern = np.zeros(arrows.shape, bool)
        resample = frame.sample(frac=1, replace=True, random_state=seed)
        varying = np.flatnonzero(resample.nunique() > 1)  # it refuses a constant column
        for source, target in andrey_core(resample.iloc[:, varying], "ges"):
            pattern[varying[source], varying[target]] = True
        arrows += np.where(pattern & pattern.T, 0.5, pattern) / RESAMPLES
    return arrows


def judge_claims(tool: Callable, case: str, rows: int, share: float, seed: int) -> dict[str, float]:
    """The hidden variables each have two or more children."""
    frame, dag = make_case(case, rows, seed)
    forks = np.random.default_rng(seed).permutation(np.flatnonzero(dag.sum(axis=1) > 1))
    seen = sorted(set(range(len(dag))) - set(forks[: round(share * len(dag))].tolist()))
    oracle, started = Oracle(dag, seen), time.perf_counter()
    claims = tool(frame.iloc[:, seen])
    seconds, definite = time.perf_counter() - started, oracle.marks().T == TAIL
    return {
        "claims": claims.sum(),
        "right": (claims & oracle.causes).sum(),
        "definite": definite.sum(),
        "found": (claims & definite).sum(),
        "seconds": seconds,
    }


def judge_probabilities(
    tool: Callable, case: str, rows: int, share: float, seed: int
) -> dict[str, float]:
    (frame, dag), started = make_case(case, rows, seed), time.perf_counter()
    arrows = tool(frame)
    row = {"seconds": time.perf_counter() - started, "brier": brier(arrows, dag)}
    for band, low in enumerate(BANDS[:-1], 1):
        inside = np.digitize(arrows, BANDS) == band
        row |= {
            f"n {low}": inside.sum(),
            f"sum {low}": arrows[inside].sum(),
            f"true {low}": dag[inside].sum(),
        }
    return row


STUDIES = {
    "claims": (
        judge_claims,
        {
            "leafwise": our_claims,
            "pyagrum-miic": miic_claims,
            "andrey-gfci": gfci_claims,
            "causal-learn-fci": fci_claims,
        },
        {
            "cases": ["alarm", "insurance", "hepar2", "hailfinder", "skewed", "logistic"],
            "rows": [10_000, 2000, 300],
            "hidden": [0.1, 0.0],
        },
    ),
    "probabilities": (
        judge_probabilities,
        {
            "leafwise": our_probabilities,
            "best-graph": our_best_graph,
            "andrey-ges-bootstrap": bootstrapped_ges,
        },
        {"cases": ["alarm", "insurance", "child", "skewed"], "rows": [2000, 300], "hidden": [0.0]},
    ),
}


def summary(fits: pd.DataFrame) -> pd.DataFrame:
    if "claims" in fits:
        sums = fits.groupby(["hidden", "rows", "tool"]).sum(numeric_only=True)
        return sums[["claims", "seconds"]].assign(
            precision=sums.right / sums.claims, recall=sums.found / sums.definite
        )
    sums = fits.groupby("tool").sum(numeric_only=True)
    bands = {
        f"{what} from {low}": sums[f"{part} {low}"] / sums[f"n {low}"]
        for low in BANDS[:-1]
        for what, part in (("said", "sum"), ("true", "true"))
    }
    return (sums[["brier", "seconds"]] / fits.seed.nunique()).assign(**bands).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=STUDIES)
    judge, tools, defaults = STUDIES[study := parser.parse_known_args()[0].study]
    for name, values in {"tools": list(tools), **defaults, "seeds": [1, 2, 3]}.items():
        parser.add_argument(f"--{name}", nargs="+", type=type(values[0]), default=values)
    parser.add_argument("--output", type=Path, default=Path(f"results/{study}.csv"))
    options, keys = parser.parse_args(), ["tool", "case", "rows", "hidden", "seed"]
    warnings.simplefilter("ignore")
    done = pd.read_csv(options.output).to_dict("records") if options.output.exists() else []
    options.output.parent.mkdir(parents=True, exist_ok=True)
    for tool in options.tools:
        tools[tool](make_case("er4-20", 300, 99)[0])  # imports and compilation are not timed
        for key in product([tool], options.cases, options.rows, options.hidden, options.seeds):
            if not any(key == tuple(row[name] for name in keys) for row in done):
                done.append(dict(zip(keys, key, strict=True)) | judge(tools[tool], *key[1:]))
                pd.DataFrame(done).to_csv(options.output, index=False)
    print(summary(pd.DataFrame(done)).round(2).to_string())


if __name__ == "__main__":
    main()
