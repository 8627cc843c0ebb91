"""The paper's estimator: continuous-time discrete diffusion, with a fresh model at each step."""

import time
from typing import NamedTuple

import numpy as np
import torch

from leafwise.ordering.score.estimator import Model, Step, load_model, save_model
from leafwise.ordering.score.hollow import HollowTransformer
from leafwise.ordering.score.measures import expected_randomness
from leafwise.runtime.progress import progress
from leafwise.settings import Training

TIME_STEPS = 3000
SECONDS_BETWEEN_SAVES = 10.0


class Schedule(NamedTuple):
    epochs: int
    width: int
    learning_rate: float
    batch_size: int


def schedule(training: Training, variables: int) -> Schedule:
    paper = training.preset == "paper"
    preset = Schedule(300, 2 * variables, 1e-4, 256) if paper else Schedule(20, 32, 5e-3, 256)
    return preset._replace(**training.model_dump(exclude={"preset"}, exclude_none=True))


def integrated_rate(t: torch.Tensor) -> torch.Tensor:
    """τ(t) = ∫β = t³. It rises slowly, because the conditionals are read at t = 0."""
    return t**3


def keep_probability(levels: torch.Tensor, tau: torch.Tensor) -> torch.Tensor:
    """exp(τQ) for Q = 11ᵀ − KI keeps a value with probability exp(−Kτ), or redraws it uniformly."""
    return torch.exp(-levels * tau)


def corrupt(
    codes: torch.Tensor, levels: torch.Tensor, tau: torch.Tensor, generator: torch.Generator
) -> torch.Tensor:
    keep, redraw = torch.rand((2, *codes.shape), generator=generator)
    kept = keep < keep_probability(levels, tau[:, None])
    return torch.where(kept, codes, (redraw * levels).long())


def loss(network: HollowTransformer, noisy: torch.Tensor, t: torch.Tensor) -> torch.Tensor:
    """Eq. 15: −Σᵢ log p(xᵢᵗ | x₋ᵢᵗ, t), at the noisy value."""
    return -network(noisy, t).log_softmax(dim=-1).gather(2, noisy[..., None]).sum() / len(noisy)


def train(step: Step) -> tuple[Model, np.ndarray]:
    """The network's weights, and each remaining variable's randomness [variable, measure]."""
    table = step.table.take_variables(step.remaining)
    codes = torch.tensor(table.codes.T, dtype=torch.int64)
    network = fit(step, codes)
    randomness = [expected_randomness(p, table.counts) for p in conditionals(network, codes)]
    return {name: value.cpu() for name, value in network.state_dict().items()}, np.array(randomness)


@torch.no_grad()
def conditionals(network: HollowTransformer, codes: torch.Tensor) -> list[np.ndarray]:
    """p(xᵢ | x₋ᵢ) at t = 0 for each variable, as [level, row]."""
    device = network.tokens.device
    batches = [
        network(batch.to(device), torch.zeros(len(batch), device=device)).softmax(dim=-1).cpu()
        for batch in codes.split(1024)
    ]
    padded = torch.cat(batches).permute(1, 2, 0)
    return [p[~padding].numpy() for p, padding in zip(padded, network.padding.cpu(), strict=True)]


def fit(step: Step, codes: torch.Tensor) -> HollowTransformer:
    levels = torch.tensor(step.table.levels[step.remaining])
    plan = schedule(step.training, len(levels))
    network = HollowTransformer(levels.tolist(), plan.width, step.generator()).to(step.device)
    optimiser = torch.optim.Adam(network.parameters(), plan.learning_rate)
    first, last_saved = 0, time.monotonic()
    if step.unfinished and step.unfinished.exists():
        saved = load_model(step.unfinished)
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        first = saved["epochs"]
    individuals = torch.repeat_interleave(torch.tensor(step.table.counts))
    with progress("Training", plan.epochs - first) as advance:
        for epoch in range(first, plan.epochs):
            if step.training.preset == "quick":
                optimiser.param_groups[0]["lr"] = plan.learning_rate * (1 - epoch / plan.epochs)
            generator = step.generator(epoch + 1)  # per epoch, so that resuming changes nothing
            shuffled = individuals[torch.randperm(len(individuals), generator=generator)]
            for rows in shuffled.split(plan.batch_size):
                t = torch.randint(TIME_STEPS, (len(rows),), generator=generator) / TIME_STEPS
                noisy = corrupt(codes[rows], levels, integrated_rate(t), generator)
                optimiser.zero_grad()
                loss(network, noisy.to(step.device), t.to(step.device)).backward()
                optimiser.step()
            if step.unfinished and time.monotonic() - last_saved >= SECONDS_BETWEEN_SAVES:
                states = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
                save_model({**states, "epochs": epoch + 1}, step.unfinished)
                last_saved = time.monotonic()
            advance()
    return network
