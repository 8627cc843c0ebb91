"""PC-stable: causal-learn's skeleton search, with our G-test."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from pydantic import Field, NonNegativeInt

from leafwise.graph.dag import parents_of
from leafwise.learners.interface import Fit, Learner, Problem
from leafwise.learners.orient import orient
from leafwise.settings import Settings
from leafwise.table.table import Table


class PcSettings(Settings):
    alpha: float = Field(0.01, gt=0, lt=1)
    max_conditioning: NonNegativeInt = 3


class RememberingTest:
    """The test that causal-learn calls. It keeps each pair's most convincing separating set."""

    method = "g-test"

    def __init__(self, table: Table) -> None:
        self.table = table
        self.p_values: dict[tuple[int, ...], float] = {}
        self.best: dict[tuple[int, int], tuple[float, tuple[int, ...]]] = {}

    def __call__(self, x: int, y: int, given: Sequence[int]) -> float:
        from leafwise.counting.gtest import g_test

        pair, rest = (int(min(x, y)), int(max(x, y))), tuple(map(int, given))
        if pair + rest not in self.p_values:
            p = self.p_values[pair + rest] = g_test(self.table, *pair, rest)
            self.best[pair] = max(self.best.get(pair, (-1.0, ())), (p, rest))
        return self.p_values[pair + rest]


def learn(problem: Problem, settings: PcSettings) -> Fit:
    from causallearn.utils.PCUtils.SkeletonDiscovery import skeleton_discovery

    test = RememberingTest(problem.table)
    # The knowledge is applied afterwards: a pair removed untested would pass for a collider's ends.
    found = skeleton_discovery(
        problem.table.codes.T,
        settings.alpha,
        test,
        show_progress=False,
        max_k=settings.max_conditioning,
    )
    skeleton = found.G.graph != 0
    if problem.order is not None:
        return orient(problem, skeleton)
    ranked = sorted(_colliders(skeleton, test, settings.alpha))
    return orient(problem, skeleton, [triple for _, triple in ranked])


def _colliders(
    skeleton: np.ndarray, test: RememberingTest, alpha: float
) -> Iterator[tuple[float, tuple[int, int, int]]]:
    """Unshielded triples whose ends are separated without the middle, and not with it."""
    for middle, neighbours in enumerate(parents_of(skeleton)):
        for one, other in combinations(neighbours, 2):
            separator = test.best[one, other][1]
            if not skeleton[one, other] and middle not in separator:
                p = test(one, other, sorted([*separator, middle]))
                if p < max(alpha, test.best[one, other][0]):
                    yield p, (one, middle, other)


# causal-learn's first pass grows with the fourth power of the width.
LEARNER = Learner(PcSettings, learn, max_variables=300, takes_blanks=True)
