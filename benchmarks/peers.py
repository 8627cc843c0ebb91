"""leafwise and its peers on the same tables: class SHD, seconds and peak memory. Linux only.

    pip install -e '.[peers]' && python benchmarks/peers.py [--mixed]

Each fit is appended to a CSV file, and a second run does only those that are not there.
"""

import argparse
import multiprocessing
import os
import resource
import shutil
import signal
import time
from functools import cache
from itertools import product
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np
import pandas as pd
from mixed import MIXED, mixed_case
from realistic import REALISTIC, as_levels, realistic_case
from tools import FOR_NUMBERS, TOOLS

from leafwise.graph.equivalence import cpdag
from leafwise.graph.metrics import shd
from leafwise.simulate.graphs import erdos_renyi, scale_free
from leafwise.simulate.known import known_network
from leafwise.simulate.mechanisms import additive_network, categorical_network

# the graph with its variables and degree, and the mechanisms with their levels and concentration
SIMULATED = {
    "er4-20": (erdos_renyi, 20, 4, categorical_network, (3, 6)),
    "er4-60": (erdos_renyi, 60, 4, categorical_network, (3, 6)),
    "skewed": (erdos_renyi, 40, 3, categorical_network, (2, 5), 0.4),
    "deterministic": (erdos_renyi, 40, 3, categorical_network, (2, 5), 0.08),
    "many-levels": (erdos_renyi, 30, 3, categorical_network, (8, 16), 1.0),
    "binary": (erdos_renyi, 50, 4, categorical_network, (2, 2)),
    "logistic": (erdos_renyi, 40, 5, additive_network, (2, 5)),
    "logistic-hubs": (scale_free, 40, 4, additive_network, (2, 5)),
}
MAIN = ["er4-20", "er4-60", "child", "insurance", "alarm", "hepar2", "win95pts", "andes"]
FURTHER = [case for case in SIMULATED if case not in MAIN]
KEYS = ["tool", "case", "rows", "seed"]
cached_network = cache(known_network)


@cache
def make_case(case: str, rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Shuffled, anonymous columns, without any that came out constant."""
    rng = np.random.default_rng([seed, rows])
    if case in MIXED:
        return mixed_case(case, rows, rng)
    if case in REALISTIC:
        return realistic_case(case, rows, rng)
    if case in SIMULATED:
        graph, variables, degree, mechanisms, *settings = SIMULATED[case]
        network = mechanisms(graph(variables, degree, rng), rng, *settings)
    else:
        network = cached_network(case)
    codes = network.sample(rows, rng).codes
    kept = [k for k in rng.permutation(len(codes)) if np.ptp(codes[k])]
    columns = {
        f"c{place}": np.unique(codes[k], return_inverse=True)[1] for place, k in enumerate(kept)
    }
    return pd.DataFrame(columns), network.dag[np.ix_(kept, kept)]


def serve(tool: str, pipe: Connection) -> None:
    os.setsid()
    TOOLS[tool](make_case("er4-20", 1000, 99)[0])  # imports and compilation are not timed
    pipe.send(None)
    while True:
        try:
            frame = pipe.recv()
        except EOFError:
            return
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        started = time.perf_counter()
        found = TOOLS[tool](frame)
        seconds = time.perf_counter() - started
        peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
        if isinstance(found, tuple):
            (found, seconds), peak = found, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
        pipe.send((found, seconds, peak / 1024))


class Runner:
    """One process per tool, which is killed and replaced when a fit runs over the limit."""

    def __init__(self, tool: str) -> None:
        self.tool, self.process = tool, None

    def fit(self, frame: pd.DataFrame, truth: np.ndarray, limit: float) -> list[float]:
        if self.process is None:
            self.pipe, far_end = multiprocessing.Pipe()
            self.process = multiprocessing.get_context("spawn").Process(
                target=serve, args=(self.tool, far_end), daemon=True
            )
            self.process.start()
            far_end.close()
            self.pipe.recv()
        takes_numbers = self.tool.startswith("leafwise") or self.tool in FOR_NUMBERS
        self.pipe.send(frame if takes_numbers else as_levels(frame))
        if not self.pipe.poll(limit):
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process = None
            return [np.nan] * 3
        edges, seconds, megabytes = self.pipe.recv()
        graph = np.zeros_like(truth)
        for edge in edges:
            graph[edge] = True
        pattern = graph if (graph & graph.T).any() else cpdag(graph)
        return [shd(pattern, cpdag(truth)), round(seconds, 3), round(megabytes)]


def summary(fits: pd.DataFrame, cases: list[str]) -> str:
    """Markdown: mean class SHD / mean seconds. A dash marks a case that ran over the limit.

    The last columns are the geometric mean and the largest of the cases' ratios to GES's time.
    """
    fits = fits[fits.case.isin(cases)]
    means = fits.groupby(["tool", "case"])[["class_shd", "seconds"]].mean(skipna=False)
    lines = [["", *cases, "sum", "peak MB", "× GES", "at most"], ["---"] * (len(cases) + 5)]
    for tool in (tool for tool in TOOLS if tool in set(fits.tool)):
        own = means.loc[tool].reindex(cases)
        cells = [*own.to_numpy(), own.sum(skipna=False).to_numpy()]
        shown = [
            "–" if np.isnan(errors) else f"{errors:.0f} / {time:.2g}" for errors, time in cells
        ]
        ratios = own.seconds / means.seconds.get("andrey-ges", np.nan)
        typical, peak = np.exp(np.log(ratios).mean()), fits.megabytes[fits.tool == tool].max()
        lines.append([tool, *shown, f"{peak:.0f}", f"{typical:.2f}", f"{ratios.max():.2f}"])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mixed", action="store_true", help="numbers and ordered answers")
    mixed = parser.parse_known_args()[0].mixed
    tools = (
        ["leafwise", *FOR_NUMBERS] if mixed else [own for own in TOOLS if own not in FOR_NUMBERS]
    )
    parser.add_argument("--tools", nargs="+", default=tools, choices=TOOLS)
    parser.add_argument(
        "--cases", nargs="+", default=MIXED if mixed else MAIN + FURTHER + REALISTIC
    )
    parser.add_argument(
        "--rows", nargs="+", type=int, default=[5000, 500] if mixed else [10_000, 1000]
    )
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--limit", type=float, default=60, help="seconds per fit")
    parser.add_argument("--output", type=Path, default=Path("results/peers.csv"))
    options = parser.parse_args()
    for library in ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    runners = {
        tool: Runner(tool)
        for tool in options.tools
        if shutil.which("Rscript") or "bnlearn" not in tool
    }
    columns = [*KEYS, "class_shd", "seconds", "megabytes"]
    fits = pd.read_csv(options.output) if options.output.exists() else pd.DataFrame(columns=columns)
    done = {tuple(row[:4]): list(row[4:]) for row in fits.itertuples(index=False)}
    options.output.parent.mkdir(parents=True, exist_ok=True)
    for rows, case, seed, tool in product(options.rows, options.cases, options.seeds, runners):
        if (tool, case, rows, seed) not in done:
            # One fit over the limit settles the case, so its other seeds are not waited for.
            over = np.isnan(done.get((tool, case, rows, options.seeds[0]), [0])[0])
            table = make_case(case, rows, seed)
            done[tool, case, rows, seed] = (
                [np.nan] * 3 if over else runners[tool].fit(*table, options.limit)
            )
            fits = pd.DataFrame([[*key, *values] for key, values in done.items()], columns=columns)
            fits.to_csv(options.output, index=False)
    for rows, suite in product(options.rows, (MAIN + FURTHER, REALISTIC, MIXED)):
        if cases := [case for case in suite if case in options.cases]:
            print(f"\n{rows:,} rows\n\n{summary(fits[fits.rows == rows], cases)}")


if __name__ == "__main__":
    main()
