"""What every order is given, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from leafwise.graph.knowledge import Constraints
from leafwise.settings import Ordering
from leafwise.table.limits import MAX_COLUMNS
from leafwise.table.table import Table


@dataclass(frozen=True)
class Task:
    table: Table  # without blanks, if the order reads the rows
    constraints: Constraints
    settings: Ordering
    seed: int = 0
    threads: int = 1
    device: str = "auto"
    truth: np.ndarray | None = None


class Ordered(NamedTuple):
    order: list[int]  # causes first, consistent with the constraints
    steps: pd.DataFrame | None = None  # how it was found


@dataclass(frozen=True)
class Order:
    find: Callable[[Task], Ordered]
    max_variables: int = MAX_COLUMNS
    reads_rows: bool = False  # then it takes neither blanks, weights nor interventions
    needs_truth: bool = False
