"""A network with known mechanisms: its samples and its exact conditionals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from leafwise.graph.dag import from_parents, topological_order
from leafwise.table.table import Table

# The parents' codes [parent, row] -> the child's probabilities [row, level]
Mechanism = Callable[[np.ndarray], np.ndarray]


def tabulated(table: np.ndarray) -> Mechanism:
    """A mechanism from a table [parent 1, ..., parent k, level]."""
    return lambda parents: np.broadcast_to(
        table[tuple(parents)], (parents.shape[1], table.shape[-1])
    )


def draw(probabilities: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One level for each row of probabilities."""
    chance = rng.random((len(probabilities), 1))
    return (chance >= probabilities.cumsum(axis=1)[:, :-1]).sum(axis=1)


@dataclass(frozen=True)
class Network:
    names: Sequence[str]
    labels: Sequence[Sequence[str]]
    parents: Sequence[Sequence[int]]
    mechanisms: Sequence[Mechanism]

    @classmethod
    def unnamed(
        cls,
        levels: Sequence[int],
        parents: Sequence[Sequence[int]],
        mechanisms: Sequence[Mechanism],
    ) -> "Network":
        names = [f"X{variable + 1}" for variable in range(len(levels))]
        return cls(names, [[str(level) for level in range(n)] for n in levels], parents, mechanisms)

    @property
    def dag(self) -> np.ndarray:
        return from_parents(self.parents)

    def dag_over(self, names: Sequence[str]) -> np.ndarray:
        """The true graph, in another table's column order."""
        numbers = [self.names.index(name) for name in names]
        return self.dag[np.ix_(numbers, numbers)]

    def probabilities(self, variable: int, codes: np.ndarray) -> np.ndarray:
        return self.mechanisms[variable](codes[list(self.parents[variable])])

    def sample(self, rows: int, rng: np.random.Generator) -> Table:
        codes = np.zeros((len(self.names), rows), np.uint8)
        for variable in topological_order(self.dag):
            codes[variable] = draw(self.probabilities(variable, codes), rng)
        return Table.from_codes(codes, self.names, self.labels)

    def conditional(
        self,
        variable: int,
        codes: np.ndarray,
        children: Sequence[int],
        intervened: np.ndarray | None = None,
    ) -> np.ndarray:
        """p(variable | its parents, these children and their other parents), for each row."""
        joint = self.probabilities(variable, codes).copy()
        rows, levels = joint.shape
        if intervened is not None:
            joint[intervened[variable]] = 1.0
        for child in children:
            parents = list(self.parents[child])
            trials = np.repeat(codes[parents], levels, axis=1)
            trials[parents.index(variable)] = np.tile(np.arange(levels), rows)
            outcomes = self.mechanisms[child](trials).reshape(rows, levels, -1)
            factor = outcomes[np.arange(rows), :, codes[child]]
            joint *= (
                factor if intervened is None else np.where(intervened[child, :, None], 1, factor)
            )
            joint /= joint.sum(axis=1, keepdims=True)
        return joint / joint.sum(axis=1, keepdims=True)
