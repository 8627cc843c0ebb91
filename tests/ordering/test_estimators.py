import numpy as np
import pytest
import torch
from networks import increasingly_random, sample
from scipy.linalg import expm

from leafwise.ordering.score import diffusion, mlp
from leafwise.ordering.score.estimator import Step
from leafwise.ordering.score.hollow import HollowTransformer
from leafwise.ordering.score.schedule import gains_from_gpu
from leafwise.runtime.devices import resolve_device
from leafwise.settings import Ordering, Training
from leafwise.table.table import Table

NETWORK = increasingly_random(4, seed=3)


def step_on(rows, unfinished=None, **training):
    table = sample(NETWORK, rows).distinct()
    return Step(
        table, [0, 1, 2, 3], None, Training(**training), 0, torch.device("cpu"), 1, unfinished
    )


def codes_of(table):
    return torch.tensor(table.codes.T, dtype=torch.int64)


def mean_error(table, conditionals):
    exact = [
        NETWORK.conditional(v, table.codes, np.flatnonzero(NETWORK.dag[v])).T for v in range(4)
    ]
    return max(
        np.average(abs(p - q).max(0), weights=table.counts)
        for p, q in zip(conditionals, exact, strict=True)
    )


def test_the_hollow_transformer_never_sees_its_own_input():
    levels, generator = [2, 5, 3, 4, 3], torch.Generator().manual_seed(0)
    network = HollowTransformer(levels, 10, generator)
    codes = (torch.rand(20, 5, generator=generator) * torch.tensor(levels)).long()
    time = torch.rand(20, generator=generator)
    for i, size in enumerate(levels):
        changed = codes.clone()
        changed[:, i] = (codes[:, i] + 1) % size
        same = (network(codes, time) == network(changed, time)).all(dim=2).all(dim=1)
        assert same.tolist() == [j == i for j in range(5)]


def test_the_mlp_never_sees_its_own_input():
    step = step_on(3000)
    model = mlp.train(step)[0]
    for i in range(4):
        codes = step.table.codes.copy()
        codes[i] = (codes[i] + 1) % 3
        changed = Table.from_codes(codes)
        assert np.array_equal(
            mlp.conditionals(model, step.table, i), mlp.conditionals(model, changed, i)
        )


def test_the_mlp_approaches_the_exact_conditionals():
    errors = []
    for step in (step_on(500), step_on(100_000)):
        model = mlp.train(step)[0]
        errors.append(
            mean_error(step.table, [mlp.conditionals(model, step.table, v) for v in range(4)])
        )
    assert errors[1] < min(0.015, errors[0] / 3)


def test_diffusion_approaches_the_exact_conditionals():
    errors = []
    for step in (step_on(300, epochs=1), step_on(12_000, epochs=10, width=16)):
        network = diffusion.fit(step, codes_of(step.table))
        errors.append(mean_error(step.table, diffusion.conditionals(network, codes_of(step.table))))
    assert errors[1] < min(0.06, errors[0] / 3)


@pytest.mark.parametrize(("levels", "tau"), [(2, 0.05), (3, 0.4), (6, 0.1)])
def test_the_forward_kernel_is_the_matrix_exponential(levels, tau):
    exact = expm(tau * (np.ones((levels, levels)) - levels * np.eye(levels)))
    keep = float(diffusion.keep_probability(torch.tensor(levels), torch.tensor(tau)))
    assert keep * np.eye(levels) + (1 - keep) / levels == pytest.approx(exact, abs=1e-6)
    start, generator = (
        torch.zeros((100_000, 1), dtype=torch.int64),
        torch.Generator().manual_seed(0),
    )
    drawn = diffusion.corrupt(start, torch.tensor([levels]), torch.full((100_000,), tau), generator)
    assert drawn.ravel().bincount().numpy() / 100_000 == pytest.approx(exact[0], abs=0.006)


def test_training_resumes_from_its_last_saved_epoch(tmp_path, monkeypatch):
    undisturbed = diffusion.train(step_on(200, epochs=5))[1]
    step, real_loss, batches = (
        step_on(200, tmp_path / "unfinished.pt", epochs=5),
        diffusion.loss,
        [],
    )

    def loss(*arguments):
        batches.append(1)
        if len(batches) == 4:
            raise KeyboardInterrupt
        return real_loss(*arguments)

    monkeypatch.setattr(diffusion, "SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(diffusion, "loss", loss)
    with pytest.raises(KeyboardInterrupt):
        diffusion.train(step)
    assert np.array_equal(diffusion.train(step)[1], undisturbed) and len(batches) == 6


def test_auto_takes_a_gpu_only_for_long_training(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)

    def device(rows, variables, **settings):
        return resolve_device("auto", gains_from_gpu(Ordering(**settings), rows, variables)).type

    assert device(10**6, 60) == device(1000, 5, estimator="diffusion") == "cpu"
    assert device(10_000, 20, estimator="diffusion") == "cuda"


def test_a_job_says_when_it_cannot_use_its_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setenv("SLURM_JOB_GPUS", "0")
    with pytest.warns(UserWarning, match="holds a GPU that torch cannot use"):
        assert resolve_device("auto", gains_from_gpu=True).type == "cpu"


def test_the_papers_preset():
    assert diffusion.schedule(Training(preset="paper"), 20)[:3] == (300, 40, 1e-4)
