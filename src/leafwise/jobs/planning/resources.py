"""What each job asks of a cluster. Memory and time scale with the table and double on a retry."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from leafwise.jobs.planning.plan import Instance, Plan, Run, shape_of
from leafwise.jobs.planning.variants import Own
from leafwise.learners import learner_named
from leafwise.ordering.score.schedule import gains_from_gpu

# Seconds for a million cells and one variable, several times what a two-core machine takes.
_SECONDS = {"mlp": 0.5, "quick": 20.0, "paper": 2000.0, "search": 0.5, "other": 20.0}
_OUTSIDE_SECONDS = 3600


class Resources:
    """Each method is a Snakemake resource: a function of a job's wildcards."""

    def __init__(
        self, plan: Plan, on_cluster: Callable[[], bool], defaults: Mapping[str, Any]
    ) -> None:
        """`on_cluster` is asked late: Snakemake picks its executor after reading the rules.

        A rule's resource beats `--default-resources` even when it is empty, so the `defaults`
        stand in wherever the config is silent.
        """
        self.plan, self.on_cluster, self._cluster = plan, on_cluster, plan.config.cluster
        self._partition = self._cluster.partition or defaults.get("slurm_partition") or ""
        self._account = self._cluster.account or defaults.get("slurm_account") or ""
        self.cpu_conda = str(plan.root / "envs" / "cpu.yaml")

    @property
    def steps_per_job(self) -> int:
        return self.plan.config.steps_per_job or (10 if self.on_cluster() else 1)

    def light(self) -> dict[str, Any]:
        """For the jobs that run beside the scheduler."""
        return {"mem_mb": 1000, "runtime": 10}

    def all(self) -> dict[str, Any]:
        return {
            "mem_mb": self.mem_mb,
            "runtime": self.runtime,
            "gpu": self.gpu,
            "slurm_partition": self.partition,
            "slurm_account": self._account,
        }

    def mem_mb(self, wildcards: Any, attempt: int) -> int:
        rows, variables = shape_of(self._subject(wildcards)[0])
        return int(2000 + rows * variables * 1e-4 + variables**2 * 1e-4) * 2 ** (attempt - 1)

    def runtime(self, wildcards: Any, attempt: int) -> int:
        """Minutes."""
        instance, run = self._subject(wildcards)
        rows, variables = shape_of(instance)
        rate = 0.1
        if run and not isinstance(run.variant, Own):  # its speed is unknown
            return math.ceil((run.variant.timeout or _OUTSIDE_SECONDS) / 60 + 10) * 2 ** (
                attempt - 1
            )
        if run:
            method = run.method
            training = method.ordering.training
            step = _SECONDS["mlp" if method.ordering.estimator == "mlp" else training.preset]
            rate = _SECONDS.get(method.learner, _SECONDS["other"])
            if wildcards.get("order"):
                rate = step * self.steps_per_job
            elif wildcards.get("last"):
                rate += step * variables * (method.order == "score")
                rate *= int(wildcards.last) - int(wildcards.first)
        minutes = min(10 + rate * rows * variables**2 / 1e6 / 60, 24 * 60)
        return int(minutes) * 2 ** (attempt - 1)

    def gpu(self, wildcards: Any) -> int:
        """Only a job that gains from one, unless its method insists."""
        instance, run = self._subject(wildcards)
        if run is None or not isinstance(run.variant, Own) or run.method.device == "cpu":
            return 0
        method = run.method
        orders = wildcards.get("step") or (wildcards.get("last") and run.order_folder)
        if method.device == "cuda":
            wanted = orders or (wildcards.get("run") and learner_named(method.learner).uses_torch)
        else:
            wanted = orders and gains_from_gpu(method.ordering, *shape_of(instance))
        return self._cluster.gpus if wanted else 0

    def partition(self, wildcards: Any) -> str:
        return self._cluster.gpu_partition if self.gpu(wildcards) else self._partition

    def conda(self, wildcards: Any) -> str:
        """The GPU environment only where a job can have a GPU: it is several gigabytes."""
        wanted = self.gpu(wildcards) and (self.on_cluster() or self.plan.config.device == "cuda")
        return str(self.plan.root / "envs" / "gpu.yaml") if wanted else self.cpu_conda

    def _subject(self, wildcards: Any) -> tuple[Instance, Run | None]:
        subject = self.plan.subject(wildcards)
        if isinstance(subject, Run):
            return subject.instance, None if wildcards.get("report") else subject
        return subject or next(iter(self.plan.instances.values())), None
