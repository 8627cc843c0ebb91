"""Repeated IDs, panels, schools and copied records: no row goes, and no edge is invented."""

import numpy as np
import pandas as pd
import pytest
from networks import frame_of, noise, random_network, sample, skeleton, survey

import leafwise
from leafwise.reading.load import load_table
from leafwise.settings import Reading
from leafwise.simulate.graphs import erdos_renyi
from leafwise.simulate.mechanisms import additive_network


def panel(seed, groups=150, size=6, key=lambda k: 1000 + 7 * k):
    """Independent traits that nearly belong to the group, and a link between two of the row's."""
    rng = np.random.default_rng(seed)
    group = np.arange(groups).repeat(size)
    rows = len(group)
    frame = pd.DataFrame({"unit": list(map(key, group))})
    for name in "uvw":
        own = rng.integers(3, size=groups)[group]
        frame[name] = np.where(rng.random(rows) < 0.9, own, rng.integers(3, size=rows))
    for name in "xyz":
        frame[name] = rng.normal(size=groups)[group] + 0.5 * rng.normal(size=rows)
    frame["tutor"] = rng.random(rows) < 0.5
    return frame.assign(passed=rng.random(rows) < 0.4 + 0.17 * frame.tutor)


@pytest.mark.parametrize("design", [(150, 6), (100, 25)])
def test_traits_of_a_group_stay_apart_and_a_rows_own_link_is_found(design):
    link = frozenset(["tutor", "passed"])
    found = [skeleton(leafwise.discover(panel(seed, *design))) for seed in range(40)]
    assert sum(link in edges for edges in found) >= 36
    assert np.mean([len(edges - {link}) for edges in found]) < 0.3
    assert len(leafwise.discover(panel(0, *design), keep_repeats=True).edges) > 3


@pytest.mark.parametrize("key", [int, "P-{}".format, lambda k: 10**5 + k * 7919 % 89_999 * 10])
def test_a_key_is_known_by_its_content_and_the_order_of_rows_does_not_matter(key):
    frame = panel(0, key=key)
    result, shuffled = (
        leafwise.discover(own) for own in (frame, frame.sample(frac=1).iloc[:, ::-1])
    )
    assert result.table.rows == len(frame) and "unit" not in result.order
    assert len(set(result.table.clusters[0])) == 150 and "unit: clusters" in repr(result)
    assert result.edges.equals(shuffled.edges)


def test_a_link_between_traits_of_the_group_is_weighed_by_the_groups():
    frame = panel(1, 300, 10)
    frame["y"] += 0.6 * frame.x
    named, plain = leafwise.discover(frame, cluster="unit"), leafwise.discover(frame[["x", "y"]])
    own = named.edges[named.edges.source.isin(["x", "y"]) & named.edges.target.isin(["x", "y"])]
    assert 0.08 < own.strength.item() / plain.edges.strength.item() < 0.25


@pytest.mark.parametrize("method", ["pc", "gam"])
def test_other_methods_do_not_invent_links_either(method):
    assert len(leafwise.discover(panel(0), method).edges) <= 2


def test_age_is_no_key_however_much_it_explains():
    rng = np.random.default_rng(0)
    age = rng.integers(18, 90, 5000)
    effects = {name: age / 20 + rng.normal(size=5000) for name in "abc"}
    table = load_table(pd.DataFrame({"q7": age, **effects}), Reading())
    assert table.clusters is None and table.scales["q7"].kind == "number"


def test_rows_that_share_only_an_id_are_no_clusters():
    table = load_table(survey().assign(household_id=np.arange(1500) // 3), Reading())
    assert table.rows == 1500 and table.clusters is None


def test_the_id_of_a_few_large_groups_is_a_cause():
    rng = np.random.default_rng(0)
    hospital = rng.integers(0, 30, 2000)
    treated, died = rng.random((2, 2000)) < rng.uniform(0.1, 0.9, 30)[hospital]
    frame = pd.DataFrame({"hospital_id": hospital, "treated": treated, "died": died})
    expected = {frozenset(("hospital_id", effect)) for effect in ("treated", "died")}
    assert skeleton(leafwise.discover(frame)) == expected


def test_an_areas_exposure_is_not_merged_into_its_code():
    rng = np.random.default_rng(0)
    area = rng.integers(0, 40, 4000)
    price = rng.normal(size=40).round(3)[area]
    frame = pd.DataFrame({"area": area, "price": price, "quit": rng.logistic(size=4000) < price})
    assert frozenset(["price", "quit"]) in skeleton(leafwise.discover(frame))


def test_a_baseline_row_is_carried_to_the_visits():
    rng = np.random.default_rng(0)
    sex = rng.integers(2, size=200)
    visits = pd.DataFrame({"record": np.arange(200).repeat(3), "fever": rng.integers(2, size=600)})
    visits["pain"] = (rng.random(600) < 0.15 + 0.7 * sex[visits.record]).astype(int)
    result = leafwise.discover(
        pd.concat([pd.DataFrame({"record": range(200), "sex": sex}), visits])
    )
    assert frozenset(["sex", "pain"]) in skeleton(result) and not result.table.has_missing


def test_a_change_since_the_first_wave_is_not_carried():
    frame = panel(0, size=2)
    frame["change"] = frame.groupby("unit").x.diff()
    assert load_table(frame, Reading()).has_missing


@pytest.mark.parametrize("change", ["none", "typo", "dates"])
def test_copied_records_stay_and_link_nothing(change):
    rng, clean = np.random.default_rng(0), noise(20, 1500, 0, levels=4)
    frame = pd.concat([clean, clean[:700]], ignore_index=True)
    if change == "typo":
        for row in range(1500, 1900):
            frame.iloc[row, row % 20] ^= 1
    if change == "dates":
        for name in ("born", "submitted"):
            frame[name] = pd.to_datetime(rng.integers(0, 10**9, 2200), unit="s")
    result = leafwise.discover(frame)
    assert result.edges.empty and result.table.rows == 2200
    assert "700 rows repeat another" in repr(result)


@pytest.mark.parametrize("concentration", [None, 0.3, 0.05])
@pytest.mark.parametrize("variables", [3, 6, 9, 12, 15, 25])
def test_rows_that_repeat_by_chance_are_no_copies(variables, concentration):
    for seed in range(3):
        network = random_network(variables, seed, degree=2, concentration=concentration)
        assert load_table(frame_of(sample(network, 3000)), Reading()).clusters is None


@pytest.mark.parametrize(("items", "rows"), [(8, 100), (9, 200), (11, 800)])
def test_a_total_beside_its_items_makes_no_copies(items, rows):
    frame = noise(items, rows, 0, levels=2)
    assert load_table(frame.assign(total=frame.sum(axis=1)), Reading()).clusters is None


def test_answers_carried_over_together_invent_no_edges():
    """Six in ten visits repeat the person's first, in every variable at once."""
    false = 0
    for seed in range(3):
        rng, first = np.random.default_rng(seed), np.arange(4000) // 4 * 4
        network = additive_network(erdos_renyi(12, 3, rng), rng, (2, 5))
        frame = frame_of(network.sample(4000, rng))
        frame = frame.iloc[np.where(rng.random(4000) < 0.6, first, np.arange(4000))]
        result = leafwise.discover(frame.assign(person=first), cluster="person")
        truth = network.dag_over(result.table.names)
        false += (result.dag & ~(truth | truth.T)).sum()
        assert result.dag.sum() >= 0.8 * truth.sum()
    assert false <= 2
