"""PC-stable (Colombo and Maathuis, 2014), on batches of our G-test."""

from functools import partial
from itertools import combinations

import numpy as np
from pydantic import Field, NonNegativeInt

from leafwise.graph.dag import edges_of, parents_of
from leafwise.learners.interface import Fit, Learner, LearnerSettings, Problem
from leafwise.learners.orient import orient
from leafwise.runtime.progress import progress
from leafwise.runtime.threads import thread_map
from leafwise.table.table import Table

Pair = tuple[int, int]
Separators = dict[Pair, tuple[int, ...]]


class PcSettings(LearnerSettings):
    alpha: float = Field(0.01, gt=0, lt=1)
    max_conditioning: NonNegativeInt = 3


def learn(problem: Problem, settings: PcSettings) -> Fit:
    # The knowledge is applied afterwards: a pair removed untested would pass for a collider's ends.
    p_values, separators = separate(problem.table, settings, problem.threads)
    skeleton = p_values <= settings.alpha
    if problem.order is not None:
        return orient(problem, skeleton)
    return orient(problem, skeleton, _colliders(problem.table, skeleton, p_values, separators))


def separate(table: Table, settings: PcSettings, threads: int) -> tuple[np.ndarray, Separators]:
    """Each pair's highest p-value, and the set that gave it unless that was the empty one."""
    from leafwise.counting.gtest import g_tests

    p_values, separators = np.eye(table.variables), {}

    def test_alone(y: int) -> None:
        pairs = np.column_stack([np.arange(y), np.full(y, y)])
        p_values[y, :y] = p_values[:y, y] = g_tests(table, pairs)

    def test_given(size: int, neighbours: list[tuple[int, ...]], pair: Pair) -> None:
        sets = {
            given
            for end in pair
            for given in combinations([v for v in neighbours[end] if v not in pair], size)
        }
        if tests := [(*pair, *given) for given in sets]:
            p, test = max(zip(g_tests(table, tests), tests, strict=True))
            if p > settings.alpha:
                p_values[pair] = p_values[pair[::-1]] = p
                separators[pair] = test[2:]
        advance()

    thread_map(test_alone, range(table.variables), threads)
    for size in range(1, min(settings.max_conditioning, table.variables - 2) + 1):
        # The neighbours are fixed for a whole size, so the order of the tests cannot matter.
        linked = p_values <= settings.alpha
        pairs = edges_of(np.triu(linked))
        with progress(f"Testing given {size}", len(pairs)) as advance:
            thread_map(partial(test_given, size, parents_of(linked)), pairs, threads)
    return p_values, separators


def _colliders(
    table: Table, skeleton: np.ndarray, p_values: np.ndarray, separators: Separators
) -> list[tuple[int, int, int]]:
    """Unshielded triples whose ends are separated without the middle, the clearest first."""
    from leafwise.counting.gtest import g_tests

    found = []
    for middle, neighbours in enumerate(parents_of(skeleton)):
        for one, other in combinations(neighbours, 2):
            separator = separators.get((one, other), ())
            if not skeleton[one, other] and middle not in separator:
                p = g_tests(table, [one, other, *sorted([*separator, middle])])[0]
                if p < p_values[one, other]:
                    found.append((p, (one, middle, other)))
    return [triple for _, triple in sorted(found)]


LEARNER = Learner(PcSettings, learn, max_variables=1000, takes_blanks=True)
