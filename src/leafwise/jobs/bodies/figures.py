"""The jobs that draw stored metrics."""

from pathlib import Path

from leafwise.runtime.threads import process_map
from leafwise.table.store import read_frame

Source = tuple[Path, Path, bool]  # the metrics, the folder, and whether to mark published values


def draw(results: Path, threads: int) -> None:
    _draw_all([_own(results)], threads)


def redraw(results: Path, reference: Path, threads: int) -> None:
    """This folder's metrics, if it has any, and the reference results of the package."""
    sources = [_own(results)] if _own(results)[0].exists() else []
    for path in sorted(reference.glob("*.parquet")):
        sources.append((path, results / "reference-figures" / path.stem, path.stem == "paper"))
    _draw_all(sources, threads)


def _own(results: Path) -> Source:
    return results / "metrics.parquet", results / "figures", False


def _draw_all(sources: list[Source], threads: int) -> None:
    from leafwise.jobs.plots.panels import draw_dataset

    work = [
        (rows, folder, with_published)
        for path, folder, with_published in sources
        for _, rows in read_frame(path)[0].query("status == 'ok'").groupby("dataset")
    ]
    processes = max(min(threads, len(work)), 1)
    list(process_map(lambda k: draw_dataset(*work[k]), range(len(work)), processes, may_fork=True))
