"""The sparse estimator: one small network per variable, kept from step to step.

A hidden unit fires on one configuration of a few inputs. Units are grown where the residuals
call for them, and the output layer minimises Eq. 15 at t = 0. A variable is never its own input.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch

from leafwise.ordering.score.estimator import Model, Step
from leafwise.ordering.score.measures import expected_randomness
from leafwise.regression.model import Regression
from leafwise.regression.terms import Inputs, configuration_index
from leafwise.runtime.threads import thread_map
from leafwise.table.table import Table


def train(step: Step) -> tuple[Model, np.ndarray]:
    """The networks, and each remaining variable's randomness [variable, measure].

    Removing a leaf changes only the conditionals of its Markov blanket, so only those train.
    """
    remaining, before = set(step.remaining), step.previous or {}
    model = {variable: network for variable, network in before.items() if variable in remaining}
    stale = [v for v in step.remaining if v not in model or _inputs(model[v]) - remaining]
    # The inputs that may newly matter are those which the leaf tied together.
    blanket = set(stale).union(*(_inputs(before[leaf]) for leaf in before.keys() - remaining))

    def train_one(variable: int) -> Model:
        network = model.get(variable)
        candidates = (blanket | _inputs(network) if network else remaining) & remaining
        return _train_network(step, variable, network, candidates - {variable})

    def try_offers(variable: int) -> Model:
        return _train_network(step, variable, model[variable], set(), sorted(offers[variable]))

    known = {variable: _cliques(variable, model.get(variable)) for variable in stale}
    model.update(zip(stale, thread_map(train_one, stale, step.threads), strict=True))
    # An interaction belongs to all its members. Were only one to find it, that one would look
    # less random than the others for no reason.
    offers = defaultdict(set)
    for clique in set().union(*(_cliques(v, model[v]) - known[v] for v in stale)):
        for member in clique:
            if not any(clique <= own for own in _cliques(member, model[member])):
                offers[member].add(tuple(sorted(clique - {member})))
    model.update(zip(offers, thread_map(try_offers, list(offers), step.threads), strict=True))
    return model, np.array([model[variable]["randomness"] for variable in step.remaining])


def conditionals(model: Model, table: Table, variable: int) -> np.ndarray:
    """p(variable | the other remaining ones), as [level, row]."""
    logits = model[variable]["bias"].expand(-1, len(table.counts))
    for inputs, weights in _units(model[variable]).items():
        logits = logits + weights[:, configuration_index(table.codes, table.levels, inputs)]
    return logits.softmax(dim=0).numpy()


def _train_network(
    step: Step,
    variable: int,
    start: Model | None,
    candidates: set[int],
    offers: Sequence[Inputs] = (),
) -> Model:
    regression = Regression(step.table, variable, step.device)
    if start:
        remaining = set(step.remaining)
        units = {key: values for key, values in _units(start).items() if remaining >= set(key)}
        regression.resume(start["bias"], units)
        regression.refit(2)
    for inputs in offers:
        regression.offer(inputs)
    regression.grow(candidates, probes=3 if start else 6)
    terms = regression.terms
    return {
        "bias": regression.bias.cpu(),
        "inputs": list(terms),
        "sizes": [term.weights.shape[1] for term in terms.values()],
        "weights": torch.cat(
            [regression.bias[:, :0], *(t.weights for t in terms.values())], 1
        ).cpu(),
        "randomness": _randomness(regression, step.generator(variable)),
    }


def _randomness(regression: Regression, generator: torch.Generator) -> list[float]:
    """Averaged over the weights' posterior: shrunken weights alone would look too random."""
    noise = torch.zeros_like(regression.logits)
    for term in regression.terms.values():
        draw = torch.randn(term.weights.shape, generator=generator).to(noise.device)
        noise += term.spread(draw * term.uncertainty.sqrt())
    logits = torch.cat([regression.logits + noise, regression.logits - noise], dim=1)
    counts = np.tile(regression.table.counts, 2)
    return expected_randomness(logits.softmax(dim=0).cpu().numpy(), counts)


def _units(network: Model) -> dict[Inputs, torch.Tensor]:
    weights = network["weights"].split(network["sizes"], dim=1) if network["sizes"] else []
    return dict(zip(network["inputs"], weights, strict=True))


def _cliques(variable: int, network: Model | None) -> set[frozenset[int]]:
    return {frozenset([variable, *inputs]) for inputs in (network["inputs"] if network else ())}


def _inputs(network: Model) -> set[int]:
    return {variable for inputs in network["inputs"] for variable in inputs}
