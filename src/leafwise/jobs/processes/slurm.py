"""What SLURM's queue says about a run's jobs."""

import subprocess
from collections.abc import AsyncIterator, Callable
from typing import Any, NamedTuple

_PATIENCE = 60  # seconds for an answer from the controller
_OTHER_CLUSTER = ("slurm_cluster", "cluster", "clusters")  # resources that send a job elsewhere


class Queued(NamedTuple):
    number: str
    comment: str
    folder: str


def queue(*options: str) -> list[Queued] | None:
    """This user's jobs, or None if `squeue` failed: that is no evidence that there are none."""
    command = ["squeue", "--me", "--all", "--noheader", "--format=%F\t%k\t%Z", *options]
    try:
        listed = subprocess.check_output(command, text=True, timeout=_PATIENCE)
    except (OSError, subprocess.SubprocessError):
        return None
    return [Queued(*line.split("\t", 2)) for line in listed.splitlines()]


def notice_lost_jobs(executor: Any) -> None:
    """The plugin waits for ever on two kinds of job, so its check is wrapped.

    One is a job that SLURM has forgotten, `MinJobAge` after its end. That is handed back as
    finished, and Snakemake fails it if its outputs are not there. The other is any job at all once
    a query has failed: the plugin then drops it from those that it watches.
    """
    check, ended = executor.check_active_jobs, set[str]()

    def noting(report: Callable[..., None]) -> Callable[..., None]:
        def noted(job: Any, *arguments: Any, **details: Any) -> None:
            ended.add(job.external_jobid)
            report(job, *arguments, **details)

        return noted

    async def checked(jobs: list[Any]) -> AsyncIterator[Any]:
        async for _ in check(jobs):
            pass
        active = [job for job in jobs if job.external_jobid not in ended]
        listed = queue("--states=all") if active else None
        known = {own.number for own in listed or ()}
        for job in active:
            is_elsewhere = any(map(job.job.resources.get, _OTHER_CLUSTER))
            if listed is None or is_elsewhere or job.external_jobid.split("_")[0] in known:
                yield job
            else:
                executor.report_job_success(job)

    executor.report_job_success = noting(executor.report_job_success)
    executor.report_job_error = noting(executor.report_job_error)
    executor.check_active_jobs = checked
