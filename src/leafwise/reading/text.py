"""Delimited text, as a grid of strings with the header still in it."""

import csv
import gzip
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv as pa_csv
from bs4 import UnicodeDammit

from leafwise.errors import InputError
from leafwise.settings import Reading
from leafwise.table.limits import check_bytes, check_size

_SEPARATORS = "\t;|, "  # where two fit, the earlier is the likelier to be no part of a value


def read_text(path: Path, reading: Reading) -> pd.DataFrame:
    text = _decode(path, reading.encoding)
    separator = reading.separator or _find_separator(text[: 1 << 20])
    head = list(islice(_records(text[: 1 << 22], separator), 200))
    width = Counter(len(fields) for _, fields in head[:-1] or head).most_common(1)[0][0]
    check_size(text.count("\n"), width)
    # Above the first full line stand titles, and R's header, which lacks its row names' name.
    first = next(place for place, (_, fields) in enumerate(head) if len(fields) == width)
    above = head[first - 1][1] if first else []
    row_names = [fields[0] for _, fields in head[first:]]
    from_r = len(above) == width - 1 > 1 and len(set(row_names)) == len(row_names)
    if not from_r and sum(map(bool, above)) > max(2, width // 2):
        raise _ragged(head[first - 1][0], len(above), width)
    start = head[first - 1][0] if first else 0
    body = re.split(r"\r\n|\r|\n", text, maxsplit=start)[-1] if start else text
    grid = _parse(body, separator, width, start)
    _check_ending(text, grid[width - 1])
    if from_r:
        header = pd.DataFrame([["", *above]])
        grid = pd.concat([header, grid.astype("str")], ignore_index=True).astype("category")
    return grid


def _parse(body: str, separator: str, width: int, skipped: int) -> pd.DataFrame:
    if body.count('"') % 2:  # the parser would let an open quote swallow the rest of the file
        _check_records(body, separator, width, skipped)
    tidy = body
    if separator == " " and any(run in body for run in ("  ", "\t", " \r", " \n", "\n ")):
        tidy = re.sub(r'(?m)("[^"]*")|^[ \t]+|[ \t]+(?=[ \t\r\n]|\Z)', r"\1", body).replace(
            "\t", " "
        )
    elif separator != " " and f'{separator} "' in body[: 1 << 20]:
        tidy = re.sub(rf'("[^"]*")|(?<={re.escape(separator)}) +(?=")', r"\1", body)
    names, label = list(map(str, range(width))), pa.dictionary(pa.int32(), pa.string())
    try:
        parsed = pa_csv.read_csv(
            pa.BufferReader(tidy.encode()),
            pa_csv.ReadOptions(column_names=names, block_size=1 << 24, use_threads=False),
            pa_csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                invalid_row_handler=lambda row: (
                    "error" if row.text.strip(f"{separator} \t\x1a") else "skip"
                ),
            ),
            pa_csv.ConvertOptions(column_types=dict.fromkeys(names, label)),
        )
    except pa.ArrowInvalid:
        _check_records(body, separator, width, skipped)
        raise
    return parsed.to_pandas(use_threads=False).set_axis(range(width), axis=1)


def _decode(path: Path, encoding: str | None) -> str:
    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
        size = lines = 0
        while chunk := file.read(1 << 24):  # measured before any of it is kept
            size, lines = size + len(chunk), lines + chunk.count(b"\n")
            check_bytes(size)
            check_size(lines - 1, 1)
        file.seek(0)
        raw = file.read()
    if not raw.strip(b" \t\r\n\0\xef\xbb\xbf\xff\xfe"):
        raise InputError("The file is empty: it has no rows.")
    given = [encoding] if encoding else []
    decoded = UnicodeDammit(raw, given, user_encodings=["utf-8", "cp1252"])
    text = decoded.unicode_markup or ""
    if (
        decoded.contains_replacement_characters
        or "\0" in text
        or len(re.findall("[\x01-\x08\x0e-\x19]", text[:4096])) > 8
    ):
        raise InputError(
            "This is a binary file, or text in an unusual encoding. Give it the ending of its "
            "format (.gz, .xlsx, .parquet, .dta), or name its `encoding`."
        )
    return text


def _records(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each record that is not blank, with the number of its last line."""
    lines: Iterator[str] = io.StringIO(text, newline="")
    if separator == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        yield from ((reader.line_num, row) for row in reader if "".join(row).strip())
    except csv.Error:
        raise InputError(f"A quote before line {reader.line_num} is never closed.") from None


def _find_separator(text: str) -> str:
    def regularity(separator: str) -> float:
        try:
            widths = Counter(len(row) for _, row in islice(_records(text, separator), 200))
        except InputError:
            return 0.0
        width, lines = widths.most_common(1)[0] if widths else (1, 0)
        # Spaces occur in values too, so they must fit better than any other to be chosen.
        return lines / widths.total() - 0.4 * (separator == " ") if width > 1 else 0.0

    return max(_SEPARATORS, key=regularity)


def _check_records(body: str, separator: str, width: int, skipped: int) -> None:
    """The slow way through a faulty file, which can name the line."""
    end = "\ue000"  # on a line of its own, unless a quote is open
    previous = 0
    for line, fields in _records(f"{body}\n{end}", separator):
        if fields != [end] and end in fields[-1]:
            raise InputError(
                f"A quote after line {previous + skipped} is never closed: is it truncated?"
            )
        previous = line
        if len(fields) != width and fields != [end]:
            raise _ragged(line + skipped, len(fields), width)


def _ragged(line: int, found: int, width: int) -> InputError:
    return InputError(
        f"Line {line} has {found} fields where the others have {width}: "
        "the rows are ragged, or the file is truncated."
    )


def _check_ending(text: str, last_column: pd.Series) -> None:
    last, labels = last_column.iloc[-1], last_column.cat.categories
    few_labels = 0 < len(labels) < len(last_column) / 10
    if text[-1] in "\r\n" or not few_labels or not last or (last_column == last).sum() > 1:
        return
    if labels.str.startswith(last).sum() > 1:
        line = text.count("\n") + 1
        raise InputError(f"Line {line} ends in the middle of a value ({last!r}): it is truncated.")
