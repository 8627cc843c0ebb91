import numpy as np
import pandas as pd
import pytest
from networks import noise

import leafwise
from leafwise.reading.load import load_table
from leafwise.settings import Reading


def refusing(mark, answers=None):
    """Independent questions, which a few people often refuse."""
    rng = np.random.default_rng(0)
    chance = np.where(rng.random((3000, 1)) < 0.05, 0.7, 0.01)
    answers = noise(4, 3000, 0) + 1 if answers is None else answers
    return answers.astype(object).mask(rng.random((3000, 4)) < chance, mark)


@pytest.mark.parametrize("mark", ["Prefer not to say", "Don't know", "Refused", -1, -9, 9, 99])
def test_habitual_refusals_link_nothing(mark):
    result = leafwise.discover(refusing(mark))
    assert result.edges.empty and "n0, n1, n2, n3: non-answers" in repr(result)


@pytest.mark.parametrize("mark", [-3, 999, "*"])
def test_a_code_beside_measurements_is_never_binned_with_them(mark):
    weights = pd.DataFrame(np.random.default_rng(1).normal(75, 12, (3000, 4)).round(1))
    result = leafwise.discover(refusing(mark, weights))
    assert result.edges.empty
    assert all(20 < np.nanmin(own) < np.nanmax(own) < 140 for own in result.table.values.values())


def test_vouched_answers_stay_levels():
    frame = refusing("refused")
    vouched = {name: {"not_blank": ["refused"]} for name in frame}
    assert not load_table(frame, Reading(columns=vouched)).has_missing


@pytest.mark.parametrize(
    "labels", [["Better", "Same", "Declined"], ["Granted", "Held", "Refused"], [1, 0, -1]]
)
def test_a_label_that_related_columns_share_is_an_answer(labels):
    first = np.random.default_rng(0).choice(3, 2000, p=[0.4, 0.4, 0.2])
    second = np.where(np.arange(2000) % 3, first, first[::-1])
    frame = pd.DataFrame({"first": np.array(labels)[first], "second": np.array(labels)[second]})
    assert not load_table(frame, Reading()).has_missing


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.normal(12, 6, (2000, 3)).round(),  # a change, which runs on through zero
        lambda rng: rng.integers(40, 100, (2000, 3)),
        lambda rng: rng.poisson(1.5, (2000, 3)),
        lambda rng: rng.choice([-2, -1, 1, 2], (2000, 3)),
        lambda rng: rng.lognormal(3, 1.2, (2000, 3)).round(),
    ],
)
def test_honest_numbers_that_look_like_codes_stay(draw):
    for seed in range(10):
        assert not load_table(
            pd.DataFrame(draw(np.random.default_rng(seed))), Reading()
        ).has_missing
