"""Whether anything else is still writing to a folder.

The operating system frees this lock when its holder dies, which Snakemake's own lock files
cannot tell.
"""

import shutil
from pathlib import Path

from filelock import FileLock, Timeout

from leafwise.errors import InputError
from leafwise.jobs.processes.slurm import queue

_HELD: dict[Path, FileLock] = {}


def hold_folder(folder: Path) -> None:
    """Lock the folder until this process ends."""
    path = folder.resolve() / ".snakemake" / "leafwise.lock"
    if path in _HELD:
        return
    path.parent.mkdir(exist_ok=True)
    lock = FileLock(path, thread_local=False)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another run is working in {folder}. Wait for it, or stop it.") from None
    _HELD[path] = lock
    if jobs := _cluster_jobs(folder):
        raise InputError(
            f"Cluster jobs of an earlier run still write to {folder}. "
            f"Wait for them, or run: scancel {' '.join(jobs)}"
        )


def _cluster_jobs(folder: Path) -> list[str]:
    if not (folder / ".snakemake" / "slurm_logs").exists() or not shutil.which("squeue"):
        return []
    if (jobs := queue()) is None:
        raise InputError(
            f"squeue failed, so jobs of an earlier run may still write to {folder}. "
            "Try again when it answers."
        )
    return [
        job.number
        for job in jobs
        if job.comment.startswith("rule_") and Path(job.folder).resolve() == folder.resolve()
    ]
