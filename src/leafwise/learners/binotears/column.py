"""One variable's part of program (2), once an order has made h(W) = 0.

As δ → 0 with λδ fixed, the penalty is a price of nλδ/2 nats for each nonzero entry of W. A column
is then solved by choosing its support, the parents, and maximising the likelihood on it.
"""

import math
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from leafwise.regression.scaling import fit_terms, term_gains
from leafwise.regression.terms import Inputs
from leafwise.table.table import Table, rank_rows

Variables = frozenset[int]

_ENUMERATED = 7  # parents, up to which a column with every interaction tries every support
_LEAST_PULL = 3.0  # nats beyond chance, under which a gradient proposes nothing
_SAFELY_PAID = 6.0  # edge prices: a parent that gains this is not tested again on the same terms
# Nats for a fit on chosen terms. Without them, a near tie would go to whichever of several DAGs
# happens to need the fewest interactions.
_CHOSEN_TERMS = 10.0
_ROWS_PER_CELL = 5  # that a support needs before all its interactions are tried


class Prices(NamedTuple):
    edge: float  # nλδ/2
    akaike: bool

    def of_terms(self, coefficients: int, terms: int) -> float:
        """Akaike's nat for each coefficient, but no more than they could ever gain by chance."""
        allowance = min(coefficients, coefficients / 2 + 3 * math.sqrt(coefficients))
        return self.akaike * (allowance + _CHOSEN_TERMS * (terms > 1))


class Solution(NamedTuple):
    cost: float  # nats: n·(ℓ + pen)
    parents: Variables


class _Fit(NamedTuple):
    cost: float  # without the edges' price
    probabilities: np.ndarray  # [configuration of the parents, level]
    configuration: np.ndarray  # [row]


class Column:
    """A child's objective on any support, its gradient, and its best support among candidates."""

    def __init__(
        self,
        table: Table,
        child: int,
        terms: list[Inputs],
        prices: Prices,
        required: Variables = frozenset(),
        saturates: bool = False,
    ) -> None:
        """`terms` holds every part of each of its terms.

        With `saturates`, a small support takes all its interactions instead if that costs less.
        """
        self.child, self.prices, self.required = child, prices, required
        self._levels = table.levels
        self._sizes = {frozenset(term): self._coefficients(term) for term in terms}
        self.inputs: Variables = frozenset().union(*self._sizes)
        self._largest = _maximal(self._sizes)
        self._most_cells = table.rows / _ROWS_PER_CELL / table.levels[child] * saturates
        rank, example = rank_rows(table.codes[sorted(self.inputs)], len(table.counts))
        self._codes = table.codes.take(example, axis=1)
        self._observed = np.zeros((len(example), table.levels[child]))
        np.add.at(self._observed, (rank, table.codes[child]), table.counts)
        self._paid: set[tuple[int, frozenset[Variables]]] = set()
        self.at, self.pulls, self._best = cache(self._at), cache(self._pulls), cache(self._solve)
        self._fit = lru_cache(maxsize=4)(self._fit_anew)

    def after(self, earlier: Iterable[int]) -> Solution:
        """The solution when these variables precede the child."""
        return self._best(self.inputs.intersection(earlier))

    def _at(self, parents: Variables) -> Solution:
        return Solution(self._fit(parents).cost + self.prices.edge * len(parents), parents)

    def _solve(self, candidates: Variables) -> Solution:
        required = self.required & candidates
        if len(self._largest) == 1 and len(candidates) <= _ENUMERATED:
            fewer = [self._best(candidates - {one}) for one in sorted(candidates - required)]
            return min([*fewer, self.at(candidates)], key=lambda solution: solution.cost)
        best = self.at(required)
        while better := self._grown(best, candidates) or self._shrunk(best):
            best = better
        return best

    def _grown(self, now: Solution, candidates: Variables) -> Solution | None:
        """The steep terms all at once, or else the first of the others that pays."""
        pulls = [(pull, term) for pull, term in self.pulls(now.parents) if term <= candidates]
        steep = [term for pull, term in pulls if pull > _SAFELY_PAID * self.prices.edge]
        supports = [now.parents.union(*steep), *(now.parents | term for _, term in pulls)]
        trials = map(self.at, dict.fromkeys(supports))
        return next((trial for trial in trials if trial.cost < now.cost), None)

    def _shrunk(self, now: Solution) -> Solution | None:
        best, terms = now, self._within(now.parents)
        is_small = self._cells(now.parents) <= self._most_cells
        for parent in sorted(now.parents - self.required):
            role = parent, frozenset(term for term in terms if parent in term)
            if is_small or role not in self._paid:
                trial = self.at(best.parents - {parent})
                if trial.cost < best.cost:
                    best = trial
                elif trial.cost - best.cost > _SAFELY_PAID * self.prices.edge:
                    self._paid.add(role)
        return None if best is now else best

    def _pulls(self, parents: Variables) -> list[tuple[float, Variables]]:
        """The terms outside the support along which ℓ falls by more than chance, steepest first."""
        fit, crosses = self._fit(parents), [parents | {one} for one in sorted(self.inputs)]
        small = [cross for cross in crosses if self._cells(cross) <= self._most_cells]
        terms = [term for term in dict.fromkeys([*self._sizes, *small]) if not term <= parents]
        expected = fit.probabilities[fit.configuration] * self._observed.sum(axis=1, keepdims=True)
        gains = term_gains(self._codes, self._levels, _padded(terms), self._observed, expected)
        free = self._coefficients(())
        pulls = [
            (gain - free * (self._cells(term) - self._cells(term & parents)) / 2, term)
            for gain, term in zip(gains.tolist(), terms, strict=True)
        ]
        return sorted((pull for pull in pulls if pull[0] > _LEAST_PULL), key=lambda pull: -pull[0])

    def _fit_anew(self, parents: Variables) -> _Fit:
        members = sorted(parents)
        rank, example = rank_rows(self._codes[members], len(self._observed))
        observed = np.column_stack([np.bincount(rank, level) for level in self._observed.T])
        codes = self._codes[members].take(example, axis=1)

        def fit(terms: list[Variables], coefficients: int) -> _Fit:
            places = _padded(map(members.index, term) for term in terms)
            loss, probabilities = fit_terms(codes, self._levels[members], places, observed)
            return _Fit(loss + self.prices.of_terms(coefficients, len(terms)), probabilities, rank)

        terms = self._within(parents)
        fits = [fit(terms, sum(size for term, size in self._sizes.items() if term <= parents))]
        if terms != [parents] and self._cells(parents) <= self._most_cells:
            fits.append(fit([parents], self._coefficients(()) * self._cells(parents)))
        return min(fits, key=lambda fit: fit.cost)

    def _within(self, parents: Variables) -> list[Variables]:
        """The largest terms that a support leaves."""
        return _maximal({term & parents for term in self._largest})

    def _coefficients(self, term: Iterable[int]) -> int:
        return math.prod(int(self._levels[variable]) - 1 for variable in (self.child, *term))

    def _cells(self, term: Variables) -> int:
        return math.prod(int(self._levels[variable]) for variable in term)


def _maximal(terms: Iterable[Variables]) -> list[Variables]:
    kept: list[Variables] = []
    for term in sorted(terms, key=lambda term: (-len(term), sorted(term))):
        if not any(map(term.issubset, kept)):
            kept.append(term)
    return kept


def _padded(terms: Iterable[Iterable[int]]) -> np.ndarray:
    listed = [sorted(term) for term in terms]
    width = max(map(len, listed), default=0)
    rows = [term + [-1] * (width - len(term)) for term in listed]
    return np.array(rows, np.int64).reshape(len(rows), width)
