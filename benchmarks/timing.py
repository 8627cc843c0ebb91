"""Each method and feature through each door, on five shapes of table. Linux only.

    python benchmarks/timing.py

Each time is appended to a CSV file, and a second run takes only those that are not there.
"""

import argparse
import itertools
import json
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import leafwise
from leafwise.runtime.threads import available_threads
from leafwise.simulate.graphs import erdos_renyi
from leafwise.simulate.mechanisms import additive_network, categorical_network

SHAPES = {  # variables, rows, levels
    "small": (6, 300, (3, 6)),
    "usual": (20, 5000, (3, 6)),
    "rows": (20, 50_000, (3, 6)),
    "columns": (200, 5000, (3, 6)),
    "levels": (20, 5000, (30, 60)),
}
LARGEST = {"wide": (1000, 10_000, (3, 6)), "long": (50, 1_000_000, (3, 6))}  # for `search` only
METHODS = ["search", "pc", "ocd", "score+pc", "score+binotears", "gam", "binotears"]
FEATURES = [
    *("logistic", "blanks", "weights", "counts", "interventions"),
    *("numbers", "clusters", "knowledge", "bootstrap", "query", "effect", "figure"),
]
QUESTIONS = ["query", "effect", "figure"]  # of a saved result
DOORS = ["function", "command", "workflow"]
KEYS = ["task", "shape", "door"]


def write_case(task: str, shape: tuple, folder: Path) -> dict:
    """Writes table.csv, and returns the options that the task needs."""
    variables, rows, levels = shape
    rng = np.random.default_rng([2028, variables, rows])
    mechanisms = additive_network if task == "logistic" else categorical_network
    network = mechanisms(erdos_renyi(variables, 3, rng), rng, levels)
    names, words = network.names, [f"level {k}" for k in range(levels[1])]
    columns = zip(names, network.sample(rows, rng).codes, strict=True)
    frame = pd.DataFrame({name: pd.Categorical.from_codes(own, words) for name, own in columns})
    extra = {
        "weights": rng.lognormal(size=rows),
        "interventions": rng.choice(["", *names[:4]], rows),
    }
    options = {}
    if task in extra:
        frame["extra"], options[task] = extra[task], "extra"
    elif task == "counts":
        frame, options[task] = frame.astype(str).value_counts().reset_index(), "count"
    elif task == "blanks":
        frame = frame.mask(rng.random(frame.shape) < 0.1)
    elif task == "numbers":
        for name in names[::2]:
            frame[name] = frame[name].cat.codes + rng.normal(size=rows).round(2)
    elif task == "clusters":
        frame["extra"], options["cluster"] = np.arange(rows) // 5, "extra"
    elif task == "knowledge":
        options[task] = str(folder / "knowledge.yaml")
        Path(options[task]).write_text(json.dumps({"tiers": [names[::2], names[1::2]]}))
    elif task == "bootstrap":
        options[task] = 10
    frame.to_csv(folder / "table.csv", index=False)
    return options


def prepare(task: str, door: str, options: dict, folder: Path):
    """What to time. Every door reads the file and writes the whole result, report included."""
    method, table = task if task in METHODS else "search", folder / "table.csv"

    def command(*arguments):
        line = [sys.executable, "-m", "leafwise", *map(str, arguments)]
        return lambda: subprocess.run(line, cwd=folder, check=True, capture_output=True)

    if task in QUESTIONS:
        result = leafwise.discover(table)
        result.save(folder / "asked", report=False)
        cause, effect = result.order[0], result.order[-1]
        function, arguments = {
            "query": (
                lambda: result.query(effect, do={cause: "level 0"}),
                [effect, "--do", f"{cause}=level 0"],
            ),
            "effect": (
                lambda: result.effect(cause, effect, "level 1", "level 0", "level 0"),
                [
                    cause,
                    effect,
                    "--treated",
                    "level 1",
                    "--control",
                    "level 0",
                    "--event",
                    "level 0",
                ],
            ),
            "figure": (lambda: result.figure(folder / "graph.pdf"), ["graph.pdf"]),
        }[task]
        return function if door == "function" else command(task, "asked", *arguments)
    if door == "function":
        return lambda: leafwise.discover(table, method, **options).save(folder / "saved")
    if door == "command":
        flags = [f"--{name}={value}" for name, value in options.items()]
        return command("discover", table, "-o", "out", "--method", method, *flags)
    config = {"datasets": {"t": {"path": table.name, **options}}, "methods": [method]}
    (folder / "config.yaml").write_text(json.dumps(config | {"threads": available_threads()}))
    return command("run")


def measure(task: str, shape: str, door: str) -> list[float]:
    """Seconds, and the function's peak megabytes. NaN if the method refuses the table."""
    with tempfile.TemporaryDirectory() as scratch:
        options = write_case(task, (SHAPES | LARGEST)[shape], Path(scratch))
        work = prepare(task, door, options, Path(scratch))
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        started = time.perf_counter()
        try:
            work()
        except leafwise.InputError:
            return [np.nan, np.nan]
        seconds = time.perf_counter() - started
    peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) >> 10
    return [round(seconds, 2), peak if door == "function" else np.nan]


def summary(times: pd.DataFrame) -> str:
    """Markdown: seconds through the function / the command / the workflow."""
    seconds = times.set_index(KEYS).seconds.dropna()

    def cell(task: str, shape: str) -> str:
        found = [seconds[key] for door in DOORS if (key := (task, shape, door)) in seconds]
        return " / ".join(f"{value:.{int(value < 10)}f}" for value in found) or "refused"

    lines = [["", *SHAPES, "peak MB"], ["---"] * (len(SHAPES) + 2)]
    for task, own in times[times["shape"].isin(SHAPES)].groupby("task", sort=False):
        lines.append([task, *(cell(task, shape) for shape in SHAPES), f"{own.megabytes.max():.0f}"])
    largest = times[times["shape"].isin(LARGEST)].to_string(index=False)
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) + f"\n\n{largest}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", default=["search", *FEATURES, *METHODS[1:]])
    parser.add_argument(
        "--limit", type=float, default=20, help="function's seconds past which no other door runs"
    )
    parser.add_argument("--output", type=Path, default=Path("results/timing.csv"))
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    columns = [*KEYS, "seconds", "megabytes"]
    times = (
        pd.read_csv(options.output) if options.output.exists() else pd.DataFrame([], None, columns)
    )
    done = {tuple(row[:3]): list(row[3:]) for row in times.itertuples(index=False)}
    options.output.parent.mkdir(parents=True, exist_ok=True)
    for task in options.tasks:
        measure(task, "small", "function")  # imports and compilation are not timed
        shapes = [*SHAPES, *(LARGEST if task == "search" else ())]
        for shape, door in itertools.product(shapes, DOORS[: 2 if task in QUESTIONS else 3]):
            quick = door == "function" or done[task, shape, "function"][0] < options.limit
            if quick and (task, shape, door) not in done:
                done[task, shape, door] = measure(task, shape, door)
                times = pd.DataFrame([[*key, *own] for key, own in done.items()], columns=columns)
                times.to_csv(options.output, index=False)
    print(summary(times))


if __name__ == "__main__":
    main()
