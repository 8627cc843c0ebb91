"""Run by `make test-slurm`, which starts the cluster."""

import os
import signal
import subprocess

import pandas as pd
import pytest
from running import OWN_METHOD, add_own_script, metrics_of, run, start, wait_for, written_at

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
    fields = "JobID:|,Comment:|,Partition:|,tres-per-job:|,State:|,Account:"
    listed = subprocess.check_output(
        ["squeue", "--noheader", f"--Format={fields}", *options], text=True
    )
    return [line.strip().split("|") for line in listed.splitlines()]


def set_partition(state):
    subprocess.run(["scontrol", "update", "PartitionName=cpu", f"State={state}"], check=True)


def test_a_cancelled_chain_resumes_and_equals_a_local_run(tmp_path):
    """Fifteen steps make two blocks, and the second is cancelled."""
    cluster, local = tmp_path / "cluster", tmp_path / "local"
    cluster.mkdir()
    local.mkdir()
    scheduler = start(cluster, *SUBMIT, **CONFIG)
    wait_for(lambda: [job for job in jobs("--states=R") if "train" in job[1]], scheduler)
    set_partition("DOWN")  # the running block goes on, and the next one waits
    number = wait_for(lambda: jobs("--states=PD"), scheduler)[0][0]
    finished = written_at(cluster, "model-?.pt")
    scheduler.kill()
    scheduler.wait()
    assert f"scancel {number}" in run(cluster, *SUBMIT, status=2)

    subprocess.run(["scancel", number], check=True)
    set_partition("UP")
    run(local, **CONFIG)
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
        *[("rule_train_score_model", "cpu", False)] * 3,
    ]


def test_other_methods_and_snakemakes_own_options(tmp_path):
    """The `gpu` partition is not the default one, so only the option can have chosen it."""
    add_own_script(tmp_path)
    config = {
        "datasets": {"er": {"simulate": "er", "variables": 5, "rows": 2000}},
        "methods": ["search", "ges", OWN_METHOD],
    }
    before = {job[0] for job in jobs("--states=all")}
    options = ("--default-resources", "slurm_partition=gpu", "slurm_account=lab")
    run(tmp_path, *SUBMIT, *options, **config)
    rows = metrics_of(tmp_path)
    assert rows.status.tolist() == ["ok"] * 3 and (rows.skeleton_f1 > 0.5).all()
    new = [job for job in jobs("--states=all") if job[0] not in before]
    assert len(new) == 4 and {(job[2], job[5]) for job in new} == {("gpu", "lab")}


def test_a_job_that_slurm_forgets_is_not_waited_for(tmp_path):
    """It runs last, as it shortens the cluster's memory."""
    with open(os.environ["SLURM_CONF"], "a") as conf:
        conf.write("MinJobAge=2\n")
    subprocess.run(["scontrol", "reconfigure"], check=True)
    config = {"datasets": {"er": {"simulate": "er", "variables": 4}}, "methods": ["pc"]}
    scheduler = start(tmp_path, *SUBMIT, **config)
    wait_for(lambda: jobs("--states=R"), scheduler)
    scheduler.send_signal(signal.SIGSTOP)  # as if it had backed off to a slow poll
    wait_for(lambda: not jobs("--states=all"), scheduler)
    scheduler.send_signal(signal.SIGCONT)
    assert scheduler.wait(90) == 0 and metrics_of(tmp_path).status.tolist() == ["ok"]
