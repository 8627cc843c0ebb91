"""Workers that die, and what processes share."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from networks import survey

import leafwise
from leafwise.jobs.bodies import datasets
from leafwise.jobs.planning.plan import Plan
from leafwise.jobs.processes import dispatch, lock
from leafwise.jobs.processes.launch import workflow_root
from leafwise.runtime import compiled
from leafwise.runtime.threads import process_map


def test_a_dead_worker_is_an_error_and_no_hang():
    def work(item):
        return os.kill(os.getpid(), signal.SIGKILL) if item == 3 else item

    with pytest.raises(ChildProcessError, match="was killed"):
        list(process_map(work, range(8), 2, may_fork=True))


def support():
    return leafwise.discover(survey(), bootstrap=4, threads=2).edges.support.tolist()


def test_a_bootstrap_inside_a_pools_worker():
    expected, context = support(), multiprocessing.get_context("fork")
    answers = context.SimpleQueue()
    worker = context.Process(target=lambda: answers.put(support()), daemon=True)
    worker.start()
    worker.join(100)
    assert worker.exitcode == 0 and answers.get() == expected


def test_nothing_forks_once_cuda_has_started(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: True)
    assert set(process_map(lambda _: os.getpid(), range(4), 2, may_fork=True)) == {os.getpid()}


def test_a_worker_is_sent_only_json(tmp_path, monkeypatch):
    """A pickle of one Python version need not open in another."""
    python = tmp_path / "env/bin/python"
    python.parent.mkdir(parents=True)
    python.write_text(f'#!/bin/sh\ntee {tmp_path}/sent | {sys.executable} "$@"\n')
    python.chmod(0o755)
    monkeypatch.chdir(tmp_path)
    config = {"datasets": {"x": {"simulate": "er", "variables": 3, "effects": "second-order"}}}
    (instance,) = Plan(config, workflow_root()).instances.values()
    dispatch.dispatch(tmp_path / "env/job.log", tmp_path / "env", datasets.make_table, instance)
    dispatch._IDLE[str(python)].pop().communicate()
    assert json.loads((tmp_path / "sent").read_text())["function"] == "make_table"
    assert Path(instance.folder, "table.parquet").exists()


def test_a_failed_squeue_is_not_an_empty_queue(tmp_path, monkeypatch):
    (tmp_path / ".snakemake/slurm_logs").mkdir(parents=True)
    (tmp_path / "squeue").write_text("#!/bin/sh\nexit 1\n")
    (tmp_path / "squeue").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(leafwise.InputError, match="squeue failed"):
        lock.hold_folder(tmp_path)


def test_each_kind_of_processor_has_its_own_kernels(monkeypatch):
    own = compiled._cache_folder()
    monkeypatch.setattr(compiled, "get_host_cpu_features", lambda: "+sse2")
    assert compiled._cache_folder() != own


def test_processes_share_a_cache_and_one_announcement(tmp_path):
    program = "from leafwise.counting.special import log; print(round(log({}), 3))"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}

    def start(value):
        command = [sys.executable, "-c", program.format(value)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(command, env=environment, text=True, **pipes)

    printed = "".join(own.communicate()[0] for own in [start("2"), start("2.0")])
    assert printed.count("compiling") == 1 and printed.count("0.693") == 2
    assert len(list(tmp_path.rglob("*.nbc"))) == 2
