"""Parquet files that carry a format version and a JSON description."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from leafwise.errors import InputError
from leafwise.runtime.atomic import atomically
from leafwise.table.table import Decision, Skip, Table

FORMAT = 1


def check_format(version: object, path: str | Path) -> None:
    if version != FORMAT:
        raise InputError(
            f"{path} has format {version}, and this leafwise reads format {FORMAT}. "
            "Upgrade leafwise to open it."
        )


def write_frame(path: str | Path, frame: pd.DataFrame, **about: Any) -> None:
    _write(path, pa.Table.from_pandas(frame, preserve_index=False), about)


def read_frame(path: str | Path) -> tuple[pd.DataFrame, dict[str, Any]]:
    stored, about = _read(path)
    return stored.to_pandas(use_threads=False), about


def read_about(path: str | Path) -> dict[str, Any]:
    return _about(pq.read_schema(path), path)


def write_table(path: str | Path, table: Table) -> None:
    """One column of codes per variable, then the row counts and whatever else the table has."""
    columns = [*zip(table.names, table.codes, strict=True), ("(count)", table.counts)]
    extras = [name for name in ("weights", "clusters") if getattr(table, name) is not None]
    columns += [(f"({name})", getattr(table, name)) for name in extras]
    if table.intervened is not None:
        columns += zip((f"(set) {name}" for name in table.names), table.intervened, strict=True)
    stored = pa.table([values for _, values in columns], [name for name, _ in columns])
    about = {"labels": table.labels, "audit": table.audit, "skips": table.skips, "extras": extras}
    _write(path, stored, about)


def read_table(path: str | Path) -> Table:
    stored, about = _read(path)
    count, extras = len(about["labels"]), about["extras"]
    columns = [column.to_numpy() for column in stored.columns]
    was_set = columns[count + 1 + len(extras) :]
    return Table(
        names=tuple(stored.column_names[:count]),
        labels=tuple(map(tuple, about["labels"])),
        codes=np.array(columns[:count]),
        counts=columns[count].copy(),
        intervened=np.array(was_set) if was_set else None,
        audit=tuple(Decision(*decision) for decision in about["audit"]),
        skips=tuple(Skip(*skip) for skip in about.get("skips", ())),
        **dict(zip(extras, columns[count + 1 :], strict=False)),
    )


def table_digest(table: Table) -> str:
    digest = hashlib.sha256(json.dumps([table.names, table.labels]).encode())
    for part in (table.codes, table.counts, table.weights, table.intervened, table.clusters):
        digest.update(b"-" if part is None else np.ascontiguousarray(part).data)
    return digest.hexdigest()


def _write(path: str | Path, stored: pa.Table, about: dict[str, Any]) -> None:
    metadata = {
        **(stored.schema.metadata or {}),
        "leafwise": json.dumps({"format": FORMAT, **about}),
    }
    with atomically(path) as partial:
        pq.write_table(stored.replace_schema_metadata(metadata), partial, compression="zstd")


def _read(path: str | Path) -> tuple[pa.Table, dict[str, Any]]:
    with pq.ParquetFile(path) as file:
        stored = file.read(use_threads=False)
    return stored, _about(stored.schema, path)


def _about(schema: pa.Schema, path: str | Path) -> dict[str, Any]:
    about = json.loads((schema.metadata or {}).get(b"leafwise", "{}"))
    check_format(about.pop("format", None), path)
    return about
