"""Run by `make test-slurm`, which starts the cluster."""

import os
import subprocess
import time

import pandas as pd
import pytest
from running import metrics_of, run, start, wait_for, written_at

pytestmark = pytest.mark.skipif(
    "LEAFWISE_TEST_CLUSTER" not in os.environ, reason="needs make test-slurm"
)

CONFIG = {
    "datasets": {"er": {"simulate": "er", "variables": 16, "rows": 2000}},
    "methods": ["score+gam"],
    "cluster": {"partition": "cpu", "gpu_partition": "gpu"},
}
SUBMIT = ("--profile", "slurm", "--seconds-between-status-checks", "1")


def jobs(*options):
    fields = "JobID:|,Comment:|,Partition:|,tres-per-job:|,State:"
    listed = subprocess.check_output(
        ["squeue", "--noheader", f"--Format={fields}", *options], text=True
    )
    return [line.strip().split("|") for line in listed.splitlines()]


def test_a_cancelled_chain_resumes_and_equals_a_local_run(tmp_path):
    """Fifteen steps make two blocks, and the second is cancelled."""
    cluster, local = tmp_path / "cluster", tmp_path / "local"
    cluster.mkdir()
    local.mkdir()
    scheduler = start(cluster, *SUBMIT, **CONFIG)
    wait_for(lambda: written_at(cluster, "leaf-10.parquet"), scheduler)
    number = wait_for(lambda: [job for job in jobs("--states=R") if "train" in job[1]], scheduler)[
        0
    ][0]
    finished = written_at(cluster, "model-?.pt")
    subprocess.run(["scancel", "--signal=STOP", "--full", number], check=True)
    scheduler.kill()
    scheduler.wait()
    assert f"scancel {number}" in run(cluster, *SUBMIT, status=2)

    subprocess.run(["scancel", number], check=True)
    run(local, **CONFIG)
    patience = time.monotonic() + 120  # a stopped job leaves the queue only once SLURM kills it
    while jobs() and time.monotonic() < patience:
        time.sleep(0.5)
    assert not jobs()
    run(cluster, *SUBMIT)
    assert len(finished) == 9 and written_at(cluster, "model-?.pt") == finished
    pd.testing.assert_frame_equal(
        *(metrics_of(folder).drop(columns="seconds") for folder in (cluster, local))
    )

    asked = [
        (job[1].split("_wildcards")[0], job[2], "gpu" in job[3]) for job in jobs("--states=all")
    ]
    assert sorted(asked) == [
        ("rule_fit", "cpu", False),
        ("rule_simulate", "cpu", False),
        *[("rule_train_score_model", "gpu", True)] * 3,
    ]
