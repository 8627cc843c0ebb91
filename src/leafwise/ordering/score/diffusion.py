"""The paper's estimator: continuous-time discrete diffusion, with a fresh model at each step."""

import time
from collections.abc import Callable, Iterator

import numpy as np
import torch

from leafwise.ordering.score.estimator import Model, Step, load_model, save_model
from leafwise.ordering.score.hollow import HollowTransformer
from leafwise.ordering.score.measures import expected_randomness
from leafwise.ordering.score.schedule import schedule
from leafwise.runtime.devices import captured
from leafwise.runtime.progress import progress

TIME_STEPS = 3000
SECONDS_BETWEEN_SAVES = 10.0
_BATCHES_AT_ONCE = 64  # whose noise is drawn together


def integrated_rate(t: torch.Tensor) -> torch.Tensor:
    """τ(t) = ∫β = t³. It rises slowly, because the conditionals are read at t = 0."""
    return t**3


def keep_probability(levels: torch.Tensor, tau: torch.Tensor) -> torch.Tensor:
    """exp(τQ) for Q = 11ᵀ − KI keeps a value with probability exp(−Kτ), or redraws it uniformly."""
    return torch.exp(-levels * tau)


def corrupt(
    codes: torch.Tensor, levels: torch.Tensor, tau: torch.Tensor, generator: torch.Generator
) -> torch.Tensor:
    keep, redraw = torch.rand((2, *codes.shape), generator=generator, device=codes.device)
    kept = keep < keep_probability(levels, tau[:, None])
    return torch.where(kept, codes, (redraw * levels).long())


def loss(network: HollowTransformer, noisy: torch.Tensor, t: torch.Tensor) -> torch.Tensor:
    """Eq. 15: −Σᵢ log p(xᵢᵗ | x₋ᵢᵗ, t), at the noisy value."""
    return -network(noisy, t).log_softmax(dim=1).gather(1, noisy.T[:, None]).sum() / len(noisy)


def train(step: Step) -> tuple[Model, np.ndarray]:
    """The network's weights, and each remaining variable's randomness [variable, measure]."""
    table = step.table.take_variables(step.remaining)
    codes = torch.tensor(table.codes.T, device=step.device)
    network = fit(step, codes)
    randomness = [expected_randomness(p, table.counts) for p in conditionals(network, codes)]
    return {name: value.cpu() for name, value in network.state_dict().items()}, np.array(randomness)


@torch.no_grad()
def conditionals(network: HollowTransformer, codes: torch.Tensor) -> list[np.ndarray]:
    """p(xᵢ | x₋ᵢ) at t = 0 for each variable, as [level, row]."""
    batches = [
        network(batch.long(), torch.zeros(len(batch), device=codes.device)).softmax(dim=1)
        for batch in codes.split(1024)
    ]
    padded = torch.cat(batches, dim=2).cpu()
    return [p[~padding].numpy() for p, padding in zip(padded, network.padding.cpu(), strict=True)]


def fit(step: Step, codes: torch.Tensor) -> HollowTransformer:
    """The table, the noise and the optimiser stay on the device, so no step waits for the host."""
    levels = step.table.levels[step.remaining]
    plan = schedule(step.training, len(levels))
    network = HollowTransformer(levels.tolist(), plan.width, step.generator()).to(step.device)
    optimiser = torch.optim.Adam(network.parameters(), plan.learning_rate, fused=True)
    first, last_saved = 0, time.monotonic()
    if step.unfinished and step.unfinished.exists():
        saved = load_model(step.unfinished)
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        first = saved["epochs"]
    batch_size = min(plan.batch_size, step.table.rows)
    differentiate = _differentiator(network, (batch_size, len(levels)))
    individuals = codes.repeat_interleave(torch.tensor(step.table.counts, device=step.device), 0)
    sizes = torch.tensor(levels, device=step.device)
    with progress("Training", plan.epochs - first) as advance:
        for epoch in range(first, plan.epochs):
            if step.training.preset == "quick":
                optimiser.param_groups[0]["lr"] = plan.learning_rate * (1 - epoch / plan.epochs)
            # One per epoch, so that resuming changes nothing
            generator = step.generator(epoch + 1, device=step.device)
            for noisy, t in _noisy_batches(individuals, sizes, batch_size, generator):
                differentiate(noisy, t)
                optimiser.step()
            if step.unfinished and time.monotonic() - last_saved >= SECONDS_BETWEEN_SAVES:
                states = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
                save_model({**states, "epochs": epoch + 1}, step.unfinished)
                last_saved = time.monotonic()
            advance()
    return network


def _noisy_batches(
    individuals: torch.Tensor, levels: torch.Tensor, size: int, generator: torch.Generator
) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
    """An epoch of noisy rows with their times. The first rows fill up the last batch."""
    device = individuals.device
    shuffled = torch.randperm(len(individuals), generator=generator, device=device)
    for rows in torch.cat([shuffled, shuffled[: -len(shuffled) % size]]).split(
        size * _BATCHES_AT_ONCE
    ):
        t = torch.randint(TIME_STEPS, rows.shape, generator=generator, device=device) / TIME_STEPS
        noisy = corrupt(individuals[rows].long(), levels, integrated_rate(t), generator)
        yield from zip(noisy.split(size), t.split(size), strict=True)


def _differentiator(
    network: HollowTransformer, shape: tuple[int, int]
) -> Callable[[torch.Tensor, torch.Tensor], None]:
    """What sets the parameters' gradients to those of a batch's loss."""

    def differentiate(noisy: torch.Tensor, t: torch.Tensor) -> None:
        network.zero_grad()
        loss(network, noisy, t).backward()

    device = network.tokens.device
    if device.type != "cuda":
        return differentiate
    example = torch.zeros(shape, dtype=torch.int64, device=device)
    return captured(differentiate, example, torch.zeros(shape[0], device=device))
