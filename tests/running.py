"""Starting and watching `leafwise run`."""

import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import yaml

OWN_METHOD = {"label": "mine", "command": f"{sys.executable} mine.py {{table}} {{edges}}"}


def add_own_script(folder):
    (folder / "mine.py").write_text((Path(__file__).parents[1] / "examples/mine.py").read_text())


def start(folder, *arguments, **config):
    if config:
        (folder / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    with (folder / "printed.txt").open("w") as printed:
        command = [sys.executable, "-m", "leafwise", "run", *arguments]
        return subprocess.Popen(
            command, cwd=folder, stdout=printed, stderr=printed, start_new_session=True
        )


def run(folder, *arguments, status=0, **config):
    found = start(folder, *arguments, **config).wait(400)
    printed = (folder / "printed.txt").read_text()
    assert found == status, printed[-4000:]
    return printed


def wait_for(condition, process):
    deadline = time.monotonic() + 240
    while not (found := condition()):
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.005)
    return found


def written_at(folder, pattern):
    return {path: path.stat().st_mtime_ns for path in folder.glob(f"results/**/{pattern}")}


def metrics_of(folder):
    return pd.read_parquet(folder / "results/metrics.parquet")
