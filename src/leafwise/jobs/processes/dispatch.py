"""Hands a rule's job to a worker process, which can be timed and killed."""

import json
import os
import subprocess
import sys
import threading
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from pydantic import TypeAdapter
from snakemake.exceptions import WorkflowError

from leafwise.jobs.processes.worker import Call
from leafwise.runtime.atomic import write_text

Body = Callable[..., None]
Process = subprocess.Popen[str]
_IDLE: dict[str, list[Process]] = defaultdict(list)  # by interpreter
_LOCK = threading.Lock()
_ANY: TypeAdapter[Any] = TypeAdapter(Any)


def dispatch(
    log: Any,
    conda_env: str | None,
    body: Body,
    *arguments: Any,
    warm_up: Body | None = None,
    timeout: float | None = None,
) -> None:
    """Run a function of `leafwise.jobs.bodies` under the job's own Python.

    The timeout starts after `warm_up`, which is given the first argument.
    A failure leaves `failure.json` beside `logs/`.
    """
    python = f"{conda_env}/bin/python" if conda_env else sys.executable
    with _LOCK:
        idle = _IDLE[python] = [own for own in _IDLE[python] if own.poll() is None]
        worker = _Worker(idle.pop() if idle else _start(python), Path(str(log)))
    worker.failure.unlink(missing_ok=True)
    try:
        if warm_up:
            worker.call(warm_up, arguments[:1], None)
        worker.call(body, arguments, timeout)
    finally:
        with _LOCK:
            _IDLE[python].append(worker.process)


class _Worker:
    """A process, while it serves one job."""

    def __init__(self, process: Process, log: Path) -> None:
        self.process, self.log, self.failure = process, log, log.parents[1] / "failure.json"

    def call(self, body: Body, arguments: tuple[Any, ...], timeout: float | None) -> None:
        call = Call(
            module=body.__module__,
            function=body.__name__,
            arguments=_ANY.dump_python(arguments, mode="json", exclude_unset=True),
            log=str(self.log.absolute()),
        )
        expired = threading.Event()
        clock = threading.Timer(timeout or threading.TIMEOUT_MAX, self._kill, [expired])
        clock.daemon = True
        clock.start()
        try:
            reason = self._ask(call)
        finally:
            clock.cancel()
            clock.join()
        if expired.is_set():
            self._fail("timeout", f"It did not finish within its timeout of {timeout:g} s.")
        if reason is not None:
            self._fail("failed", reason)

    def _ask(self, call: Call) -> str | None:
        assert self.process.stdin and self.process.stdout
        with suppress(BrokenPipeError):
            print(json.dumps(call), file=self.process.stdin, flush=True)
        if answer := self.process.stdout.readline():
            return json.loads(answer)
        status = self.process.wait()
        hint = "; out of memory, perhaps" if status == -9 else f"; see {self.log}"
        return f"Its process ended with status {status}{hint}."

    def _kill(self, expired: threading.Event) -> None:
        """With whatever it has started, such as a user's command."""
        expired.set()
        with suppress(psutil.NoSuchProcess):
            worker = psutil.Process(self.process.pid)
            for process in [worker, *worker.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        self.process.wait()

    def _fail(self, status: str, reason: str) -> None:
        write_text(self.failure, json.dumps({"status": status, "reason": reason}))
        with self.log.open("a") as file:
            print(reason, file=file)
        raise WorkflowError(reason)


def _start(python: str) -> Process:
    # A job's parallelism is its `threads`; the libraries must not add their own.
    limits = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    return subprocess.Popen(
        [python, "-P", "-u", str(Path(__file__).with_name("worker.py"))],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | limits,
    )
