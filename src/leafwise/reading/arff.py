"""Weka's ARFF: the names in `@attribute` lines, then comma-separated rows."""

import io
import re

import pandas as pd

from leafwise.errors import InputError

_ATTRIBUTE = re.compile(r"""(?im)^\s*@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))""")
_DATA = re.compile(r"(?im)^\s*@data\b.*")


def is_arff(text: str) -> bool:
    return bool(re.match(r"(?i)(\s*%.*\n)*\s*@relation\b", text[: 1 << 16]))


def read_arff(text: str) -> pd.DataFrame:
    if len(parts := _DATA.split(text, maxsplit=1)) < 2:
        raise InputError("This ARFF file has no `@data` line: is it truncated?")
    names = ["".join(spellings) for spellings in _ATTRIBUTE.findall(parts[0])]
    body = re.sub(r"(?m)^\s*%.*", "", parts[1])
    if body.lstrip().startswith("{"):
        raise InputError("This is sparse ARFF, which leafwise does not read. Export it as CSV.")
    frame = pd.read_csv(
        io.StringIO(body),
        header=None,
        dtype="category",
        na_filter=False,
        skipinitialspace=True,
        quotechar='"' if re.search(r'(?m)(^|,)\s*"', body) else "'",
        escapechar="\\",
    )
    if frame.shape[1] != len(names):
        raise InputError(
            f"It declares {len(names)} attributes, and its rows have {frame.shape[1]}."
        )
    return frame.set_axis(names, axis=1)
