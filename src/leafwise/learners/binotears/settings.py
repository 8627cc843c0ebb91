"""The settings of BiNOTEARS."""

from typing import Literal

from pydantic import PositiveFloat, PositiveInt

from leafwise.learners.interface import LearnerSettings


class BinotearsSettings(LearnerSettings):
    program: Literal["auto", "full", "two-stage"] = "auto"
    max_order: PositiveInt | None = None  # 1 is the first-order, DAGMA-style model
    penalty: PositiveFloat | None = None  # λ
    delta: PositiveFloat | None = None  # δ
    threshold: PositiveFloat | None = None  # on W
    polish: bool = True  # improve the program's order by moving variables, if no `max_order` is set
