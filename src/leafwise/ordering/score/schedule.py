"""How long the `diffusion` estimator trains, and whether that is worth a GPU."""

from typing import NamedTuple

from leafwise.settings import Ordering, Training

# Epochs × rows × variables × width of a step that takes a CPU about 20 s, several times what it
# takes to start CUDA
_WORTH_A_GPU = 1.2e8


class Schedule(NamedTuple):
    epochs: int
    width: int
    learning_rate: float
    batch_size: int


def schedule(training: Training, variables: int) -> Schedule:
    paper = training.preset == "paper"
    preset = Schedule(300, 2 * variables, 1e-4, 256) if paper else Schedule(20, 32, 5e-3, 256)
    return preset._replace(**training.model_dump(exclude={"preset"}, exclude_none=True))


def gains_from_gpu(ordering: Ordering, rows: int, variables: int) -> bool:
    """`mlp` never does: it decides on the host after every small update."""
    plan = schedule(ordering.training, variables)
    work = plan.epochs * rows * variables * plan.width
    return ordering.estimator == "diffusion" and work >= _WORTH_A_GPU
