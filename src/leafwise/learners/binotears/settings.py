"""The settings of BiNOTEARS."""

from typing import Literal

from pydantic import PositiveFloat, PositiveInt

from leafwise.learners.interface import LearnerSettings


class BinotearsSettings(LearnerSettings):
    program: Literal["auto", "full", "two-stage"] = "auto"
    max_order: PositiveInt | None = None  # 1 is the first-order, DAGMA-style model
    penalty: PositiveFloat | None = None  # λ
    delta: PositiveFloat | None = None  # δ
    threshold: PositiveFloat | None = None  # on the path's W
    polish: bool = True  # go on from the path by swaps
    akaike: bool = True  # add a nat for each coefficient to the loss; false is the poster's ℓ
