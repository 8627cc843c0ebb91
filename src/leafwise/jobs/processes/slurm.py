"""What SLURM's queue says about a run's jobs."""

import subprocess
from collections.abc import AsyncIterator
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


def notice_purged_jobs(executor: Any) -> None:
    """SLURM forgets a job `MinJobAge` after its end, and the plugin then waits for it for ever.

    Such a job is handed back as finished. Snakemake fails it if its outputs are not there.
    """
    check = executor.check_active_jobs

    async def checked(jobs: list[Any]) -> AsyncIterator[Any]:
        active = [job async for job in check(jobs)]
        listed = queue("--states=all") if active else None
        known = {own.number for own in listed or ()}
        for job in active:
            is_elsewhere = any(map(job.job.resources.get, _OTHER_CLUSTER))
            if listed is None or is_elsewhere or job.external_jobid.split("_")[0] in known:
                yield job
            else:
                executor.report_job_success(job)

    executor.check_active_jobs = checked
