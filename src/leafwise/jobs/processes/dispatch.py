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

Process = subprocess.Popen[str]
_IDLE: dict[str, list[Process]] = defaultdict(list)  # by interpreter
_LOCK = threading.Lock()
_ANY: TypeAdapter[Any] = TypeAdapter(Any)


class Worker:
    """One job's hold on a process under the job's own Python. Use it in a `with` statement."""

    def __init__(self, log: Any, conda_env: str | None) -> None:
        self.python = f"{conda_env}/bin/python" if conda_env else sys.executable
        self.log = Path(str(log))
        self.failure = self.log.parents[1] / "failure.json"

    def __enter__(self) -> "Worker":
        self.failure.unlink(missing_ok=True)
        with _LOCK:
            idle = _IDLE[self.python] = [own for own in _IDLE[self.python] if own.poll() is None]
            self.process = idle.pop() if idle else _start(self.python)
        return self

    def __exit__(self, *error: object) -> None:
        with _LOCK:
            _IDLE[self.python].append(self.process)

    def call(
        self, body: Callable[..., None], *arguments: Any, timeout: float | None = None
    ) -> None:
        """Run a function of `leafwise.jobs.bodies`. A failure leaves `failure.json` by `logs/`."""
        plain = _ANY.dump_python(arguments, mode="json", exclude_unset=True)
        call = Call(
            module=body.__module__,
            function=body.__name__,
            arguments=plain,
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
