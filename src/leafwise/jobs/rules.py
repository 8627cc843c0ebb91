"""What the rule files call: each rule's inputs, and its job."""

import sys
from pathlib import Path
from typing import Any

from leafwise.errors import InputError
from leafwise.jobs.planning.config import Observed, Simulated
from leafwise.jobs.planning.plan import Plan, Run, shape_of
from leafwise.jobs.planning.resources import Resources
from leafwise.jobs.processes.dispatch import dispatch
from leafwise.jobs.processes.lock import hold_folder
from leafwise.runtime.provenance import fingerprint
from leafwise.settings import read_yaml

SACHS_ADDRESS = "https://www.bnlearn.com/book-crc/code/sachs.interventional.txt.gz"


class Workflow:
    def __init__(self, config: dict[str, Any], workflow: Any, checkpoints: Any) -> None:
        try:
            if not workflow.overwrite_configfiles and Path("config.yaml").exists():
                config = {**read_yaml("config.yaml"), **config}
            self.plan = Plan(config, workflow.basedir)
        except InputError as error:
            print(f"leafwise: {error}", file=sys.stderr)
            raise SystemExit(2) from None
        self.resources = Resources(
            self.plan, lambda: workflow.non_local_exec or workflow.remote_exec
        )
        self.workflow, self.checkpoints = workflow, checkpoints
        self.only_redrawing = False

    def start(self) -> None:
        hold_folder(Path.cwd())
        # Snakemake's rate limiter leaves a self-renewing timer behind after every job, and on a
        # long grid these take a whole core. `cores` and `jobs` limit the load well enough.
        self.workflow.scheduler.job_rate_limiter = None

    def source(self, wildcards: Any) -> list[str]:
        """Only a download is an input: any other file is in the folder's fingerprint."""
        instance = self.plan.instances[wildcards.instance]
        downloaded = isinstance(instance.spec, Observed) and instance.spec.path is None
        return [str(instance.source)] if downloaded else []

    def table(self, wildcards: Any) -> str:
        return f"{self._run(wildcards).instance.folder}/table.parquet"

    def before_step(self, wildcards: Any) -> str:
        run, finished = self._run(wildcards), self._first_of_block(wildcards) - 1
        if finished:
            return f"{run.order_folder}/leaf-{finished}.parquet"
        real = isinstance(run.instance.spec, Observed)
        return f"{run.order_folder}/completed.parquet" if real else self.table(wildcards)

    def leaves(self, wildcards: Any) -> list[str]:
        """In ascending order, or a long chain overflows the scheduler's stack."""
        run, block = self._run(wildcards), self.resources.steps_per_job
        if run.order_folder is None:
            return []
        if not isinstance(run.instance.spec, Simulated):
            self.checkpoints.ingest.get(instance=run.instance.folder)
        last = shape_of(run.instance)[1] - 1
        return [
            f"{run.order_folder}/leaf-{step}.parquet" for step in (*range(block, last, block), last)
        ]

    def report_inputs(self, wildcards: Any) -> list[str]:
        run = self._run(wildcards)
        return [run.edges, *run.bootstrap_files()]

    def report_key(self, wildcards: Any) -> str:
        run = self._run(wildcards)
        wanted = [getattr(run.instance.spec, key, None) for key in ("report", "effects")]
        return f"{run.folder} {run.bootstrap} {fingerprint(wanted)}"

    def do(self, job: str, wildcards: Any, threads: int, log: Any, conda_env: str | None) -> None:
        where: dict[str, Any] = {"log": log, "conda_env": conda_env}
        subject = self.plan.subject(wildcards)
        self.only_redrawing |= job == "figures.redraw"
        if job == "datasets.download":
            dispatch(job, SACHS_ADDRESS, self.plan.sachs_file, **where)
        elif job.startswith("figures."):
            dispatch(job, self.plan, threads, **where)
        elif not isinstance(subject, Run):
            dispatch(job, subject or self.plan, **where)
        elif job == "fits.train":
            steps = self._first_of_block(wildcards), int(wildcards.step)
            dispatch(job, subject, threads, *steps, warm_up="score+gam", **where)
        elif job == "fits.fit":
            learner, timeout = subject.variant.method.learner, subject.variant.timeout
            dispatch(job, subject, threads, warm_up=learner, timeout=timeout, **where)
        else:
            numbers = [wildcards.get(name) for name in ("step", "first", "last")]
            dispatch(job, subject, threads, *map(int, filter(None, numbers)), **where)

    def summarise_failures(self) -> None:
        from leafwise.jobs.bodies.metrics import summarise_failures

        if not self.only_redrawing:  # which must leave the stored metrics alone
            summarise_failures(self.plan)

    def _run(self, wildcards: Any) -> Run:
        run = self.plan.subject(wildcards)
        assert isinstance(run, Run)
        return run

    def _first_of_block(self, wildcards: Any) -> int:
        block = self.resources.steps_per_job
        return (int(wildcards.step) - 1) // block * block + 1
