import pandas as pd
import pytest
from networks import frame_of, random_network, sample

import leafwise
from leafwise.settings import Reading
from leafwise.table.audit import load_table


def records():
    return frame_of(sample(random_network(20, 0, degree=3), 3000))


@pytest.mark.parametrize("share", [0.01, 0.1, 0.3])
def test_copied_records_give_the_clean_tables_graph(share):
    clean = records()
    result = leafwise.discover(pd.concat([clean, clean.sample(frac=share, random_state=0)]))
    assert result.edges.equals(leafwise.discover(clean).edges)
    assert f"{round(3000 * share)} rows repeat another" in repr(result)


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
