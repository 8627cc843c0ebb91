"""Statistical packages, survey exports and spreadsheets."""

import datetime

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from networks import noise, skeleton, survey

import leafwise
from leafwise.reading.load import load_table
from leafwise.settings import Reading
from leafwise.table.store import table_digest
from leafwise.table.table import MISSING

FRAME = survey(300)


def read(path, **reading):
    return load_table(path, Reading(**reading))


def is_the_survey(path):
    return table_digest(read(path)) == table_digest(read(FRAME))


def labels(table, name):
    return table.labels[table.names.index(name)]


@pytest.mark.parametrize("ending", ["sav", "dta"])
def test_value_labels_variable_labels_and_declared_missing(ending, tmp_path):
    frame = noise(2, 300, 0, levels=4) + 1
    options = {
        "column_labels": {"n0": "How warm is it?"},
        "variable_value_labels": {"n0": {1: "icy", 2: "cool", 3: "hot", 4: "lost"}},
    }
    if ending == "sav":
        pyreadstat.write_sav(frame, tmp_path / "t.sav", missing_ranges={"n0": [4]}, **options)
    else:
        pyreadstat.write_dta(
            frame.assign(n0=frame.n0.mask(frame.n0 == 4)), tmp_path / "t.dta", **options
        )
    table = read(tmp_path / f"t.{ending}")
    assert labels(table, "n0") == ("icy", "cool", "hot") and table.scales["n0"].kind == "ordered"
    assert (
        table.counts[table.codes[table.names.index("n0")] == MISSING].sum() == (frame.n0 == 4).sum()
    )
    assert table.titles == {"n0": "How warm is it?"}


def test_sas_transport(tmp_path):
    pyreadstat.write_xport(FRAME, tmp_path / "t.XPT")
    assert is_the_survey(tmp_path / "t.XPT")


def test_arff(tmp_path):
    head = "% ours\n@RELATION r\n" + "".join(f"@attribute '{name}' string\n" for name in FRAME)
    rows = FRAME.assign(d="'" + FRAME.d + "'").to_csv(index=False, header=False)
    (tmp_path / "t.arff").write_text(f"{head}@data\n% rows\n{rows}")
    assert is_the_survey(tmp_path / "t.arff")


@pytest.mark.parametrize("rows", [12, 300])
def test_qualtrics_three_header_rows(rows, tmp_path):
    above = pd.DataFrame([[f"Why {name}?", f'{{"ImportId":"QID{name}"}}'] for name in FRAME]).T
    pd.concat([above.set_axis(FRAME.columns, axis=1), FRAME[:rows]]).to_csv(
        tmp_path / "t.csv", index=False
    )
    table = read(tmp_path / "t.csv")
    assert table.rows == rows and table.titles["a"] == "Why a?"


@pytest.mark.parametrize("items", [2, 9])
def test_surveymonkey_grids_and_tick_boxes(items, tmp_path):
    rng = np.random.default_rng(0)
    head = [
        ["Respondent ID", "Cycle?", "Pets", "", "Rate", *[""] * (items - 1)],
        ["", "Response", "Cat", "Dog", *(f"Route {k}" for k in range(items))],
    ]
    rows = [
        [
            k,
            rng.choice(["Yes", "No"]),
            rng.choice(["Cat", ""]),
            rng.choice(["Dog", ""]),
            *rng.choice(["Good", "Poor"], items),
        ]
        for k in range(200)
    ]
    pd.DataFrame(head + rows).to_csv(tmp_path / "t.csv", index=False, header=False)
    table = read(tmp_path / "t.csv")
    assert table.rows == 200 and not table.has_missing
    assert set(table.names) == {
        "Cycle?",
        "Pets: Cat",
        "Pets: Dog",
        *(f"Rate: Route {k}" for k in range(items)),
    }


@pytest.mark.parametrize("mark", ["Asthma", 1.0, "x"])
def test_a_tick_box_is_an_answer_however_it_is_written(mark):
    frame = survey()[["c", "d"]]
    frame["c"] = frame.c.map({"yes": mark})
    assert skeleton(leafwise.discover(frame)) == {frozenset("cd")}


def test_a_long_cell_and_a_trailing_separator(tmp_path):
    notes = [f"note {k}" + ", and so on" * 20_000 * (k == 3) for k in range(300)]
    FRAME.assign(notes=notes).to_csv(tmp_path / "long.csv", index=False)
    header, body = FRAME.to_csv(index=False).split("\n", 1)
    (tmp_path / "head.csv").write_text(f"{header},\n{body}")
    (tmp_path / "body.csv").write_text(f"{header}\n" + body.replace("\n", ",\n"))
    assert all(is_the_survey(tmp_path / f"{name}.csv") for name in ("long", "head", "body"))


def test_a_last_row_that_only_looks_like_a_statistic_stays(tmp_path):
    FRAME.assign(a=[*FRAME.a[:-1], "SD"]).to_csv(tmp_path / "t.csv", index=False)
    assert read(tmp_path / "t.csv").rows == 300


def workbook(frame):
    book = openpyxl.Workbook()
    for row in [list(frame), *frame.values.tolist()]:
        book.active.append(row)
    return book


def test_merged_cells_and_a_hidden_sheet(tmp_path):
    frame = FRAME.sort_values("a")
    book, last = workbook(frame), 1 + (frame.a == "no").sum()
    book.active.merge_cells(f"A2:A{last}")
    book.copy_worksheet(book.active).sheet_state = "hidden"
    book.save(tmp_path / "t.xlsx")
    assert is_the_survey(tmp_path / "t.xlsx")


def test_a_stray_far_cell(tmp_path):
    book = workbook(FRAME)
    book.active["XFD200000"] = "x"
    book.save(tmp_path / "t.xlsx")
    assert is_the_survey(tmp_path / "t.xlsx")


def test_durations_are_numbers(tmp_path):
    spans = [datetime.timedelta(minutes=17 * k) for k in range(300)]
    workbook(FRAME.assign(wait=pd.Series(spans, dtype=object))).save(tmp_path / "t.xlsx")
    assert np.nanmax(read(tmp_path / "t.xlsx").values["wait"]) == 17 * 60 * 299


def test_a_stated_encoding_is_strict_and_a_guess_is_recorded(tmp_path):
    path, text = tmp_path / "t.csv", FRAME.replace("mid", "mäßig").to_csv(index=False)
    path.write_bytes(text.encode() + "yes,no,no,mäßig,no\n".encode("cp1252"))
    for encoding, cause in (("utf-8", "Line 302 is not utf-8"), ("utf-9", "Unknown encoding")):
        with pytest.raises(leafwise.InputError, match=cause):
            read(path, encoding=encoding)
    path.write_text(text, "cp1252")
    assert "mäßig" in labels(read(path), "d") and "cp1252" in read(path).audit[0].detail


def test_a_format_that_is_not_read_is_named(tmp_path):
    with pytest.raises(leafwise.InputError, match=r"R data.*write\.csv"):
        read(tmp_path / "t.rds")


@pytest.mark.parametrize(
    "order",
    [
        ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"],
        ["never", "rarely", "often", "always"],
        ["Under 18", "18-24", "25-64", "65+"],
        ["<$5,000", "$5,000 to $19,999", "$20,000 or more"],
    ],
)
def test_worded_scales_get_their_order(order):
    table = read(FRAME.assign(x=np.resize([*order, "Don't know"], 300)))
    assert labels(table, "x") == (*order, "Don't know") and table.scales["x"].ranked == len(order)


def test_kind_overrides_the_audit():
    frame = FRAME.assign(x=np.arange(300) % 30, y=np.arange(300) % 7)
    kinds = {"x": {"kind": "unordered"}, "y": {"kind": "number"}, "d": {"kind": "unordered"}}
    table = read(frame, columns=kinds)
    assert set(table.scales) == set(table.values) == {"y"} and len(labels(table, "x")) == 30


@pytest.mark.parametrize("label", ["纲蔽炕固纲蔽", "毎週", "еженедельно", "µg ≥ 5"])
def test_utf8_labels_among_english_ones_stay_whole(tmp_path, label):
    path = tmp_path / "table.csv"
    rows = [f"{'yes' if k % 3 else 'no'},{label if k % 2 else 'rarely'}" for k in range(120)]
    path.write_text("\n".join(["smoking,exercise", *rows]), encoding="utf-8")
    assert any(label in labels for labels in read(path).labels)
