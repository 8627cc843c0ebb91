"""A process that does one job after another, and so imports torch and numba only once.

It is started by its path, under the job's own Python, and imports the copy of leafwise that
it belongs to. That Python may differ from the scheduler's, so the two exchange lines of JSON.
"""

import importlib
import importlib.util
import json
import os
import queue
import sys
import threading
import traceback
from functools import cache
from pathlib import Path
from typing import Any, TypedDict


class Call(TypedDict):
    module: str
    function: str
    arguments: list[Any]  # plain data, which the function's annotations turn back into objects
    log: str


def serve() -> None:
    """Answers each call with null, or with the reason why it failed."""
    package = Path(__file__).parents[2]
    spec = importlib.util.spec_from_file_location("leafwise", package / "__init__.py")
    assert spec and spec.loader
    sys.modules["leafwise"] = leafwise = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(leafwise)
    answers = os.fdopen(os.dup(1), "w")
    calls: queue.SimpleQueue[Call] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(calls,), daemon=True).start()
    while True:
        print(json.dumps(_do(calls.get())), file=answers, flush=True)


def _listen(calls: "queue.SimpleQueue[Call]") -> None:
    """The pipe closes when the scheduler dies, however it dies, and no orphan writes on."""
    try:
        # Not sys.stdin, whose lock a forked process would wait for.
        with open(os.dup(0), "rb") as pipe:
            for line in pipe:
                calls.put(json.loads(line))
    finally:
        os._exit(0)


def _do(call: Call) -> str | None:
    from leafwise.errors import InputError

    try:
        with open(call["log"], "w") as file:
            os.dup2(file.fileno(), 1)
            os.dup2(file.fileno(), 2)
        name = f"{call['module']}.{call['function']}"
        print(f"{name} under {sys.executable}, with {Path(__file__).parents[2]}", flush=True)
        _typed(call["module"], call["function"])(*call["arguments"])
    except InputError as error:
        return str(error)
    except Exception as error:
        traceback.print_exc()
        return f"{type(error).__name__}: {error}"
    return None


@cache
def _typed(module: str, function: str) -> Any:
    from pydantic import validate_call

    return validate_call(getattr(importlib.import_module(module), function))


if __name__ == "__main__":
    serve()
