"""What every learner is given, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from leafwise.graph.dag import forward_pairs
from leafwise.graph.knowledge import Constraints
from leafwise.runtime.deadline import Deadline
from leafwise.settings import Settings
from leafwise.table.table import Table

if TYPE_CHECKING:  # the scheduler reads this module, and must not load numba
    from leafwise.search.engine import Search


class LearnerSettings(Settings):
    hidden: bool = True  # false vouches that no unmeasured variable causes two measured ones


@dataclass(frozen=True)
class Problem:
    table: Table  # without blanks, unless the learner takes them
    constraints: Constraints
    order: list[int] | None = None  # consistent with the constraints
    seed: int = 0
    threads: int = 1
    device: str = "auto"
    start: np.ndarray | None = None  # the graph that filled the blanks, if there were any
    deadline: Deadline = field(default_factory=Deadline)

    @property
    def allowed(self) -> np.ndarray:
        """The arrows that the knowledge and the order leave possible."""
        allowed = ~self.constraints.forbidden
        return allowed if self.order is None else allowed & forward_pairs(self.order)


@dataclass
class Fit:
    dag: np.ndarray
    undirected: np.ndarray | None = None  # the DAG's edges whose direction is arbitrary
    search: "Search | None" = None  # that found it, if the learner maximises the one score
    notes: list[str] = field(default_factory=list)

    @property
    def directed(self) -> np.ndarray:
        return self.dag if self.undirected is None else self.dag & ~self.undirected


@dataclass(frozen=True)
class Learner:
    settings: type[LearnerSettings]
    learn: Callable[[Problem, Any], Fit]
    max_variables: int
    max_coefficients: int = 1 << 30  # of the largest additive regression on all variables
    takes_design: bool = False  # sampling weights, interventions and skipped questions
    takes_blanks: bool = False
    uses_torch: bool = False
