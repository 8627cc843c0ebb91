"""Delimited text, as a grid of strings with the header still in it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import pandas as pd
import pyarrow as pa
import pyarrow.csv as pa_csv

from leafwise.errors import InputError
from leafwise.table.limits import MAX_BYTES, check_size

_SEPARATORS = "\t;|, "  # where two fit, the earlier is the likelier to be no part of a value


def read_text(text: str, separator: str | None) -> pd.DataFrame:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))  # a cell can hold an essay
    separator = separator or _find_separator(text[: 1 << 20])
    head = list(islice(_records(text[: 1 << 22], separator), 200))
    width = Counter(len(fields) for _, fields in head[:-1] or head).most_common(1)[0][0]
    check_size(text.count("\n"), width)
    # Above the first full line stand titles, and perhaps a header with a field too few or too many.
    first = next(place for place, (_, fields) in enumerate(head) if len(fields) == width)
    start, above = head[first - 1] if first else (0, [])
    header = _fitted_header(above, [fields for _, fields in head[first:]], width)
    if header is None and sum(map(bool, above)) > max(2, width // 2):
        raise _ragged(start, len(above), width)
    body = re.split(r"\r\n|\r|\n", text, maxsplit=start)[-1] if start else text
    grid = _parse(body, separator, width, start)
    _check_ending(text, grid[width - 1])
    if header:
        parts = [pd.DataFrame([header]), grid.astype("str")]
        grid = pd.concat(parts, ignore_index=True).astype("category")
    return grid


def _fitted_header(line: list[str], rows: list[list[str]], width: int) -> list[str] | None:
    """Only it or only the rows end in a separator, or it lacks a name for R's row names."""
    if len(line) > width and not any(line[width:]) and all(line[1:width]):
        return line[:width]
    if len(line) == width - 1 > 1:
        if not any(row[-1] for row in rows[:-1] or rows):
            return [*line, ""]
        if len({row[0] for row in rows}) == len(rows):
            return ["", *line]
    return None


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


def _records(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each record that is not blank, with the number of its last line."""
    lines: Iterator[str] = io.StringIO(text, newline="")
    if separator == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, row) for row in reader if "".join(row).strip())


def _find_separator(text: str) -> str:
    def regularity(separator: str) -> float:
        widths = Counter(len(row) for _, row in islice(_records(text, separator), 200))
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
