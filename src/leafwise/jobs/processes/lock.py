"""Whether anything else is still writing to a folder.

The operating system frees this lock when its holder dies, which Snakemake's own lock files
cannot tell.
"""

import os
import shutil
import subprocess
from pathlib import Path

from filelock import FileLock, Timeout

from leafwise.errors import InputError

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
    command = ["squeue", "--me", "--noheader", "--format=%i\t%k\t%Z"]
    listed = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    jobs = [line.split("\t", 2) for line in listed.splitlines()]
    return [
        number
        for number, comment, place in jobs
        if comment.startswith("rule_") and os.path.realpath(place) == os.path.realpath(folder)
    ]
