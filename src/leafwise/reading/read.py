"""From a file or a DataFrame to named columns, with nothing yet interpreted."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pyarrow.parquet as pq

from leafwise.errors import InputError
from leafwise.reading.arff import is_arff, read_arff
from leafwise.reading.decoding import decode
from leafwise.reading.header import promote_header
from leafwise.reading.labelled import READERS, read_labelled
from leafwise.reading.sheets import read_sheet
from leafwise.reading.text import read_text
from leafwise.settings import Reading
from leafwise.table.limits import check_bytes, check_size
from leafwise.table.table import Decision

_AS_CSV = "Export the table as CSV."
_UNREAD = {
    ".rds .rda .rdata": ("R data", "Save it with write.csv() or arrow::write_parquet()."),
    ".pkl .pickle": ("a pickle, which could run code", "Save it with DataFrame.to_parquet()."),
    ".zip .7z .rar .tar .bz2 .xz": ("an archive", "Unpack it, and give the table inside."),
    ".json .jsonl .ndjson": ("JSON", _AS_CSV),
    ".xml .html .htm": ("a marked-up document", _AS_CSV),
    ".pdf .doc .docx .rtf": ("a document", "Copy its table into a spreadsheet."),
    ".db .sqlite .mdb .accdb .dbf": ("a database", _AS_CSV),
    ".mat .h5 .hdf5 .h5ad .nc .npy .npz": ("a file of arrays", _AS_CSV),
    ".feather .arrow": ("Arrow", "Save it as Parquet."),
    ".numbers .jmp .mtw .omv .jasp .spv": ("another program's own format", _AS_CSV),
}


class Columns(NamedTuple):
    frame: pd.DataFrame
    decisions: list[Decision]
    titles: dict[str, str]  # variable labels, or the texts of the questions


def read_columns(source: pd.DataFrame | str | Path, reading: Reading) -> Columns:
    if isinstance(source, pd.DataFrame):
        found = Columns(source, [], {})
    elif isinstance(source, str | Path):
        found = _read_file(Path(source), reading)
    else:
        raise InputError(f"The data must be a DataFrame or a path, not {type(source).__name__}.")
    check_size(*found.frame.shape)
    names = [
        " ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name).strip()
        for name in found.frame.columns
    ]
    names = [name or f"(column {place})" for place, name in enumerate(names, 1)]
    for name, times in Counter(names).items():
        if times > 1:
            places = ", ".join(str(place) for place, own in enumerate(names, 1) if own == name)
            raise InputError(f"Columns {places} have the duplicate name {name!r}. Rename them.")
    if not len(found.frame):
        raise InputError("The table has no rows.")
    return found._replace(frame=found.frame.set_axis(names, axis=1))


def _read_file(path: Path, reading: Reading) -> Columns:
    suffix, decisions = path.suffix.lower(), list[Decision]()
    for endings, (kind, advice) in _UNREAD.items():
        if suffix in endings.split():
            raise InputError(f"{path} is {kind}; leafwise does not read {suffix} files. {advice}")
    try:
        check_bytes(path.stat().st_size)
        if suffix in (".parquet", ".pq"):
            stored = pq.read_metadata(path)
            check_size(stored.num_rows, stored.num_columns)
            return Columns(pd.read_parquet(path), [], {})
        if suffix in READERS:
            frame, titles = read_labelled(path, reading.encoding)
            return Columns(frame, [], titles)
        if suffix in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
            grid = read_sheet(path, reading.sheet)
        elif is_arff(text := decode(path, reading.encoding, decisions)):
            return Columns(read_arff(text), decisions, {})
        else:
            grid = read_text(text, reading.separator)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
    except MemoryError:
        raise
    except Exception as error:  # each format's library has error types of its own
        raise InputError(f"{path} is truncated, or not a {suffix} file: {error}") from None
    frame, titles = promote_header(grid, reading.header, decisions)
    return Columns(frame, decisions, titles)
