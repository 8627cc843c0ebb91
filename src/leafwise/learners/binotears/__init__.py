"""BiNOTEARS (Deng and Aragam): continuous structure learning with interactions of any order."""

from typing import Literal

from pydantic import PositiveFloat, PositiveInt

from leafwise.learners.interface import Fit, Learner, Problem
from leafwise.settings import Settings


class BinotearsSettings(Settings):
    program: Literal["auto", "full", "two-stage"] = "auto"
    max_order: PositiveInt | None = None  # 1 is the first-order, DAGMA-style model
    penalty: PositiveFloat | None = None  # λ
    delta: PositiveFloat | None = None  # δ
    threshold: PositiveFloat | None = None  # on W
    polish: bool = True  # improve the program's order by moving variables, if no `max_order` is set


def learn(problem: Problem, settings: BinotearsSettings) -> Fit:
    from leafwise.devices import one_torch_thread
    from leafwise.learners.binotears.stages import Stages

    with one_torch_thread():
        return Stages(problem, settings).run()


LEARNER = Learner(BinotearsSettings, learn, max_variables=200, uses_gpu=True)
