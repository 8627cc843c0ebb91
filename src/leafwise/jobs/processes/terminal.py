"""A run's progress in the terminal, in place of Snakemake's log, which goes on to its file."""

import itertools
import logging
import sys
from collections.abc import Callable

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn
from snakemake.common import NOTHING_TO_BE_DONE_MSG
from snakemake.logging import logger
from snakemake_interface_logger_plugins.common import LogEvent

_LINES = 10  # of failed jobs, and of progress where there is no terminal to hold a bar
_ON_FAILED_JOBS = ("RuleException", "Exiting because a job", "WorkflowError:\nAt least one job")


class Terminal(logging.Filter):
    """Sees every record on its way to the terminal, and lets few through."""

    is_wanted = False  # by `leafwise run`; plain Snakemake keeps its own output

    def __init__(self, when_idle: Callable[[], None]) -> None:
        super().__init__()
        self.when_idle, self.is_running, self.lines = when_idle, False, 0
        self.failures = itertools.count()
        columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn())
        self.bar = Progress(*columns, console=Console(stderr=True), transient=True)
        self.task = self.bar.add_task("Jobs", total=None)
        for handler in logger.handlers:
            if self.is_wanted and handler.name == "DefaultStreamHandler":
                handler.filters.insert(0, self)

    def start(self) -> None:
        self.is_running = True
        if self.is_wanted and sys.stderr.isatty():
            self.bar.start()

    def stop(self) -> None:
        if self.bar.live.is_started:
            self.bar.stop()

    def filter(self, record: logging.LogRecord) -> bool:
        event, told = getattr(record, "event", None), vars(record)
        if event == LogEvent.PROGRESS:
            self._advance(told["done"], told["total"])
        elif event == LogEvent.JOB_ERROR and next(self.failures) < _LINES:
            where = ", ".join(map(str, told.get("log") or ())) or "Snakemake's log"
            print(f"A job of the rule {told['rule_name']} failed: see {where}", file=sys.stderr)
        elif record.msg == NOTHING_TO_BE_DONE_MSG:
            print("Nothing to be done: every result is up to date.")
            self.when_idle()
        elif "Terminating processes" in str(record.msg):
            self.stop()
            return True
        is_about_a_job = event == LogEvent.JOB_ERROR or str(record.msg).startswith(_ON_FAILED_JOBS)
        least = logging.ERROR if self.is_running else logging.WARNING
        return record.levelno >= least and not is_about_a_job

    def _advance(self, done: int, total: int) -> None:
        self.bar.update(self.task, completed=done, total=total)
        if not self.bar.live.is_started and done * _LINES // total > self.lines:
            self.lines = done * _LINES // total
            print(f"{done} of {total} jobs done", file=sys.stderr)
