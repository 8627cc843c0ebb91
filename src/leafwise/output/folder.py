"""A result's folder. `docs/outputs.md` describes the format."""

import hashlib
import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from leafwise.errors import InputError
from leafwise.output import exports
from leafwise.output.findings import Findings
from leafwise.output.replacing import check_folder, current, replacing
from leafwise.runtime.provenance import file_digest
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


def write_folder(result: Findings, folder: Path, report: bool) -> list[str]:
    check_folder(folder, FILES)
    contents, left_out = _contents(result, report)
    frames = {name: own for name in _FRAMES if (own := getattr(result, name)) is not None}
    tables = {"table": result.table}
    if table_digest(result.filled) != table_digest(result.table):
        tables["filled"] = result.filled
    with replacing(folder, FILES) as aside:
        for name, content in contents.items():
            (aside / name).write_bytes(content.encode() if isinstance(content, str) else content)
        for name, table in tables.items():
            write_table(aside / _stored(name), table)
        for name, frame in frames.items():
            write_frame(aside / _stored(name), frame)
        about = {
            "format": FORMAT,
            "order": result.order,
            "notes": result.notes,
            "frames": list(frames),
            "filled": "filled" in tables,
            "record": result.record,
            "checksums": {
                own: file_digest(aside / own) for own in map(_stored, [*tables, *frames])
            },
        }
        text = json.dumps({**about, "checksum": _checksum(about)}, indent=2)
        (aside / "result.json").write_text(text + "\n")
    return left_out


def read_folder(folder: Path) -> dict[str, Any]:
    """The fields of the `Findings` that were written there. Older folders have no checksums."""
    with _reading(current(folder, "result.json")) as path:
        about = json.loads(path.read_bytes())
        stated = about.pop("checksum", None)
        check_format(about.get("format"), path)
        _refuse_damage(path, _checksum(about), stated)
        fields = {key: about[key] for key in ("order", "notes", "record")}
        frames, checksums = set(about["frames"]) & set(_FRAMES), about.get("checksums", {})
    for name in ("table", *["filled"] * about.get("filled", False), *frames):
        with _reading(current(folder, _stored(name))) as path:
            _refuse_damage(path, file_digest(path), checksums.get(_stored(name)))
            fields[name] = read_frame(path)[0] if name in frames else read_table(path)
    fields.setdefault("filled", fields["table"])
    return fields | _from_format_1(fields["edges"]) if about["format"] == 1 else fields


@contextmanager
def _reading(path: Path) -> Iterator[Path]:
    try:
        yield path
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is not part of a whole leafwise result: {error}") from None


def _refuse_damage(path: Path, found: str, stated: str | None) -> None:
    if stated not in (None, found):
        raise InputError(
            f"{path} is damaged, or was changed after it was saved: its checksum differs. "
            "Restore it from a copy, or run the analysis again."
        )


def _checksum(about: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(about).encode()).hexdigest()


def _stored(name: str) -> str:
    return f"data/{name}.parquet"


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


def _contents(result: Findings, report: bool) -> tuple[dict[str, str | bytes], list[str]]:
    order = pd.DataFrame({"position": range(1, len(result.order) + 1), "variable": result.order})
    frames = [
        (name, order if name == "order.csv" else getattr(result, name[:-4])) for name in _TABLES
    ]
    texts = {name: exports.csv(frame) for name, frame in frames if frame is not None}
    if not report:
        return {**texts}, []
    from leafwise.output.presentation import presented_files

    files, notes = presented_files(result)
    return texts | files, notes
