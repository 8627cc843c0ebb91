"""Hands a rule's job to a worker process, which can be timed and killed."""

import json
import os
import pickle
import select
import subprocess
import sys
import threading
from collections import defaultdict
from pathlib import Path
from typing import Any

from snakemake.exceptions import WorkflowError

from leafwise.runtime.atomic import write_text

_IDLE: dict[str, list[subprocess.Popen[bytes]]] = defaultdict(list)  # by interpreter
_LOCK = threading.Lock()


def dispatch(
    job: str,
    *arguments: Any,
    log: Any,
    conda_env: str | None,
    warm_up: str | None = None,
    timeout: float | None = None,
) -> None:
    """Call `leafwise.jobs.bodies.<job>`. A failure leaves `failure.json` beside `logs/`."""
    python = f"{conda_env}/bin/python" if conda_env else sys.executable
    failure = Path(str(log)).parents[1] / "failure.json"
    failure.unlink(missing_ok=True)
    with _LOCK:
        _IDLE[python] = [worker for worker in _IDLE[python] if worker.poll() is None]
        worker = _IDLE[python].pop() if _IDLE[python] else _start(python)
    status, reason = _ask(worker, (job, arguments, os.path.abspath(str(log)), warm_up), timeout)
    with _LOCK:
        _IDLE[python].append(worker)
    if reason is not None:
        write_text(failure, json.dumps({"status": status, "reason": reason}))
        with open(str(log), "a") as file:
            print(reason, file=file)
        raise WorkflowError(reason)


def _start(python: str) -> subprocess.Popen[bytes]:
    # A job's parallelism is its `threads`; the libraries must not add their own.
    limits = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    return subprocess.Popen(
        [python, "-P", "-u", str(Path(__file__).with_name("worker.py"))],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
        env=os.environ | limits,
    )


def _ask(
    worker: subprocess.Popen[bytes], request: tuple[Any, ...], timeout: float | None
) -> tuple[str, str | None]:
    assert worker.stdin and worker.stdout
    try:
        # Wrapped, so that the worker's listening thread imports nothing while it unpacks.
        pickle.dump(pickle.dumps(request), worker.stdin)
        answer = pickle.load(worker.stdout)
        if answer is Ellipsis:
            if not select.select([worker.stdout], [], [], timeout)[0]:
                worker.kill()
                worker.wait()
                return "timeout", f"It did not finish within its timeout of {timeout:g} s."
            answer = pickle.load(worker.stdout)
        return "failed", answer
    except (EOFError, BrokenPipeError):
        return "failed", f"Its process was killed (status {worker.wait()}); out of memory, perhaps."
