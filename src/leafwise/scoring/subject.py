"""What a form is given: one child, and the rows that count towards its score."""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from leafwise.counting.cells import gather
from leafwise.counting.sample import Child, lay_out
from leafwise.scoring.basis import Basis, build_basis, level_contrasts
from leafwise.scoring.dirichlet import COMPONENTS, SCORES, Prior, table_score
from leafwise.scoring.moments import Moments, moments_of
from leafwise.table.table import Table

Family = tuple[int, ...]  # parents, in ascending order
_UNIFORM_PRICE = 0.5  # nats, for taking the levels to be exactly equally likely


class Layouts:
    """A complete table in each layout that a form reads, made when first wanted."""

    def __init__(self, table: Table, mass: np.ndarray | None = None, bits: bool = True) -> None:
        """`mass` replaces the table's own. Bit sets pay only if many families are counted."""
        self.table, self.mass = table, table.mass if mass is None else mass
        self.sample, self.children = lay_out(table, mass, bits)
        self.kinds = [table.scale(variable).kind for variable in range(table.variables)]
        self._lock, self.last_cells = threading.Lock(), threading.local()

    @cached_property
    def basis(self) -> Basis:
        return build_basis(self.table, self.mass)

    @property
    def moments(self) -> Moments:
        with self._lock:
            return self._moments

    @cached_property
    def _moments(self) -> Moments:
        return moments_of(self.basis, range(self.table.variables), self.mass)


class Regressors(NamedTuple):
    """Moments on the child's rows, with the family's numbers among their variables."""

    moments: Moments
    child: int
    parents: np.ndarray


@dataclass(frozen=True, eq=False)
class Subject:
    layouts: Layouts
    child: Child
    prior: Prior  # of its tables
    marginal: np.ndarray  # [level]
    trusts_order: bool

    @cached_property
    def empty(self) -> float:
        """The log marginal likelihood of its levels under no parents."""
        cells = np.rint(self.marginal / self.child.unit).astype(np.int32)
        free = table_score(cells, self.child.unit, 1.0, self.prior, np.empty(COMPONENTS))
        uniform = -self.individuals * math.log(len(cells)) - _UNIFORM_PRICE
        return max(free, uniform) if self.prior.kind == SCORES.index("adaptive") else free

    @cached_property
    def individuals(self) -> float:
        return float(self.marginal.sum())

    @cached_property
    def mass(self) -> np.ndarray:
        return self.child.weights * self.child.unit

    @cached_property
    def contrasts(self) -> tuple[np.ndarray, int]:
        ranked = self.layouts.table.scale(self.child.variable).ranked
        return level_contrasts(self.marginal, ranked)

    @cached_property
    def varies(self) -> bool:
        return bool(np.count_nonzero(self.marginal) > 1)

    @property
    def row_counts(self) -> tuple[np.ndarray, np.ndarray]:
        """As `cells`, beside a number: nearly every row differs, so each is a cell of its own."""
        rows, counts = np.arange(len(self.mass)), np.zeros((len(self.mass), len(self.marginal)))
        counts[rows, self.layouts.sample.codes[self.child.variable]] = self.mass
        return rows, counts

    def cells(self, parents: Family) -> tuple[np.ndarray, np.ndarray]:
        """An example row of each configuration that occurs, and the child's counts in it.

        The forms of one family ask in turn, so the last answer is kept.
        """
        last = self.layouts.last_cells
        if getattr(last, "key", None) != (self, parents):
            last.key = self, parents
            last.cells = gather(self.layouts.sample, self.child, np.array(parents))
        return last.cells

    def regressors(self, parents: Family) -> Regressors:
        if not self.child.masked:
            return Regressors(self.layouts.moments, self.child.variable, np.array(parents))
        moments = moments_of(self.layouts.basis, [*parents, self.child.variable], self.mass)
        return Regressors(moments, len(parents), np.arange(len(parents)))


# The log marginal likelihood of the child's levels under one or more parents. It may be -inf
# where the form does not apply, or is sure to stay under the last argument.
Form = Callable[[Subject, Family, float], float]
