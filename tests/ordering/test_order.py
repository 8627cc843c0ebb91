import numpy as np
import pytest
import torch
from networks import frame_of, increasingly_random, random_network, sample, survey
from scipy import stats

import leafwise
from leafwise.graph.metrics import d_top
from leafwise.ordering.score import mlp
from leafwise.ordering.score.estimator import load_model
from leafwise.ordering.score.leaf import exact_order
from leafwise.ordering.score.measures import expected_randomness

pytestmark = pytest.mark.filterwarnings("ignore:the Discrete SCORE order")


def backwards(order, network):
    return d_top([network.names.index(name) for name in order], network.dag)


def test_the_measures_equal_their_definitions():
    p, uniform = np.array([0.6, 0.3, 0.1]), np.full(3, 1 / 3)
    variance = stats.rv_discrete(values=(np.log(p), p)).var()
    kl = stats.entropy(p, uniform) + stats.entropy(uniform, p)
    expected = [-variance, -kl, stats.entropy(p), np.log(p.prod())]
    assert expected_randomness(p[:, None], np.ones(1)) == pytest.approx(expected)


@pytest.mark.parametrize("measure", ["kl", "entropy", "log-sum"])
@pytest.mark.parametrize("seed", range(5))
def test_exact_conditionals_give_a_true_order_under_the_assumption(measure, seed):
    network = increasingly_random(8, seed)
    assert network.dag.any()
    assert backwards(exact_order(network, sample(network, 5000), measure), network) == 0


def test_variance_is_no_measure_of_randomness_near_a_point_mass():
    """Which is why the test above leaves it out, and why `kl` is the default."""
    nearly_certain, spread = (
        expected_randomness(np.array([[p], [1 - p]]), np.ones(1)) for p in (0.9999, 0.8)
    )
    assert nearly_certain[0] > spread[0] and nearly_certain[1] < spread[1]


def test_the_mlp_finds_that_order_and_records_its_margins():
    network = increasingly_random(8, 1)
    result = leafwise.discover(frame_of(sample(network, 10_000)), "score+pc")
    assert backwards(result.order, network) == 0 and not result.notes
    for _, step in result.steps.groupby("step"):
        best, second = step.randomness.nlargest(2)
        assert step[step.leaf][["randomness", "margin"]].values.tolist() == [[best, best - second]]


def test_threads_and_global_random_state_do_not_matter():
    frame = frame_of(sample(random_network(8, 2), 2000))
    before = torch.get_rng_state(), torch.get_num_threads()
    one = leafwise.discover(frame, "score+gam", threads=1)
    assert torch.equal(before[0], torch.get_rng_state()) and before[1] == torch.get_num_threads()
    torch.manual_seed(9)
    assert one.steps.randomness.equals(
        leafwise.discover(frame, "score+gam", threads=2).steps.randomness
    )


def test_a_chain_resumes_and_never_from_other_data(tmp_path, monkeypatch):
    first = leafwise.discover(survey(), "score+gam", checkpoints=tmp_path)
    assert load_model(tmp_path / "steps/model-2.pt")["model"]
    for path in tmp_path.glob("steps/*-[34].*"):
        path.unlink()
    train, widths = mlp.train, []
    monkeypatch.setattr(
        mlp, "train", lambda step: widths.append(len(step.remaining)) or train(step)
    )
    resumed = leafwise.discover(survey(), "score+gam", checkpoints=tmp_path)
    assert widths == [3, 2] and resumed.steps.randomness.equals(first.steps.randomness)
    leafwise.discover(survey(seed=1), "score+gam", checkpoints=tmp_path)
    assert widths == [3, 2, 5, 4, 3, 2]


def test_a_checkpoint_from_a_gpu_loads_on_a_cpu(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(torch.serialization, "location_tag", lambda storage: "cuda:0")
        torch.save({"bias": torch.ones(2)}, tmp_path / "model.pt")
    assert load_model(tmp_path / "model.pt")["bias"].device.type == "cpu"


def test_the_diffusion_estimator_runs_through_the_function():
    result = leafwise.discover(
        survey(300), "score+gam", estimator="diffusion", training={"epochs": 1}
    )
    assert result.steps.groupby("step").size().tolist() == [5, 4, 3, 2]


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_cuda_without_a_gpu_is_a_clear_error():
    with pytest.raises(leafwise.InputError, match="sees no GPU"):
        leafwise.discover(survey(100), "score+pc", device="cuda")
