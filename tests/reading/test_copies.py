import numpy as np
import pandas as pd
import pytest
from networks import frame_of, noise, random_network, sample

import leafwise
from leafwise.reading.load import load_table
from leafwise.settings import Reading


def records():
    return frame_of(sample(random_network(20, 0, degree=3), 3000))


@pytest.mark.parametrize("share", [0.01, 0.1, 0.3])
def test_copied_records_give_the_clean_tables_graph(share):
    clean = records()
    result = leafwise.discover(pd.concat([clean, clean.sample(frac=share, random_state=0)]))
    assert result.edges.equals(leafwise.discover(clean).edges)
    assert f"{round(3000 * share)} rows repeat another" in repr(result)


@pytest.mark.parametrize("change", ["typo", "dates"])
def test_copies_that_differ_a_little_link_nothing(change):
    rng, clean = np.random.default_rng(0), noise(20, 1500, 0, levels=4)
    frame = pd.concat([clean, clean[:100]], ignore_index=True)
    if change == "typo":
        for row in range(1500, 1560):
            frame.iloc[row, row % 20] ^= 1
    else:
        for name in ("born", "submitted"):
            frame[name] = pd.to_datetime(rng.integers(0, 10**9, 1600), unit="s")
    result = leafwise.discover(frame)
    assert result.edges.empty and result.table.rows == 1500


def test_stated_counts_and_kept_repeats_all_count():
    frame = pd.concat([records(), records()[:100]])
    assert load_table(frame, Reading(keep_repeats=True)).rows == 3100
    table = load_table(frame.value_counts().reset_index(), Reading(counts="count"))
    assert table.rows == 3100 and table.audit[-1].action == "warning"


def test_a_few_very_common_rows_all_count():
    assert load_table(pd.concat([records(), *[records()[:20]] * 30]), Reading()).rows == 3600


def test_a_table_that_is_all_copies_gets_a_warning():
    table = load_table(pd.concat([records()] * 2), Reading())
    assert table.rows == 6000 and table.audit[-1].action == "warning"


@pytest.mark.parametrize("concentration", [None, 0.3, 0.05])
@pytest.mark.parametrize("variables", [3, 6, 9, 12, 15, 25])
def test_rows_that_repeat_by_chance_all_count(variables, concentration):
    for seed in range(3):
        network = random_network(variables, seed, degree=2, concentration=concentration)
        table = load_table(frame_of(sample(network, 3000)), Reading())
        assert table.rows == 3000 and not any("repeat" in entry.detail for entry in table.audit)
