"""A spreadsheet, as a grid of strings with the header still in it."""

import re
import zipfile
from pathlib import Path
from typing import Any

import pandas as pd
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from leafwise.errors import InputError, unknown_name
from leafwise.reading.column import as_text
from leafwise.table.limits import check_bytes

Rows = list[list[Any]]
_LAST_CELL = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')


def read_sheet(path: Path, sheet: str | None) -> pd.DataFrame:
    mostly_empty = zipfile.is_zipfile(path) and _is_mostly_empty(path)
    merges = path.suffix.lower() in (".xlsx", ".xlsm", ".xls")  # calamine reads no others'
    with CalamineWorkbook.from_path(path) as book:
        if sheet is not None and sheet not in book.sheet_names:
            raise unknown_name("sheet", sheet, book.sheet_names)
        shown = [
            own.name for own in book.sheets_metadata if own.visible == SheetVisibleEnum.Visible
        ]
        grids = {
            name: _streamed(path, name)
            if mostly_empty
            else _unmerged(book.get_sheet_by_name(name, load_merged_cells=merges))
            for name in ([sheet] if sheet else shown)
        }
    tables = {name: rows for name, rows in grids.items() if len(rows) > 1 and len(rows[0]) > 1}
    if len(tables) > 1:
        raise InputError(f"The sheets {', '.join(tables)} all hold tables. Name one with `sheet`.")
    grid = pd.DataFrame(next(iter((tables or grids).values())), dtype=object)
    return grid.map(as_text).astype("category")


def _is_mostly_empty(path: Path) -> bool:
    """One stray cell far from the table would make calamine allocate every cell between."""
    with zipfile.ZipFile(path) as archive:
        check_bytes(sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            with archive.open(member) as part:
                last = _LAST_CELL.search(part.read(4096))
            letters = last[1][::-1] if last else b""
            columns = sum(26**k * (letter - ord("@")) for k, letter in enumerate(letters))
            if last and columns * int(last[2]) > member.file_size:
                return True
    return False


def _streamed(path: Path, name: str) -> Rows:
    """Only the rows and columns that hold something."""
    import openpyxl

    book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    book[name].reset_dimensions()
    rows = filter(None, book[name].iter_rows(values_only=True))
    cells = [{k: value for k, value in enumerate(row) if value is not None} for row in rows]
    book.close()
    columns = sorted(set().union(*cells))
    return [[row.get(column, "") for column in columns] for row in cells if row]


def _unmerged(sheet: Any) -> Rows:
    """A cell merged downwards holds its value in each row. One merged sideways is a heading."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows
