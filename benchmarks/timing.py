"""Wall-clock times of each method and feature, through each door, on random networks.

python benchmarks/timing.py [section ...]
"""

import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

import leafwise
from leafwise.settings import Reading
from leafwise.simulate.graphs import erdos_renyi
from leafwise.simulate.known import known_network
from leafwise.simulate.mechanisms import binary_network, categorical_network
from leafwise.table.audit import load_table

rng = np.random.default_rng(2027)
METHODS = ["search", "pc", "score+pc", "score+binotears", "ocd", "gam", "binotears"]


def table(variables, rows, levels=(3, 6), network=None):
    network = network or categorical_network(erdos_renyi(variables, 3, rng), rng, levels)
    return pd.DataFrame(network.sample(rows, rng).codes.T, columns=network.names)


def timed(label, function, *arguments, **options):
    status = Path("/proc/self/status")
    if status.exists():
        Path("/proc/self/clear_refs").write_text("5")
    started = time.perf_counter()
    try:
        answer = function(*arguments, **options)
    except leafwise.InputError as error:
        print(f"{label}: refused ({error})")
        return None
    peak = int(status.read_text().split("VmHWM:")[1].split()[0]) >> 10 if status.exists() else "?"
    print(f"{label}: {time.perf_counter() - started:.2f} s, {peak} MB", flush=True)
    return answer


def command(folder, *arguments):
    line = [sys.executable, "-m", "leafwise", *map(str, arguments)]
    subprocess.run(line, cwd=folder, check=True, capture_output=True)


def methods(folder):
    """The usual table, a small one, and ten times the usual in rows, columns and levels."""
    shapes = [(20, 5000), (6, 300), (20, 50_000), (200, 5000), (20, 5000, (30, 60))]
    for method in METHODS:
        leafwise.discover(table(3, 100), method)
    for shape in shapes:
        frame = table(*shape).astype(str).radd("s")
        # On the wide table the others take minutes.
        for method in METHODS[: 2 if shape[0] > 100 else None]:
            timed(f"{method} {shape}", leafwise.discover, frame, method)


def large(folder):
    timed("search, 1,000 x 10,000", leafwise.discover, table(1000, 10_000))
    frame = table(50, 1_000_000)
    timed("search, 50 x 1,000,000", leafwise.discover, frame)
    frame.to_csv(folder / "large.csv", index=False)
    timed("reading and auditing it", load_table, folder / "large.csv", Reading())


def features(folder):
    alarm = table(0, 5000, network=known_network("alarm"))
    timed("alarm, one thread", leafwise.discover, alarm, threads=1)
    blanked = alarm.mask(rng.random(alarm.shape) < 0.1)
    timed("with 10% blank", leafwise.discover, blanked, threads=1)
    timed(
        "with weights",
        leafwise.discover,
        alarm.assign(w=rng.lognormal(size=5000)),
        weights="w",
        threads=1,
    )
    timed("with 100 replicates, two cores", leafwise.discover, alarm, bootstrap=100, threads=2)
    result = leafwise.discover(table(60, 10_000))
    timed("report and exports, 60 variables", result.save, folder / "result")
    timed("query", result.query, result.order[-1], do={result.order[0]: 0})


def papers(folder):
    leafwise.discover(table(3, 100), "score+binotears")
    for variables in (8, 40):
        network = binary_network(erdos_renyi(variables, 4, rng), rng, "second-order")
        timed(
            f"binotears, {variables} binary",
            leafwise.discover,
            table(0, 10_000, network=network),
            "binotears",
        )
    for variables in (20, 60):
        frame = table(variables, 10_000)
        steps = timed(
            f"score+binotears, {variables}", leafwise.discover, frame, "score+binotears"
        ).steps
        print(f"  of which the order: {steps.seconds[steps.leaf].sum():.2f} s")
    timed("ocd, 60", leafwise.discover, frame, "ocd")
    frame, training = table(20, 10_000), {"preset": "paper", "epochs": 1}
    steps = leafwise.discover(frame, "score+pc", estimator="diffusion", training=training).steps
    seconds = 300 * steps.seconds[steps.leaf].sum()
    print(f"the paper's preset, 20, from one epoch a step: {seconds:.0f} s")


def doors(folder):
    for variables, rows, method in ((8, 1000, "search"), (21, 10_000, "score+gam")):
        table(variables, rows).to_csv(folder / "t.csv", index=False)
        config = {"datasets": {"t": {"path": "t.csv"}}, "methods": [method], "threads": 2}
        (folder / "config.yaml").write_text(yaml.safe_dump(config))
        label, script = (
            f"{method}, {variables} x {rows}",
            f"import leafwise; leafwise.discover('t.csv', '{method}')",
        )
        timed(f"{label}: function", leafwise.discover, folder / "t.csv", method)
        timed(
            f"{label}: function in a new process",
            subprocess.run,
            [sys.executable, "-Wignore", "-c", script],
            cwd=folder,
        )
        for flag in ("--no-report", "--report"):
            timed(
                f"{label}: command {flag}",
                command,
                folder,
                "discover",
                "t.csv",
                "-o",
                f"out{flag}",
                "--method",
                method,
                flag,
            )
        timed(f"{label}: workflow", command, folder, "run")
    timed(
        "dry run of the paper's grid", command, folder, "run", "--dry-run", "--configfile", "paper"
    )


SECTIONS = {section.__name__: section for section in (doors, features, papers, methods, large)}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    leafwise.discover(table(4, 200))
    for name in sys.argv[1:] or SECTIONS:
        with tempfile.TemporaryDirectory() as scratch:
            SECTIONS[name](Path(scratch))
