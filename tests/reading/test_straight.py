import numpy as np
import pandas as pd
import pytest
from networks import noise

import leafwise
from leafwise.reading.load import load_table
from leafwise.settings import Reading


def battery(items):
    frame = noise(items, 1000, 0, levels=5)
    frame.iloc[:40] = np.arange(40)[:, None] % 5
    return frame.assign(sex=np.arange(1000) // 7 % 2)


@pytest.mark.parametrize("items", [9, 15, 30])
def test_straight_liners_link_nothing(items):
    result = leafwise.discover(battery(items))
    assert result.edges.empty and "40 rows give one answer" in repr(result)


def test_a_clump_at_one_answer_may_be_real_and_stays():
    frame = noise(12, 3000, 0).assign(plasmid=np.arange(3000) < 450)
    frame.iloc[:400, :12] = 2
    with pytest.warns(UserWarning, match="400 rows give one answer"):
        result = leafwise.discover(frame)
    linked = {*result.edges.source, *result.edges.target, *result.hidden.to_numpy().ravel()}
    assert not result.table.has_missing and "plasmid" in linked


def test_kept_columns_keep_their_straight_lines():
    frame = battery(15)
    assert not load_table(frame, Reading(columns={n: {"keep": True} for n in frame})).has_missing


@pytest.mark.parametrize("items", [7, 20])
def test_people_without_any_symptom_are_no_straight_liners(items):
    rng = np.random.default_rng(0)
    severity = rng.beta(1, 5, (3000, 1))
    frame = pd.DataFrame(rng.binomial(2, severity, (3000, items)))
    assert (frame == 0).all(axis=1).sum() > 100 and not load_table(frame, Reading()).has_missing
