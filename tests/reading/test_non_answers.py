import numpy as np
import pytest
from networks import noise

import leafwise
from leafwise.reading.load import load_table
from leafwise.settings import Reading


def refusing(mark, habit):
    """Independent questions. With a habit, a few people give most of the refusals."""
    rng = np.random.default_rng(0)
    chance = np.where(rng.random((3000, 1)) < 0.05, 0.7, 0.01) if habit else 0.05
    return (noise(4, 3000, 0) + 1).astype(object).mask(rng.random((3000, 4)) < chance, mark)


@pytest.mark.parametrize("mark", ["Prefer not to say", "Don't know", -1, -9, 99])
def test_habitual_refusals_link_nothing(mark):
    result = leafwise.discover(refusing(mark, habit=True))
    assert result.edges.empty and "non-answers" in set(result.audit.action)


def test_scattered_refusals_and_vouched_answers_stay_levels():
    assert not load_table(refusing("refused", habit=False), Reading()).has_missing
    frame = refusing("refused", habit=True)
    vouched = {name: {"not_blank": ["refused"]} for name in frame}
    assert not load_table(frame, Reading(columns=vouched)).has_missing


def test_a_column_of_nothing_but_refusals_is_left_out():
    frame = refusing("refused", habit=True)
    frame["why"] = np.where(
        frame.n0 == "refused", np.where(frame.n1 == 1, "unknown", "refused"), None
    )
    assert "why" not in load_table(frame, Reading()).names
