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
from leafwise.table.scale import Scale
from leafwise.table.table import Decision, Skip, Table

FORMAT = 2


def check_format(version: object, path: str | Path) -> None:
    if version not in range(1, FORMAT + 1):
        raise InputError(
            f"{path} has format {version}, and this leafwise reads formats 1 to {FORMAT}. "
            "Upgrade leafwise to open it."
        )


def write_frame(path: str | Path, frame: pd.DataFrame, **about: Any) -> None:
    _write(path, pa.Table.from_pandas(frame, preserve_index=False), about)


def read_frame(path: str | Path) -> tuple[pd.DataFrame, dict[str, Any]]:
    stored, about = _read(path)
    return stored.to_pandas(use_threads=False), about


def write_table(path: str | Path, table: Table) -> None:
    """One column of codes per variable, then the row counts and whatever else the table has."""
    extras = [] if table.weights is None else [("weights", table.weights)]
    extras += [("clusters", key) for key in (() if table.clusters is None else table.clusters)]
    columns = [*zip(table.names, table.codes, strict=True), ("(count)", table.counts)]
    columns += [(f"({name})", values) for name, values in extras]
    columns += [(f"(value) {name}", values) for name, values in table.values.items()]
    if table.intervened is not None:
        columns += zip((f"(set) {name}" for name in table.names), table.intervened, strict=True)
    stored = pa.table([values for _, values in columns], [name for name, _ in columns])
    about = {
        **{part: getattr(table, part) for part in ("labels", "audit", "skips", "scales", "titles")},
        "extras": [name for name, _ in extras],
        "values": list(table.values),
    }
    _write(path, stored, about)


def read_table(path: str | Path) -> Table:
    """Format 1 has no scales, values or titles, so its variables are unordered."""
    stored, about = _read(path)
    columns = (column.to_numpy() for column in stored.columns)
    codes, counts = [next(columns) for _ in about["labels"]], next(columns)
    extras = [(name, next(columns)) for name in about["extras"]]
    values = {name: next(columns) for name in about.get("values", ())}
    keys, was_set = [own for name, own in extras if name == "clusters"], list(columns)
    return Table(
        names=tuple(stored.column_names[: len(codes)]),
        labels=tuple(map(tuple, about["labels"])),
        codes=np.array(codes),
        counts=counts.copy(),
        weights=dict(extras).get("weights"),
        intervened=np.array(was_set) if was_set else None,
        clusters=np.array(keys) if keys else None,
        audit=tuple(Decision(*decision) for decision in about["audit"]),
        skips=tuple(Skip(*skip) for skip in about.get("skips", ())),
        scales={
            name: Scale(kind, ranked, tuple(points), is_date)
            for name, (kind, ranked, points, is_date) in about.get("scales", {}).items()
        },
        values=values,
        titles=about.get("titles", {}),
    )


def table_digest(table: Table) -> str:
    kinds = [table.scale(variable)[:2] for variable in range(table.variables)]
    digest = hashlib.sha256(json.dumps([table.names, table.labels, kinds]).encode())
    parts = (table.codes, table.counts, table.weights, table.intervened, table.clusters)
    for part in (*parts, *table.values.values()):
        digest.update(b"-" if part is None else np.ascontiguousarray(part).data)
    return digest.hexdigest()


def _write(path: str | Path, stored: pa.Table, about: dict[str, Any]) -> None:
    metadata = {
        **(stored.schema.metadata or {}),
        "leafwise": json.dumps({"format": FORMAT, **about}),
    }
    with atomically(path) as partial:
        pq.write_table(
            stored.replace_schema_metadata(metadata),
            partial,
            compression="zstd",
            write_page_checksum=True,
        )


def _read(path: str | Path) -> tuple[pa.Table, dict[str, Any]]:
    with pq.ParquetFile(path, page_checksum_verification=True) as file:
        stored = file.read(use_threads=False)
    return stored, _about(stored.schema, path)


def _about(schema: pa.Schema, path: str | Path) -> dict[str, Any]:
    about = json.loads((schema.metadata or {}).get(b"leafwise", "{}"))
    check_format(about.pop("format", None), path)
    return about
