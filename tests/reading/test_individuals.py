import numpy as np
import pandas as pd
import pytest
from networks import noise, skeleton, survey

import leafwise
from leafwise.reading.load import load_table
from leafwise.settings import Reading
from leafwise.table.store import table_digest


def visits(ids):
    """Six traits of a patient, and one of the visit. All are independent."""
    rng = np.random.default_rng(0)
    patients = noise(6, 600, 0, levels=4).assign(patient_id=ids)
    rows = patients.loc[patients.index.repeat(rng.integers(1, 6, 600))]
    return rows.assign(pain=rng.integers(0, 3, len(rows)))


@pytest.mark.parametrize("ids", [range(600), [f"P-{k}" for k in range(600)]])
def test_a_patient_with_several_rows_counts_once(ids):
    frame = visits(ids)
    with pytest.warns(UserWarning, match="share 600 values of 'patient_id'"):
        result = leafwise.discover(frame)
        shuffled = leafwise.discover(frame.sample(frac=1, random_state=0).iloc[:, ::-1])
    assert result.edges.empty and result.table.rows == 600
    assert result.record["table_sha256"] == shuffled.record["table_sha256"]
    assert leafwise.discover(frame, keep_repeats=True).table.rows == len(frame)


@pytest.mark.parametrize("name", ["USUBJID", "MRN", "Subject", "eid"])
def test_other_names_of_an_id(name):
    frame = visits(range(600)).rename(columns={"patient_id": name}).assign(n=1)
    assert load_table(frame, Reading(counts="n")).rows == 600


def test_the_row_drawn_does_not_depend_on_the_order_of_its_weights():
    frame = visits(range(600))
    frame["w"] = np.random.default_rng(0).lognormal(size=len(frame))
    tables = [load_table(rows, Reading(weights="w")) for rows in (frame, frame[::-1])]
    assert table_digest(tables[0]) == table_digest(tables[1])


def test_a_narrow_file_appended_to_itself_gives_its_own_graph():
    frame = survey().assign(id=range(1500))
    with pytest.warns(UserWarning, match="one of each"):
        twice = leafwise.discover(pd.concat([frame, frame]))
    assert twice.edges.equals(leafwise.discover(frame).edges)


def test_rows_that_share_only_an_id_all_count():
    assert leafwise.discover(survey().assign(household_id=np.arange(1500) // 3)).table.rows == 1500


def test_a_named_cluster_keeps_its_rows_and_warns():
    frame = visits(range(600))
    with pytest.warns(UserWarning, match="adds false edges"):
        assert leafwise.discover(frame, cluster="patient_id").table.rows == len(frame)


def test_the_id_of_a_few_large_groups_is_a_cause():
    rng = np.random.default_rng(0)
    hospital = rng.integers(0, 30, 2000)
    treated, died = rng.random((2, 2000)) < rng.uniform(0.1, 0.9, 30)[hospital]
    frame = pd.DataFrame({"hospital_id": hospital, "treated": treated, "died": died})
    expected = {frozenset(("hospital_id", effect)) for effect in ("treated", "died")}
    assert skeleton(leafwise.discover(frame)) == expected
