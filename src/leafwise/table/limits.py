"""The largest tables that leafwise accepts."""

from leafwise.errors import InputError

MAX_ROWS = 20_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 500_000_000
MAX_LEVELS = 250
MAX_INDIVIDUALS = 1_000_000_000  # the sum of a `counts` column
MAX_BYTES = 2_000_000_000  # of a file, unpacked


def check_size(rows: int, columns: int, subject: str = "The table") -> None:
    for size, limit, unit in (
        (columns, MAX_COLUMNS, "columns"),
        (rows, MAX_ROWS, "rows"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if size > limit:
            raise InputError(f"{subject} has {size:,} {unit}; the limit is {limit:,}.")


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"The file holds more than the limit of {MAX_BYTES:,} bytes, unpacked.")
