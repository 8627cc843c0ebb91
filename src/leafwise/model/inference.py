"""The distribution of one variable given others: exact if that is affordable, or else simulated."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial

import numpy as np

from leafwise.errors import InputError
from leafwise.graph.dag import descendants, parents_of, topological_order
from leafwise.model.tables import MAX_TABLE_CELLS
from leafwise.scoring.fitted import fit_mechanism
from leafwise.simulate.network import Mechanism, draw
from leafwise.table.table import Table

_SIMULATED_ROWS = 50_000  # in a batch
_MOST_BATCHES = 20
_FEWEST_EFFECTIVE, _ENOUGH_EFFECTIVE = 1000, 15_000

Mechanisms = Callable[[int, tuple[int, ...]], Mechanism]  # from a child and its parents
Factor = tuple[tuple[int, ...], np.ndarray]  # unknown variables, and values [row, *their levels]


def mechanisms_of(table: Table) -> Mechanisms:
    return cache(partial(fit_mechanism, table))


class Inference:
    """For one graph, one variable asked about, and one set of variables that are known."""

    def __init__(
        self,
        levels: np.ndarray,
        dag: np.ndarray,
        mechanisms: Mechanisms,
        asked: int,
        known: Sequence[int],
    ) -> None:
        self.levels, self.mechanisms, self.asked, self.known = levels, mechanisms, asked, set(known)
        needed = (descendants(dag) | np.eye(len(dag), dtype=bool))[:, [asked, *known]].any(axis=1)
        self.parents = parents_of(dag)
        self.variables = [variable for variable in topological_order(dag) if needed[variable]]
        self._families = self._linked_families()
        self._order, self.cells = self._elimination()

    @property
    def is_exact(self) -> bool:
        return self.cells <= MAX_TABLE_CELLS

    def exact(self, codes: np.ndarray) -> np.ndarray:
        """[row, level], from `codes` [variable, row], by summing out one variable at a time."""
        factors = [self._factor(child, scope, codes) for child, scope in self._families.items()]
        for variable in self._order:
            own = [factor for factor in factors if variable in factor[0]]
            factors = [factor for factor in factors if variable not in factor[0]]
            factors.append(_product(own, variable))
        joint = _product(factors, -1)[1]
        return joint / joint.sum(axis=1, keepdims=True)

    def simulated(self, evidence: Mapping[int, int]) -> tuple[np.ndarray, float]:
        """The probabilities and their standard error."""
        totals, squares = np.zeros(self.levels[self.asked]), 1e-300
        for batch in range(_MOST_BATCHES):
            codes, weights = self.draw(evidence, batch)
            totals += np.bincount(codes[self.asked], weights, len(totals))
            squares += float(weights @ weights)
            if (effective := totals.sum() ** 2 / squares) > _ENOUGH_EFFECTIVE:
                break
        if effective < _FEWEST_EFFECTIVE:
            raise InputError(
                "The network is too large for exact inference, and the values given are too rare "
                "together to simulate. Give fewer."
            )
        return totals / totals.sum(), 0.5 / math.sqrt(effective)

    def draw(
        self, evidence: Mapping[int, int], batch: int, rows: int = _SIMULATED_ROWS
    ) -> tuple[np.ndarray, np.ndarray]:
        """Likelihood weighting, on random numbers that each variable keeps from graph to graph."""
        codes, weights = np.zeros((len(self.levels), rows), np.uint8), np.ones(rows)
        for v in self.variables:
            chances = self.mechanisms(v, self.parents[v])(codes[list(self.parents[v])])
            codes[v] = (
                evidence[v] if v in evidence else draw(chances, np.random.default_rng([batch, v]))
            )
            weights *= chances[:, evidence[v]] if v in evidence else 1.0
        return codes, weights

    def _linked_families(self) -> dict[int, tuple[int, ...]]:
        """The unknown members of each family that unknown variables tie to the one asked about."""
        scopes = {v: {v, *self.parents[v]} - self.known for v in self.variables}
        reached, linked = {self.asked}, dict[int, tuple[int, ...]]()
        while more := [v for v, own in scopes.items() if v not in linked and own & reached]:
            linked |= {v: tuple(sorted(scopes[v])) for v in more}
            reached = reached.union(*(scopes[v] for v in more))
        return linked

    def _elimination(self) -> tuple[list[int], int]:
        """The cheapest variable each time, and the cells of the largest table that this needs."""
        around: dict[int, set[int]] = {}
        for scope in self._families.values():
            for variable in scope:
                around.setdefault(variable, set()).update(scope)
        order, most = list[int](), int(self.levels[self.asked])
        while len(around) > 1:
            sizes = ((math.prod(self.levels[list(own)].tolist()), v) for v, own in around.items())
            cells, variable = min(size for size in sizes if size[1] != self.asked)
            neighbours = around.pop(variable) - {variable}
            for other in neighbours:
                around[other] = (around[other] | neighbours) - {variable}
            order, most = [*order, variable], max(most, cells)
        return order, most

    def _factor(self, child: int, scope: tuple[int, ...], codes: np.ndarray) -> Factor:
        shape, family = self.levels[list(scope)].tolist(), [*self.parents[child], child]
        trials = np.repeat(codes[family], math.prod(shape), axis=1)
        grid = np.indices(shape, np.uint8).reshape(len(shape), -1)
        trials[list(map(family.index, scope))] = np.tile(grid, codes.shape[1])
        chances = self.mechanisms(child, self.parents[child])(trials[:-1])
        return scope, chances[np.arange(trials.shape[1]), trials[-1]].reshape(-1, *shape)


def _product(factors: list[Factor], summed: int) -> Factor:
    """Each row is rescaled as it goes, so that many factors do not underflow."""
    scope, total = sorted({v for own, _ in factors for v in own}), np.ones(1)
    for own, values in factors:
        absent = [place for place, variable in enumerate(scope, 1) if variable not in own]
        total = total * np.expand_dims(values, absent)
        total /= total.max(axis=tuple(range(1, total.ndim)), keepdims=True)
    if summed in scope:
        total = total.sum(axis=1 + scope.index(summed))
    return tuple(variable for variable in scope if variable != summed), total
