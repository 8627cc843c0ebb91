"""A text file's characters."""

import codecs
import gzip
import re
from pathlib import Path

import charset_normalizer

from leafwise.errors import InputError
from leafwise.table.limits import check_bytes, check_size
from leafwise.table.table import Decision

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
# A few accents cannot tell the single-byte encodings apart, so only the usual one competes.
_GUESSES = ["utf_8", "cp1252"]
_NOT_TEXT = (
    "This is a binary file, or text in an unusual encoding. Give it the ending of its format "
    "(.gz, .xlsx, .parquet, .sav, .dta), or name its `encoding`."
)


def decode(path: Path, encoding: str | None, audit: list[Decision]) -> str:
    raw = _read_bytes(path)
    encoding = encoding or next(
        (name for mark, name in _MARKS.items() if raw.startswith(mark)), None
    )
    if encoding is None:
        fitting = charset_normalizer.from_bytes(raw, cp_isolation=_GUESSES, threshold=10)
        # Other text is almost never valid UTF-8, however odd the labels look in it.
        guess = min(fitting, key=lambda own: own.encoding != "utf_8", default=None)
        if guess is None:
            raise InputError(_NOT_TEXT)
        encoding = guess.encoding
        if not raw.isascii():
            audit.append(Decision("", "encoding", f"read as {encoding}; `encoding` overrides it"))
    try:
        text = raw.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"Unknown encoding {encoding!r}. Try utf-8 or cp1252.") from None
    except UnicodeDecodeError as error:
        line = len((raw[: error.start].decode(encoding) + ".").splitlines())
        raise InputError(
            f"Line {line} is not {encoding} ({error.reason}). Mend it, or name another `encoding`."
        ) from None
    if "\0" in text or len(re.findall("[\x01-\x08\x0e-\x19]", text[:4096])) > 8:
        raise InputError(_NOT_TEXT)
    return text


def _read_bytes(path: Path) -> bytes:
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
    return raw
