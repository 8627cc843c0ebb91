"""What the rule files ask: each rule's inputs, and what happens around a run."""

import sys
from pathlib import Path
from typing import Any

from snakemake.settings.types import MaxJobsPerTimespan

from leafwise.errors import InputError
from leafwise.jobs.bodies import metrics
from leafwise.jobs.planning.config import Observed, Simulated
from leafwise.jobs.planning.plan import Plan, Run, shape_of
from leafwise.jobs.planning.resources import Resources
from leafwise.jobs.processes.launch import workflow_root
from leafwise.jobs.processes.lock import hold_folder
from leafwise.jobs.processes.slurm import notice_lost_jobs
from leafwise.jobs.processes.terminal import Terminal
from leafwise.runtime.provenance import fingerprint
from leafwise.settings import read_yaml

_USUAL_RATE = MaxJobsPerTimespan.parse_choice("100/1s")  # Snakemake's default


class Workflow:
    def __init__(self, config: dict[str, Any], workflow: Any, checkpoints: Any) -> None:
        """A Snakefile that includes ours reads its own config file, and takes its keys out."""
        is_main = Path(str(workflow.basedir)).resolve() == workflow_root().resolve()
        try:
            if is_main and not workflow.overwrite_configfiles and Path("config.yaml").exists():
                config = {**read_yaml("config.yaml"), **config}
            self.plan = Plan(config, workflow_root())
        except InputError as error:
            print(f"leafwise: {error}", file=sys.stderr)
            raise SystemExit(2) from None
        defaults = workflow.resource_settings._parsed_default_resources
        self.resources = Resources(
            self.plan,
            lambda: workflow.non_local_exec or workflow.remote_exec,
            {name: resource.raw for name, resource in defaults.items()},
        )
        self.workflow, self.checkpoints = workflow, checkpoints
        self.terminal = Terminal(when_idle=lambda: metrics.summarise(self.plan))

    def start(self) -> None:
        hold_folder(Path.cwd())
        scheduler = self.workflow.scheduler
        # The rate limiter leaves a self-renewing timer behind after every job, and on a long grid
        # these take a whole core. So it stays only if the user chose a rate.
        if vars(self.workflow.scheduling_settings.max_jobs_per_timespan) == vars(_USUAL_RATE):
            scheduler.job_rate_limiter = None
        if type(scheduler._executor).__module__ == "snakemake_executor_plugin_slurm":
            notice_lost_jobs(scheduler._executor)
        self.terminal.start()

    def finish(self, log: str | list[str], has_failed: bool) -> None:
        self.terminal.stop()
        if self._asked_for("metrics"):
            if has_failed:
                metrics.keep_what_finished(self.plan)
            metrics.summarise(self.plan)
        elif self._asked_for("figures"):
            print(f"The figures are in {self.plan.results}/figures and reference-figures.")
        print("Snakemake's log is", *([log] if isinstance(log, str) else log))

    def run_of(self, wildcards: Any) -> Run:
        run = self.plan.subject(wildcards)
        assert isinstance(run, Run)
        return run

    def source(self, wildcards: Any) -> list[str]:
        """Only a download is an input: any other file is in the folder's fingerprint."""
        instance = self.plan.instances[wildcards.instance]
        downloaded = isinstance(instance.spec, Observed) and instance.spec.path is None
        return [str(instance.source)] if downloaded else []

    def table(self, wildcards: Any) -> str:
        return f"{self.run_of(wildcards).instance.folder}/table.parquet"

    def table_as_text(self, wildcards: Any) -> str:
        return f"{self.run_of(wildcards).instance.folder}/table.csv"

    def edges(self, wildcards: Any) -> str:
        return self.run_of(wildcards).edges

    def block(self, wildcards: Any) -> tuple[int, int]:
        """The first and the last step of the job that ends with this one."""
        size, last = self.resources.steps_per_job, int(wildcards.step)
        return (last - 1) // size * size + 1, last

    def before_step(self, wildcards: Any) -> str:
        run, finished = self.run_of(wildcards), self.block(wildcards)[0] - 1
        if finished:
            return f"{run.order_folder}/leaf-{finished}.parquet"
        spec = run.instance.spec
        may_have_blanks = isinstance(spec, Observed) or spec.blank
        return f"{run.order_folder}/completed.parquet" if may_have_blanks else self.table(wildcards)

    def leaves(self, wildcards: Any) -> list[str]:
        """In ascending order, or a long chain overflows the scheduler's stack."""
        run, block = self.run_of(wildcards), self.resources.steps_per_job
        if run.order_folder is None:
            return []
        if not isinstance(run.instance.spec, Simulated):
            self.checkpoints.ingest.get(instance=run.instance.folder)
        last = shape_of(run.instance)[1] - 1
        return [
            f"{run.order_folder}/leaf-{step}.parquet" for step in (*range(block, last, block), last)
        ]

    def report_inputs(self, wildcards: Any) -> list[str]:
        run = self.run_of(wildcards)
        return [run.edges, *run.bootstrap_files()]

    def report_key(self, wildcards: Any) -> str:
        run = self.run_of(wildcards)
        wanted = [getattr(run.instance.spec, key, None) for key in ("report", "effects")]
        return f"{run.folder} {run.bootstrap} {fingerprint(wanted)}"

    def _asked_for(self, rule: str) -> bool:
        return any(job.rule.name == rule for job in self.workflow.dag.jobs)
