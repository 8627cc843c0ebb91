"""A process that does one job after another, and so imports torch and numba only once.

It is started by its path, under the job's own Python, and imports the copy of leafwise that
it belongs to.
"""

import importlib
import importlib.util
import os
import pickle
import queue
import sys
import threading
import traceback
from pathlib import Path
from typing import Any, BinaryIO


def serve() -> None:
    package = Path(__file__).parents[2]
    spec = importlib.util.spec_from_file_location("leafwise", package / "__init__.py")
    assert spec and spec.loader
    sys.modules["leafwise"] = leafwise = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(leafwise)
    answers = os.fdopen(os.dup(1), "wb", buffering=0)
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    while True:
        pickle.dump(_do(answers, *pickle.loads(requests.get())), answers)


def _listen(requests: "queue.SimpleQueue[bytes]") -> None:
    """The pipe closes when the scheduler dies, however it dies, and no orphan writes on."""
    try:
        # Not sys.stdin, whose lock a forked process would wait for.
        with open(os.dup(0), "rb") as pipe:
            while True:
                requests.put(pickle.load(pipe))
    finally:
        os._exit(0)


def _do(
    answers: BinaryIO, job: str, arguments: tuple[Any, ...], log: str, warm_up: str | None
) -> str | None:
    """Answers once when the work starts. Returns the reason, if it fails."""
    from leafwise.errors import InputError

    try:
        with open(log, "w") as file:
            os.dup2(file.fileno(), 1)
            os.dup2(file.fileno(), 2)
        print(f"{job} under {sys.executable}, with {Path(__file__).parents[2]}", flush=True)
        module, name = job.split(".")
        jobs = importlib.import_module(f"leafwise.jobs.bodies.{module}")
        if warm_up:
            jobs.warm_up(warm_up)
        pickle.dump(Ellipsis, answers)
        getattr(jobs, name)(*arguments)
    except InputError as error:
        return str(error)
    except Exception as error:
        traceback.print_exc()
        return f"{type(error).__name__}: {error}"
    return None


if __name__ == "__main__":
    serve()
