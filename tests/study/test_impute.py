import numpy as np
import pytest
from networks import SURVEY_EDGES, frame_of, noise, sample, skeleton, survey

import leafwise
from leafwise.graph.equivalence import cpdag
from leafwise.graph.metrics import shd
from leafwise.learners import LEARNERS
from leafwise.simulate.known import known_network

pytestmark = pytest.mark.filterwarnings("ignore:the Discrete SCORE order")


def blanked(frame, share, seed=100):
    return frame.mask(np.random.default_rng(seed).random(frame.shape) < share)


def sharing_blanks(seed):
    frame = blanked(noise(5, 2000, seed), 0.3)
    frame["n1"] = noise(1, 2000, seed + 50).n0.mask(frame.n0.isna())
    return frame


@pytest.mark.parametrize("method", [*LEARNERS, "score+gam", "score+search", "score+binotears"])
def test_blanks_are_no_evidence(method):
    results = [leafwise.discover(sharing_blanks(seed), method) for seed in range(3)]
    assert not any({"n0", "n1"} in skeleton(result) for result in results)
    # pc tests ten pairs a table at 1%, so it may have one edge by chance.
    assert sum(len(result.edges) for result in results) <= (method == "pc")


def test_blanks_as_a_level_make_an_edge_and_a_warning():
    with pytest.warns(UserWarning, match="blank in the same rows"):
        assert {"n0", "n1"} in skeleton(leafwise.discover(sharing_blanks(0), missing="level"))


def test_every_row_is_used_unless_asked_otherwise():
    frame = blanked(survey(3000), 0.25)
    result = leafwise.discover(frame)
    assert result.table.rows == len(frame.dropna(how="all")) and skeleton(result) == SURVEY_EDGES
    assert leafwise.discover(frame, missing="drop").table.rows == len(frame.dropna())


def test_alarm_survives_a_tenth_of_its_cells_blank():
    network = known_network("alarm")
    frame = frame_of(sample(network, 5000))

    def errors(frame):
        result = leafwise.discover(frame)
        return shd(cpdag(result.dag), cpdag(network.dag_over(result.table.names)))

    assert errors(blanked(frame, 0.1)) <= errors(frame) + 5


def split_questionnaire(complete, seed):
    frame, row = survey(3000, seed), np.arange(3000)
    return frame.assign(
        c=frame.c.where((row % 2 == 0) | (row < complete)),
        d=frame.d.where((row % 2 == 1) | (row < complete)),
    )


@pytest.mark.parametrize("complete", [200, 600])
@pytest.mark.parametrize("seed", range(4))
def test_linked_columns_that_are_seldom_observed_together(complete, seed):
    assert skeleton(leafwise.discover(split_questionnaire(complete, seed))) == SURVEY_EDGES


def test_columns_that_are_never_observed_together_get_a_warning():
    with pytest.warns(UserWarning, match="'c' and 'd' are seldom or never"):
        leafwise.discover(split_questionnaire(0, 0))
