"""What each job asks of a cluster. Memory and time scale with the table and double on a retry."""

from collections.abc import Callable
from typing import Any

from leafwise.jobs.planning.plan import Instance, Plan, Run, shape_of
from leafwise.learners import learner_named

# Seconds for a million cells and one variable, several times what a two-core machine takes.
_SECONDS = {"mlp": 0.5, "quick": 20.0, "paper": 2000.0, "search": 0.5, "other": 20.0}


class Resources:
    """Each method is a Snakemake resource: a function of a job's wildcards."""

    def __init__(self, plan: Plan, on_cluster: Callable[[], bool]) -> None:
        """`on_cluster` is asked late: Snakemake picks its executor after reading the rules."""
        self.plan, self.on_cluster, self._cluster = plan, on_cluster, plan.config.cluster
        self.cpu_conda = str(plan.root / "envs" / "cpu.yaml")

    @property
    def steps_per_job(self) -> int:
        return self.plan.config.steps_per_job or (10 if self.on_cluster() else 1)

    def all(self) -> dict[str, Any]:
        return {
            "mem_mb": self.mem_mb,
            "runtime": self.runtime,
            "gpu": self.gpu,
            "slurm_partition": self.partition,
            "slurm_account": self._cluster.account or "",
        }

    def mem_mb(self, wildcards: Any, attempt: int) -> int:
        rows, variables = shape_of(self._subject(wildcards)[0])
        return int(2000 + rows * variables * 1e-4 + variables**2 * 1e-4) * 2 ** (attempt - 1)

    def runtime(self, wildcards: Any, attempt: int) -> int:
        """Minutes."""
        instance, run = self._subject(wildcards)
        rows, variables = shape_of(instance)
        rate = 0.1
        if run:
            method = run.variant.method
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
        run = self._subject(wildcards)[1]
        if run is None or run.variant.method.device == "cpu":
            return 0
        method = run.variant.method
        trains = learner_named(method.learner).uses_gpu
        if wildcards.get("order"):
            trains = bool(wildcards.get("step"))
        elif wildcards.get("last"):
            trains |= method.order == "score"
        return self._cluster.gpus if trains else 0

    def partition(self, wildcards: Any) -> str:
        return self._cluster.gpu_partition if self.gpu(wildcards) else self._cluster.partition or ""

    def conda(self, wildcards: Any) -> str:
        """The GPU environment only where a job can have a GPU: it is several gigabytes."""
        wanted = self.gpu(wildcards) and (self.on_cluster() or self.plan.config.device == "cuda")
        return str(self.plan.root / "envs" / "gpu.yaml") if wanted else self.cpu_conda

    def _subject(self, wildcards: Any) -> tuple[Instance, Run | None]:
        subject = self.plan.subject(wildcards)
        if isinstance(subject, Run):
            return subject.instance, None if wildcards.get("report") else subject
        return subject or next(iter(self.plan.instances.values())), None
