"""What an estimator of the singleton conditionals is given, and what it returns."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from leafwise.runtime.atomic import atomically
from leafwise.settings import Training
from leafwise.table.table import Table

Model = dict[Any, Any]  # tensors and plain values only, so that it loads with weights_only


@dataclass(frozen=True)
class Step:
    table: Table  # complete, with the removed leaves still in it
    remaining: list[int]
    previous: Model | None
    training: Training
    seed: int
    device: torch.device
    threads: int = 1
    unfinished: Path | None = None  # where a long training saves its epochs

    def generator(self, *purpose: int, device: torch.device | str = "cpu") -> torch.Generator:
        """A generator of this step's own: jobs that share a process share no random state."""
        entropy = np.random.SeedSequence([self.seed, len(self.remaining), *purpose])
        return torch.Generator(device).manual_seed(int(entropy.generate_state(1)[0]))


def save_model(model: Model, path: Path) -> None:
    with atomically(path) as partial:
        torch.save(model, partial)


def load_model(path: Path) -> Model:
    """Onto the CPU, wherever it was trained."""
    return torch.load(path, map_location="cpu", weights_only=True)
