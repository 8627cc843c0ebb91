"""One variable regressed on interactions of others, grown by an active set."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
import torch

from leafwise.counting.sample import FIXED_POINT_TOTAL
from leafwise.regression.residuals import pack_residuals, residual_evidence
from leafwise.regression.terms import Inputs, Term, configuration_index
from leafwise.table.table import Table

_MOST_CONFIGURATIONS = 16_384


class Regression:
    def __init__(self, table: Table, child: int, device: torch.device) -> None:
        self.table, self.child, self.device = table, child, device
        self.price = math.log(table.variables) + 1  # the log Bayes factor that a term needs
        self.counts = torch.tensor(table.counts, dtype=torch.float32, device=device)
        levels = torch.arange(int(table.levels[child]), device=device)[:, None]
        self.observed = (torch.tensor(table.codes[child], device=device) == levels) * self.counts
        self.bias = (self.observed.sum(dim=1, keepdim=True) + 0.5).log()
        self.logits = self.bias.expand_as(self.observed).clone()
        self.terms: dict[Inputs, Term] = {}

    @property
    def inputs(self) -> set[int]:
        return {variable for inputs in self.terms for variable in inputs}

    def cost(self) -> float:
        """Minus the log posterior of the inputs, by Laplace's approximation."""
        fit = (self.observed * self.logits.log_softmax(dim=0)).sum(dtype=torch.float64)
        occam = sum(term.complexity for term in self.terms.values())
        return occam + self.price * len(self.inputs) - float(fit)

    def without(self, variable: int) -> "Regression":
        """The same terms, less one input, fitted anew."""
        smaller = Regression(self.table, self.child, self.device)
        kept = {
            inputs: term.weights for inputs, term in self.terms.items() if variable not in inputs
        }
        smaller.resume(self.bias, kept)
        for inputs in self.terms:
            rest = tuple(other for other in inputs if other != variable)
            if rest and rest not in smaller.terms:
                smaller.offer(rest)
        smaller.refit(4)
        return smaller

    def expected(self) -> torch.Tensor:
        odds = (self.logits - self.logits.amax(dim=0)).exp_()  # quicker than softmax on this axis
        return odds.mul_(self.counts / odds.sum(dim=0))

    def resume(self, bias: torch.Tensor, weights: dict[Inputs, torch.Tensor]) -> None:
        self.bias = bias.to(self.device)
        self.logits = self.bias.expand_as(self.observed).clone()
        for inputs, values in weights.items():
            term = self.terms[inputs] = self._new_term(inputs)
            term.weights = values.to(self.device)
            self.logits += term.spread(term.weights)

    def refit(self, sweeps: int) -> None:
        """Update the terms in turn, and drop those that no longer pay their price."""
        for _ in range(sweeps):
            shift = ((self.observed.sum(1) + 0.5) / (self.expected().sum(1) + 0.5)).log()[:, None]
            self.bias = self.bias + shift
            self.logits += shift
            for inputs, term in list(self.terms.items()):
                self.logits += term.update(self.observed, self.expected())
                if term.evidence < self.price / 2:
                    self.logits -= term.spread(self.terms.pop(inputs).weights)

    def grow(self, candidates: Iterable[int], max_order: int = 7, probes: int = 3) -> None:
        """Add single variables, and crosses of a term with one more, while they pay.

        When nothing pays, the best `probes` unproven sets are extended, for a few rounds.
        """
        extras = np.array(sorted(candidates), np.int64)
        bases: list[Inputs] = [(), *self.terms]
        tried: set[Inputs] = set()
        idle = 0
        for _ in range(24 if len(extras) else 0):
            ranked = self._rank([base for base in bases if len(base) < max_order], extras)
            ranked = [pair for pair in ranked if pair[1] not in tried]
            proven = [inputs for evidence, inputs in ranked if evidence > self.price][:12]
            tried.update(proven)
            if sum(map(self.offer, proven)):
                tried -= self.terms.keys()
                self.refit(1)
                bases, idle = [(), *self.terms], 0
            elif (idle := idle + 1) > 2 + (probes > 3):
                break
            else:
                bases = [inputs for _, inputs in ranked][:probes]
        self.refit(2)

    def offer(self, inputs: Inputs) -> bool:
        """Add the term if it pays."""
        term = self._new_term(inputs)
        change = term.update(self.observed, self.expected())
        if term.evidence <= self.price:
            return False
        self.terms[inputs] = term
        self.logits += change
        self.logits += term.update(self.observed, self.expected())
        return True

    def _rank(self, bases: Sequence[Inputs], extras: np.ndarray) -> list[tuple[float, Inputs]]:
        """Each base's best crosses by a score test, best first."""
        table, expected = self.table, self.expected()
        unit, found = table.rows / FIXED_POINT_TOTAL, {}
        residuals = ((self.observed - expected) / unit).round().int().cpu().numpy()
        residuals = pack_residuals(residuals, table.counts)
        for base in bases:
            term = self.terms.get(base) or self._new_term(base)
            size, sums = term.weights.shape[1], term.collect(expected)
            fits = size * table.levels <= min(_MOST_CONFIGURATIONS, 2 * table.rows)
            fits[list(base)] = False
            usable = extras[fits[extras]]
            evidence = residual_evidence(
                term.index.cpu().numpy().astype(np.uint32), term.spent if base else 1.0,
                table.codes, table.levels, usable, residuals, unit,
                (sums / sums.sum(dim=0).clamp(min=1e-9)).cpu().numpy(),
            )  # fmt: skip
            for place in np.argsort(-evidence, kind="stable")[:8]:
                found[tuple(sorted((*base, int(usable[place]))))] = float(evidence[place])
        new = [(evidence, inputs) for inputs, evidence in found.items() if inputs not in self.terms]
        return sorted(new, reverse=True)

    def _new_term(self, inputs: Inputs) -> Term:
        levels = self.table.levels
        index = torch.from_numpy(configuration_index(self.table.codes, levels, inputs))
        shape = (int(levels[self.child]), math.prod(levels[list(inputs)].tolist()))
        weights = torch.zeros(shape, device=self.device)
        return Term(index.to(self.device), weights, weights)


def grow_terms(
    table: Table, device: torch.device, max_order: int, child: int, candidates: Inputs
) -> list[Inputs]:
    return list(_grown(table, device, max_order, child, candidates).terms)


def select_terms(
    table: Table, device: torch.device, max_order: int, child: int, candidates: Inputs
) -> list[Inputs]:
    """Growth tries thousands of crosses, so here each input must also earn its place on its own."""
    regression = _grown(table, device, max_order, child, candidates)
    regression.refit(4)
    for variable in sorted(regression.inputs):
        if variable in regression.inputs:
            regression = min(regression, regression.without(variable), key=Regression.cost)
    return list(regression.terms)


def _grown(
    table: Table, device: torch.device, max_order: int, child: int, candidates: Inputs
) -> Regression:
    regression = Regression(table, child, device)
    regression.grow(candidates, max_order, probes=6)
    return regression
