import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from networks import SURVEY_EDGES, skeleton, survey

import leafwise
from leafwise.reading.load import Audit, load_table
from leafwise.reading.quantities import quantile_bins
from leafwise.reading.read import Columns
from leafwise.settings import Reading
from leafwise.table.table import MISSING

ROWS = 1500
RNG = np.random.default_rng(0)


def read(values, **reading):
    """A column's labels, its codes in the rows' order, and the decisions about it."""
    frame = survey(ROWS).assign(x=np.resize(np.array(values, object), ROWS))
    table = Audit(Columns(frame, [], {}), Reading(**reading)).table()
    decisions = {entry.action: entry.detail for entry in table.audit if entry.column == "x"}
    return table.labels[table.names.index("x")], table.codes[table.names.index("x")], decisions


@pytest.mark.parametrize(
    "values",
    [
        np.arange(ROWS),
        RNG.permutation(ROWS) + 10_000.0,
        RNG.choice(9 * 10**7, ROWS, replace=False) + 10**7,
        [f"P-{k:05}" for k in RNG.permutation(ROWS)],
        [f"I think that {k} is enough" if k % 3 else "fine" for k in range(ROWS)],
        ["2026"] * ROWS,
        [None] * ROWS,
    ],
    ids=["row number", "shuffled", "random digits", "code", "free text", "constant", "empty"],
)
def test_useless_columns_are_left_out_and_change_nothing(values):
    result = leafwise.discover(survey(ROWS).assign(x=values))
    assert "left out" in set(result.audit.action[result.audit.column == "x"])
    assert result.edges.equals(leafwise.discover(survey(ROWS)).edges)


def test_a_measurement_without_ties_is_no_id():
    incomes = np.unique(RNG.lognormal(14, 1, 2 * ROWS).astype(int))
    assert "binned" in read(RNG.permutation(incomes)[:ROWS])[2]


def test_a_recoding_is_one_variable_under_the_first_name():
    frame = survey(ROWS)
    frame["code"] = frame.d.map({"low": 7, "mid": 3, "high": 5}).mask(frame.index % 11 == 0)
    frame["d"] = frame.d.mask(frame.index % 13 == 1)
    result = leafwise.discover(frame)
    assert skeleton(result) == SURVEY_EDGES
    assert ("code", "merged", "it only recodes 'd'") in result.table.audit


@pytest.mark.parametrize("options", [{}, {"dtype": int}, {"drop_first": True}, {"prefix_sep": "."}])
def test_dummies_are_one_variable(options):
    frame = pd.get_dummies(survey(ROWS), columns=["d"], **options).sample(
        frac=1, axis=1, random_state=0
    )
    result = leafwise.discover(frame)
    assert skeleton(result) == SURVEY_EDGES and "combined" in set(result.audit.action)


@pytest.mark.parametrize("prefix", ["region", ""])
def test_dummies_as_r_names_them(prefix):
    frame = survey(ROWS)
    region = frame.d.replace({"low": "North", "high": "South"}).mask(
        frame.d == "mid", RNG.choice(["East", "West"], ROWS)
    )
    dummies = pd.get_dummies(region, prefix=prefix, prefix_sep="", drop_first=True)
    assert load_table(frame.drop(columns="d").join(dummies), Reading()).variables == 5


def test_a_tailored_column_absorbs_its_recoding():
    frame = survey(ROWS)
    frame.insert(0, "code", pd.factorize(frame.d)[0])
    result = leafwise.discover(frame, columns={"d": {"levels": ["low", "mid", "high"]}})
    assert skeleton(result) == SURVEY_EDGES


def test_an_index_that_repeats_is_a_measurement():
    assert (
        "deprivation_index"
        in load_table(survey(ROWS).assign(deprivation_index=np.arange(ROWS) % 30), Reading()).names
    )


def test_dummies_of_every_column_and_dummies_without_a_prefix():
    assert skeleton(leafwise.discover(pd.get_dummies(survey(ROWS)))) == SURVEY_EDGES
    bare = pd.get_dummies(survey(ROWS), columns=["d"], prefix="", prefix_sep="")
    assert sorted(load_table(bare, Reading()).names) == [*"abce", "high|low|mid"]


@pytest.mark.parametrize(
    ("values", "levels"),
    [
        (["Yes", "yes", "YES ", "No", "no", " NO"], 2),
        (["3", "3.0", 3, "4", "04"], 2),
        (["Y", "y", "N", "n"], 2),
        (["Y", "yes", "N", "No", "unsure"], 3),
        (["TRUE", "1", "yes", "0", "FALSE"], 2),
        (["M", "male", "F", "Female"], 2),
        (["weekly", "Weekly.", "ｗｅｅｋｌｙ", "never"], 2),
        (["Strongly agree", "strongly  Agree", "Disagree"], 2),
        (["2026-01-31", "31/01/2026", "31 Jan 2026", "2026-02-01"], 2),
    ],
)
def test_spellings_of_one_value_are_folded_and_said(values, levels):
    labels, _, decisions = read(values)
    assert len(labels) == levels and "folded" in decisions


@pytest.mark.parametrize(
    "values",
    [
        ["AA", "Aa", "aa"],
        ["AaBb", "AABB", "aabb", "Aabb"],
        ["A/A", "A/a", "a/a"],
        ["AB", "Ab", "ab"],
        ["A", "a"],
        ["RRYY", "rryy"],
        ["no", "0", "1", "2", "yes"],
    ],
)
def test_genotypes_stay_apart_whatever_else_occurs(values):
    assert sorted(read(values)[0]) == sorted(values)
    assert sorted(read([*values, "unknown", "unknown", "Unknown"])[0]) == sorted(
        [*values, "unknown"]
    )


def test_marks_of_missing_and_the_answer_none():
    labels, codes, _ = read(["None", "Some", "", "NA", "N/A", "NaN", "?", None, np.nan, " "])
    assert labels == ("None", "Some") and (codes == MISSING).mean() == 0.8
    assert read(["1", "2", "-", "--", "#DIV/0!", ".a", "Missing"])[0] == ("1", "2")
    assert read(["+", "-", "NA"])[0] == ("+", "-")
    assert "(empty)" in read(["asthma", "gout", "asthma; gout", ""])[0]
    assert "(empty)" not in read(["asthma", "gout", "asthma; gout", "None", ""])[0]
    assert "two codings" in read(["Yes", "No", "1", "2"])[2]["warning"]
    assert read(["x", ""])[0] == ("(empty)", "x")
    assert read([1, 2, 3, -99])[0] == ("1", "2", "3")
    assert "-1 means missing" in read([1, 2, 3, 2, -1])[2]["check"]
    assert "check" not in read([-1, 0, 1])[2]
    assert read([1, 2, 3, -99.0], blanks=["-99"])[0] == ("1", "2", "3")


MEASURED = np.round(RNG.normal(20, 30, ROWS), 2)
DAYS = pd.Timestamp("2020-01-01") + pd.to_timedelta(((MEASURED + 200) * 100).round(), "D")


@pytest.mark.parametrize(
    "values",
    [
        MEASURED,
        [f"{x:.2f}".replace(".", ",") for x in MEASURED],
        [f"${100 * x + 20_000:,.0f}.00" for x in MEASURED],
        list(DAYS),
        list(DAYS - DAYS.min()),
        [f"{x} kg" for x in MEASURED],
        *(
            DAYS.strftime(style)
            for style in ("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%b %d, %Y")
        ),
    ],
    ids=range(11),
)
def test_numbers_and_dates_are_binned_in_order(values):
    labels, codes, decisions = read(values)
    assert (np.diff(codes[MEASURED.argsort()].astype(int)) >= 0).all()
    assert np.bincount(codes) == pytest.approx([ROWS / 4] * 4, abs=3)
    assert all(label in decisions["binned"] for label in labels)


def test_heavy_ties_marks_and_words_among_numbers():
    values = np.where(RNG.random(ROWS) < 0.8, "0", np.abs(MEASURED).astype(str)).astype(object)
    values[:20], values[20:40], values[40:60] = "?", "-", "refused"
    labels, codes, _ = read(values)
    assert (
        (labels[0], labels[-1]) == ("0", "refused")
        and len(labels) > 3
        and (codes[:40] == MISSING).all()
    )


@given(st.lists(st.integers(1, 1000), min_size=2, max_size=60), st.integers(2, 6))
def test_bins_are_consecutive_and_never_all_one(counts, bins):
    assigned = quantile_bins(np.array(counts, float), bins)
    assert assigned[0] == 0 and set(np.diff(assigned)) <= {0, 1} and 0 < assigned[-1] < 2 * bins


@pytest.mark.parametrize(
    ("values", "option", "first"),
    [
        (
            [f"{d}/{m}/2026" for d in range(2, 13) for m in range(1, 13)],
            {"day_first": True},
            "2/1/2026 to 12/3/2026",
        ),
        (["1.250", "2", "3.125"], {"decimal": ","}, "2"),
    ],
)
def test_what_is_ambiguous_names_the_option(values, option, first):
    with pytest.raises(leafwise.InputError, match=next(iter(option))):
        read(values)
    assert read(values, **option)[0][0] == first


def test_hundreds_of_rare_labels_are_pooled():
    labels, _, decisions = read(["big", "large"] * 400 + [f"town {k % 300}" for k in range(700)])
    assert labels == ("big", "large", "(other)") and "300 rare labels" in decisions["pooled"]


def test_each_decision_can_be_overridden():
    def labels(values, **override):
        return read(values, columns={"x": override})[0]

    assert len(labels(range(40), keep=True)) == 40
    assert labels(["Yes", "yes"], keep=True) == ("Yes", "yes")
    assert labels(range(40), bins=[9, 29]) == ("0 to 9", "10 to 29", "30 to 39")
    assert labels(
        ["NA", "EU", "-9.0", "?", "Refused"], blanks=[-9, "refused"], not_blank=["NA"]
    ) == ("EU", "NA")
    assert labels([1, None], not_blank=[""]) == ("1", "(empty)")
    assert labels(["low", "high"], levels=["low", "high"]) == ("low", "high")
    with pytest.raises(leafwise.InputError, match="limit is 250"):
        labels(range(300), keep=True)
    with pytest.raises(leafwise.InputError, match="Did you mean 'x'"):
        read([1, 2], drop=["X"])


def test_rare_flags_that_never_meet_are_no_dummies():
    flags = pd.DataFrame(RNG.random((600, 100)) < 0.015).astype(int).add_prefix("dx_")
    assert load_table(flags, Reading()).variables == 100


def test_a_formula_is_a_recoding_and_a_common_trend_is_not():
    wage = RNG.lognormal(3, 0.5, ROWS)
    frame = pd.DataFrame({"wage": wage, "log": np.log(wage), "rank": wage + np.sin(wage)})
    assert set(load_table(frame, Reading()).names) == {"wage", "rank"}


def test_the_terminal_shows_every_change_with_the_gravest_first():
    frame = survey(ROWS).assign(**{f"k{k}": k for k in range(20)}, age=MEASURED)
    frame.loc[::2, "a"] = frame.a.str.upper()
    lines = repr(leafwise.discover(frame)).splitlines()
    assert lines[0] == ", ".join(f"k{k}" for k in range(20)) + ": left out (constant)"
    assert lines[1].startswith("a: folded") and "age: binned (the values are kept too)" in lines
