"""From a file or a DataFrame to named columns, with nothing yet interpreted."""

import zipfile
from collections import Counter
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq

from leafwise.errors import InputError, unknown_name
from leafwise.reading.header import promote_header
from leafwise.reading.text import read_text
from leafwise.settings import Reading
from leafwise.table.limits import check_bytes, check_size
from leafwise.table.table import Decision


def read_columns(
    source: pd.DataFrame | str | Path, reading: Reading
) -> tuple[pd.DataFrame, list[Decision]]:
    decisions: list[Decision] = []
    if isinstance(source, pd.DataFrame):
        frame = source
    elif isinstance(source, str | Path):
        frame = _read_file(Path(source), reading, decisions)
    else:
        raise InputError(f"The data must be a DataFrame or a path, not {type(source).__name__}.")
    check_size(*frame.shape)
    names = [
        " ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name).strip()
        for name in frame.columns
    ]
    names = [name or f"(column {place})" for place, name in enumerate(names, 1)]
    for name, times in Counter(names).items():
        if times > 1:
            places = ", ".join(str(place) for place, own in enumerate(names, 1) if own == name)
            raise InputError(f"Columns {places} have the duplicate name {name!r}. Rename them.")
    if not len(frame):
        raise InputError("The table has no rows.")
    return frame.set_axis(names, axis=1), decisions


def _read_file(path: Path, reading: Reading, decisions: list[Decision]) -> pd.DataFrame:
    suffix = path.suffix.lower()
    try:
        check_bytes(path.stat().st_size)
        if suffix in (".parquet", ".pq"):
            stored = pq.read_metadata(path)
            check_size(stored.num_rows, stored.num_columns)
            return pd.read_parquet(path)
        if suffix == ".dta":
            return _read_stata(path)
        spreadsheet = suffix in (".xlsx", ".xlsm", ".xls", ".ods")
        grid = _read_sheet(path, reading.sheet) if spreadsheet else read_text(path, reading)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
    except MemoryError:
        raise
    except Exception as error:  # each format's library has error types of its own
        raise InputError(f"{path} is truncated, or not a {suffix} file: {error}") from None
    return promote_header(grid, reading.header, decisions)


def _read_stata(path: Path) -> pd.DataFrame:
    try:
        return pd.read_stata(path, order_categoricals=False)  # the codes need not be an order
    except ValueError:  # two codes share a label, which pandas refuses
        return pd.read_stata(path, convert_categoricals=False)


def _read_sheet(path: Path, sheet: str | None) -> pd.DataFrame:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_bytes(sum(member.file_size for member in archive.infolist()))
    with pd.ExcelFile(path, engine="calamine") as book:
        names = list(map(str, book.sheet_names))
        if sheet is not None and sheet not in names:
            raise unknown_name("sheet", sheet, names)
        grids = pd.read_excel(
            book, [sheet] if sheet else names, header=None, dtype=object, na_filter=False
        )
    tables = {name: grid for name, grid in grids.items() if min(grid.shape) > 1} or grids
    if len(tables) > 1:
        raise InputError(f"The sheets {', '.join(tables)} all hold tables. Name one with `sheet`.")
    return next(iter(tables.values())).map(str).astype("category")
