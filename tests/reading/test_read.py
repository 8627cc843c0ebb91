import csv
import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from networks import survey

import leafwise
from leafwise.reading.load import load_table
from leafwise.settings import Reading
from leafwise.table import limits
from leafwise.table.store import table_digest

FRAME = survey(300).rename(columns={"a": "Größe", "b": "two words"}).replace({"mid": "so-so, café"})
FRAME.loc[::9, "e"] = None
TEXT = FRAME.to_csv(index=False)
SHARED = Path(__file__).parents[3] / "shared" / "data"


def workbook(path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame([["Our survey"]]).to_excel(book, header=False, index=False)
        FRAME.to_excel(book, startrow=2, startcol=1, index=False)


WAYS = {
    "plain.csv": lambda path: path.write_text(TEXT),
    "bom.csv": lambda path: path.write_text(TEXT, "utf-8-sig", newline="\r\n"),
    "mac.csv": lambda path: path.write_text(TEXT, newline="\r"),
    "excel.csv": lambda path: FRAME.to_csv(path, sep=";", index=False, encoding="cp1252"),
    "unicode.txt": lambda path: FRAME.to_csv(path, sep="\t", index=False, encoding="utf-16"),
    "pipes.txt": lambda path: FRAME.to_csv(path, sep="|", index=False),
    "pandas.csv": FRAME.to_csv,
    "packed.csv.gz": lambda path: FRAME.to_csv(path, index=False),
    "r.csv": lambda path: FRAME.to_csv(path, quoting=csv.QUOTE_NONNUMERIC, na_rep="NA"),
    "r.txt": lambda path: FRAME.to_csv(
        path, sep=" ", quoting=csv.QUOTE_ALL, na_rep="NA", index_label=False
    ),
    "spaced.csv": lambda path: path.write_text(
        FRAME.to_csv(index=False, sep="\t", quoting=csv.QUOTE_ALL).replace("\t", ", ")
    ),
    "title.csv": lambda path: path.write_text("Our survey, 2026\n\n" + TEXT + "\n\n"),
    "padded.csv": lambda path: path.write_text(
        "Our survey,,,,\n,,,,\n" + TEXT + ",,,,\nSource: us,,,,\n"
    ),
    "summarised.csv": lambda path: path.write_text(TEXT + "Mean,1,2,3,4\nStd. Dev.,1,1,1,1\n"),
    "questions.csv": lambda path: path.write_text(
        TEXT.replace("\n", "\nTall?,Why?,,How?,Who?\n", 1)
    ),
    "trailing.csv": lambda path: path.write_text(TEXT.replace("\n", ",\n")),
    "hint.csv": lambda path: path.write_text("sep=;\n" + FRAME.to_csv(sep=";", index=False)),
    "joined.csv": lambda path: path.write_text(
        FRAME[:150].to_csv(index=False) + FRAME[150:].to_csv(index=False)
    ),
    "book.xlsx": workbook,
    "table.parquet": FRAME.to_parquet,
}


def digest(source, **reading):
    return table_digest(load_table(source, Reading(**reading)))


@pytest.mark.parametrize("name", WAYS)
def test_each_way_of_saving_gives_the_same_table(name, tmp_path):
    WAYS[name](tmp_path / name)
    assert digest(tmp_path / name) == digest(FRAME)


def test_stata_with_value_labels(tmp_path):
    survey(300).astype("category").to_stata(tmp_path / "t.dta", write_index=False)
    assert digest(tmp_path / "t.dta") == digest(survey(300))


@pytest.mark.parametrize("dtype", [object, "category", "string[pyarrow]"])
def test_any_dtype_and_the_callers_frame_is_untouched(dtype):
    frame = FRAME.astype(dtype)
    assert digest(frame) == digest(FRAME)
    pd.testing.assert_frame_equal(frame, FRAME.astype(dtype))


def test_numbers_of_any_dtype():
    frame = pd.DataFrame({"x": [1, 2, None, 2] * 20, "y": [True, False, False, True, True] * 16})
    assert digest(frame) == digest(frame.convert_dtypes()) == digest(frame.astype(object))


@pytest.mark.parametrize(
    "frame", [survey(300), survey(300).apply(lambda column: pd.factorize(column)[0])]
)
def test_a_file_with_no_header_is_recognised(frame, tmp_path):
    frame.to_csv(tmp_path / "t.csv", header=False, index=False)
    table = load_table(tmp_path / "t.csv", Reading())
    assert table.rows == 300 and sorted(table.names) == ["V1", "V2", "V3", "V4", "V5"]


@given(
    st.lists(
        st.text("ab,;\"' \té\n|", min_size=1, max_size=5).map("w{}w".format),
        min_size=2,
        max_size=4,
        unique=True,
    )
)
def test_quoted_labels_are_kept_as_written(tmp_path_factory, labels):
    path = tmp_path_factory.mktemp("labels") / "t.csv"
    frame = pd.DataFrame(
        {"x": np.resize(labels, 60), "y": np.arange(60) // 30, "z": np.arange(60) % 7}
    )
    frame.to_csv(path, index=False)
    table = load_table(path, Reading(columns={"x": {"keep": True}}))
    assert sorted(table.labels[table.names.index("x")]) == sorted(labels)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", b"", "no rows"),
        ("t.csv", b"a,b\n", "no rows"),
        ("t.csv", b"a,b\n1,x\n2,x\n1,x\n", "one usable column.*'b': constant"),
        ("t.csv", b"a,b,a\n1,2,3\n2,1,3\n", "Columns 1, 3 have the duplicate name 'a'"),
        ("t.csv", b"a,b,c\n1,2,3\n1,2\n2,1,3\n1,1,1\n", "Line 3 has 2 fields"),
        ("t.csv", b"a,b,c\n1,2,3\n2,1,3\n1,2,3,4\n1,1,1\n", "Line 4 has 4 fields"),
        ("t.csv", TEXT.encode() + b"yes,no", "Line 302 has 2 fields"),
        ("t.csv", TEXT.encode() + b"yes,no,no,low,ye", "Line 302 ends in the middle"),
        ("t.csv", TEXT.encode() + b'yes,no,no,"so', "truncated"),
        ("t.csv.gz", gzip.compress(TEXT.encode())[:200], "truncated"),
        ("t.csv", bytes(range(256)) * 9, "binary"),
        ("t.parquet", b"PAR1 and no more", "truncated"),
        ("t.xlsx", b"PK\x03\x04", "truncated"),
        ("t.csv", b"x,name\n" + b"x,p\ny,q\n" * 9, "--no-header"),
        (
            "t.csv",
            b",".join(b"c%d" % k for k in range(5001)) + b"\n" + b"1," * 5000 + b"1\n",
            "5,001 columns",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_exit_with_status_2_and_the_cause(name, content, cause, tmp_path, command):
    import re

    (tmp_path / name).write_bytes(content)
    status, printed = command("discover", tmp_path / name, "-o", tmp_path / "out")
    assert status == 2 and re.search(cause, printed) and not (tmp_path / "out").exists()


def test_a_packed_file_is_measured_before_it_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 10**6)
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"a,b\n" * 10**6))
    with pytest.raises(leafwise.InputError, match="limit of 1,000,000 bytes"):
        leafwise.discover(tmp_path / "t.csv.gz")


@pytest.mark.skipif(not SHARED.exists(), reason="the public tables are not here")
@pytest.mark.parametrize(
    ("name", "rows", "variables"),
    [
        ("adult.txt", 32561, 14),
        ("college-plans.discrete.txt", 10318, 5),
        ("coronary.csv", 1841, 6),
        ("house-votes-84.data", 435, 17),
    ],
)
def test_public_tables_need_no_options(name, rows, variables):
    result = leafwise.discover(SHARED / name)
    assert (result.table.rows, result.table.variables) == (rows, variables) and len(
        result.edges
    ) > 3


@pytest.mark.skipif(not SHARED.exists(), reason="the public tables are not here")
def test_sachs_with_its_interventions():
    result = leafwise.discover(SHARED / "sachs.interventional.txt", interventions="INT")
    truth = pd.read_csv(SHARED / "sachs_17.edges.csv")
    assert 2 * len(truth.merge(result.edges)) / (len(truth) + len(result.edges)) >= 0.7
    assert len(truth.merge(result.edges)) == len(truth)
