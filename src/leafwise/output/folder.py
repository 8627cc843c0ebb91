"""A result's folder. `docs/outputs.md` describes the format."""

import json
import math
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from leafwise.errors import InputError
from leafwise.output import exports
from leafwise.output.findings import Findings
from leafwise.runtime.atomic import write_text
from leafwise.table.store import (
    FORMAT,
    check_format,
    read_frame,
    read_table,
    table_digest,
    write_frame,
    write_table,
)

STEPS = "steps"  # Discrete SCORE's checkpoints
_CLAIMS = ".leafwise-files"
_FRAMES = (
    "edges",
    "probabilities",
    "hidden",
    "network",
    "steps",
    "absent",
    "randomness",
    "effects",
)
_TABLES = (
    "edges.csv",
    "order.csv",
    "audit.csv",
    "probabilities.csv",
    "hidden.csv",
    "absent.csv",
    "effects.csv",
)
_EXPORTS = (
    *("report.html", "graph.svg", "graph.pdf", "graph.dot", "graph.graphml", "graph.dagitty"),
    *("model.bif", "model_names.csv"),
)
_STORED = tuple(f"data/{name}.parquet" for name in ("table", "filled", *_FRAMES))
FILES = (*_TABLES, *_EXPORTS, *_STORED, "result.json")


def refuse_foreign(folder: Path, names: Iterable[str]) -> set[str]:
    """Refuse if one of these exists and leafwise did not write it. Returns those it did write."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder.")
    listing = folder / _CLAIMS
    claimed = set(listing.read_text(encoding="utf-8").splitlines()) if listing.exists() else set()
    for name in names:
        if name not in claimed and (folder / name).exists():
            raise InputError(
                f"{folder / name} exists, and leafwise did not write it. Move it, or choose "
                "another folder."
            )
    return claimed


def claim(folder: Path, names: Iterable[str]) -> None:
    names = set(names)
    _list_claims(folder, refuse_foreign(folder, names) | names)


def write_folder(result: Findings, folder: Path, report: bool) -> list[str]:
    refuse_foreign(folder, FILES)
    contents, left_out = _contents(result, report)
    folder.mkdir(parents=True, exist_ok=True)
    # Everything is written aside first, so a full disk leaves the old result whole.
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as temporary:
        aside = Path(temporary)
        for name, content in contents.items():
            (aside / name).write_bytes(content.encode() if isinstance(content, str) else content)
        write_table(aside / "data/table.parquet", result.table)
        if _has_filled(result):
            write_table(aside / "data/filled.parquet", result.filled)
        for name in _FRAMES:
            if (frame := getattr(result, name)) is not None:
                write_frame(aside / f"data/{name}.parquet", frame)
        written = [name for name in FILES if (aside / name).exists()]
        claim(folder, written)
        (folder / "data").mkdir(exist_ok=True)
        # `result.json` goes first and returns last: a folder that has it is never a mixture.
        (folder / "result.json").unlink(missing_ok=True)
        for name in FILES:
            if name in written:
                (aside / name).replace(folder / name)
            else:
                (folder / name).unlink(missing_ok=True)
    _list_claims(folder, refuse_foreign(folder, ()) - set(FILES) | set(written))
    return left_out


def read_folder(folder: Path) -> dict[str, Any]:
    """The fields of the `Findings` that were written there."""
    try:
        about = json.loads((folder / "result.json").read_bytes())
        check_format(about.get("format"), folder)
        frames = {
            name: read_frame(folder / f"data/{name}.parquet")[0]
            for name in _FRAMES
            if name in about["frames"]
        }
        table = read_table(folder / "data/table.parquet")
        filled = read_table(folder / "data/filled.parquet") if about.get("filled") else table
        if about["format"] == 1:
            frames |= _from_format_1(frames["edges"])
        return {
            "table": table,
            "filled": filled,
            **frames,
            **{k: about[k] for k in ("order", "notes", "record")},
        }
    except InputError:
        raise
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"{folder} does not hold a whole leafwise result: {error}") from None


def _from_format_1(edges: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """It has no probabilities and no factors, and its arrows took nothing to be hidden."""
    relation = edges.compelled.map({True: "causes", False: "open"}).astype("str")
    reason = "Stored in format 1, whose arrows assume that nothing is hidden. Run it again."
    text, numbers = edges.source[:0], edges.strength[:0]
    return {
        "edges": edges.assign(relation=relation, probability=math.nan, reason=reason),
        "network": edges[["source", "target", "strength", "imposed"]],
        "probabilities": pd.DataFrame({"source": text, "target": text, "probability": numbers}),
        "hidden": pd.DataFrame({"factor": text, "variable": text, "strength": numbers}),
    }


def _has_filled(result: Findings) -> bool:
    return table_digest(result.filled) != table_digest(result.table)


def _contents(result: Findings, report: bool) -> tuple[dict[str, str | bytes], list[str]]:
    about = {
        "format": FORMAT,
        "order": result.order,
        "notes": result.notes,
        "frames": [name for name in _FRAMES if getattr(result, name) is not None],
        "filled": _has_filled(result),
        "record": result.record,
    }
    order = pd.DataFrame({"position": range(1, len(result.order) + 1), "variable": result.order})
    frames = [
        (name, order if name == "order.csv" else getattr(result, name[:-4])) for name in _TABLES
    ]
    texts = {name: exports.csv(frame) for name, frame in frames if frame is not None}
    texts["result.json"] = json.dumps(about, indent=2) + "\n"
    if not report:
        return {**texts}, []
    from leafwise.output.presentation import presented_files

    files, notes = presented_files(result)
    return texts | files, notes


def _list_claims(folder: Path, names: set[str]) -> None:
    write_text(folder / _CLAIMS, "".join(f"{name}\n" for name in sorted(names)))
