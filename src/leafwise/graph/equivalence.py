"""Equivalence classes. In a pattern, an edge with no fixed direction is true both ways."""

from collections.abc import Callable, Iterator
from itertools import combinations

import numpy as np

from leafwise.graph.dag import edges_of, parents_of, reaches


def colliders(dag: np.ndarray) -> np.ndarray:
    """The arrows that take part in a v-structure."""
    arrows = np.zeros_like(dag)
    for child, family in enumerate(parents_of(dag)):
        for one, other in combinations(family, 2):
            if not (dag[one, other] or dag[other, one]):
                arrows[one, child] = arrows[other, child] = True
    return arrows


def cpdag(dag: np.ndarray, fixed: np.ndarray | None = None) -> np.ndarray:
    """The pattern of every DAG with these independences that also keeps the `fixed` arrows."""
    arrows = colliders(dag) if fixed is None else colliders(dag) | (dag & fixed)
    return apply_meek_rules((dag | dag.T) & ~arrows.T)


def arrows_of(pattern: np.ndarray) -> np.ndarray:
    return pattern & ~pattern.T


def apply_meek_rules(pattern: np.ndarray) -> np.ndarray:
    """Orient each edge whose reverse would make a cycle or a new v-structure (Meek, 1995)."""
    pattern = pattern.copy()
    adjacent = [set(nodes) for nodes in parents_of(pattern | pattern.T)]
    parents = [set(nodes) for nodes in parents_of(arrows_of(pattern))]
    loose = [set(nodes) for nodes in parents_of(pattern & pattern.T)]

    def implied(a: int, b: int) -> bool:
        beside = loose[a] & parents[b]
        return (
            bool(parents[a] - adjacent[b])
            or any(a in parents[c] for c in parents[b])
            or any(c not in adjacent[d] for c, d in combinations(beside, 2))
            or any((parents[d] & loose[a]) - adjacent[b] - {b} for d in parents[b] & adjacent[a])
        )

    changed = True
    while changed:
        changed = False
        for a in range(len(pattern)):
            for b in sorted(loose[a]):
                if implied(a, b):
                    pattern[b, a] = False
                    parents[b].add(a)
                    loose[a].remove(b)
                    loose[b].remove(a)
                    changed = True
    return pattern


def extend_to_dag(
    pattern: np.ndarray, lateness: Callable[[int, tuple[int, ...]], float] | None = None
) -> np.ndarray:
    """A DAG with the pattern's acyclic arrows that adds no v-structure where that is possible.

    Removes sinks as Dor and Tarsi (1992) do, and takes the least harmful where none is perfect.
    Given a choice it takes the highest `lateness` of a sink with its parents.
    """
    left = pattern.copy()
    dag = np.zeros_like(pattern)
    remaining = np.ones(len(pattern), bool)

    def new_colliders(sink: int) -> int:
        around, loose = np.flatnonzero(left[:, sink]), np.flatnonzero(left[sink])
        linked = left[np.ix_(loose, around)] | left[np.ix_(around, loose)].T
        return int((~linked).sum()) - len(loose)

    while remaining.any():
        sinks = np.flatnonzero(remaining & ~arrows_of(left).any(axis=1)).tolist()
        if lateness:
            sinks.sort(
                key=lambda sink: -lateness(sink, tuple(np.flatnonzero(left[:, sink]).tolist()))
            )
        perfect = next((sink for sink in sinks if not new_colliders(sink)), None)
        sink = min(sinks, key=new_colliders) if perfect is None else perfect
        dag[:, sink] = left[:, sink]
        left[sink] = left[:, sink] = remaining[sink] = False
    return dag


def orientations(pattern: np.ndarray, open_edges: np.ndarray) -> Iterator[np.ndarray]:
    """The pattern once for each way of directing `open_edges` that stays in its class."""
    undecided = edges_of(pattern & pattern.T & open_edges)
    if not undecided:
        yield pattern
        return
    for source, target in (undecided[0], undecided[0][::-1]):
        if not reaches(arrows_of(pattern), target, source):
            decided = pattern.copy()
            decided[target, source] = False
            yield from orientations(apply_meek_rules(decided), open_edges)
