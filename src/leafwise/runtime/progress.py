"""Progress bars for long work, shown only in a terminal."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_ONE_BAR = threading.Lock()


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[], None]]:
    """Yields the function that advances the bar. Work inside another bar gets none of its own."""
    in_front = threading.current_thread() is threading.main_thread() and sys.stderr.isatty()
    if not (in_front and _ONE_BAR.acquire(blocking=False)):
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import Progress

    try:
        with Progress(console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(description, total=total)
            yield lambda: bar.advance(task)
    finally:
        _ONE_BAR.release()
