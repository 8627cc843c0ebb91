"""What a true graph implies when some of its variables are hidden."""

from functools import cache
from itertools import combinations

import networkx as nx
import numpy as np

from leafwise.certainty.rules import Marks
from leafwise.graph.dag import descendants


class Oracle:
    """A witness that answers by d-separation. Variables are numbered by their place in `seen`."""

    def __init__(self, dag: np.ndarray, seen: list[int]) -> None:
        self.graph, self.seen = nx.DiGraph(dag), seen
        self.causes = descendants(dag)[np.ix_(seen, seen)]
        self.is_apart = cache(self._is_apart)

    def _is_apart(self, one: int, other: int, given: frozenset[int]) -> bool:
        ends = ({self.seen[v] for v in own} for own in ([one], [other], given))
        return nx.is_d_separator(self.graph, *ends)

    def separator(self, one: int, other: int) -> frozenset[int]:
        """If any set separates the two, their measured ancestors do."""
        return frozenset(np.flatnonzero(self.causes[:, [one, other]].any(axis=1)).tolist()) - {
            one,
            other,
        }

    def is_collider(self, one: int, middle: int, other: int) -> bool:
        return middle not in self.separator(one, other)

    def screens_off(self, one: int, middle: int, other: int) -> bool:
        return middle in self.separator(one, other)

    def is_probable(self, source: int, target: int, mark: int) -> bool:
        return True

    def marks(self) -> np.ndarray:
        """The true PAG."""
        skeleton = np.zeros_like(self.causes)
        for pair in combinations(range(len(self.seen)), 2):
            skeleton[pair] = skeleton[pair[::-1]] = not self.is_apart(*pair, self.separator(*pair))
        marks = Marks(skeleton, self)
        marks.complete()
        return marks.at
