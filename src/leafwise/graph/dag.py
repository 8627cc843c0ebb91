"""Directed acyclic graphs, as boolean matrices in which [i, j] is the arrow i -> j."""

import heapq
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import pandas as pd


def from_parents(parents: Sequence[Iterable[int]]) -> np.ndarray:
    dag = np.zeros((len(parents), len(parents)), bool)
    for child, family in enumerate(parents):
        for parent in family:
            dag[parent, child] = True
    return dag


def matrix_of(edges: "pd.DataFrame", names: Sequence[str]) -> np.ndarray:
    """The graph of a table with the columns source and target."""
    number, dag = {name: k for k, name in enumerate(names)}, np.zeros((len(names),) * 2, bool)
    for source, target in zip(edges.source, edges.target, strict=True):
        dag[number[source], number[target]] = True
    return dag


def parents_of(dag: np.ndarray) -> list[tuple[int, ...]]:
    parents: list[list[int]] = [[] for _ in range(len(dag))]
    for source, target in edges_of(dag):
        parents[target].append(source)
    return list(map(tuple, parents))


def edges_of(dag: np.ndarray) -> list[tuple[int, int]]:
    return [divmod(cell, len(dag)) for cell in np.flatnonzero(dag).tolist()]


def topological_order(dag: np.ndarray, preferred: Sequence[int] | None = None) -> list[int]:
    """Causes first, as near to `preferred` as the arrows allow. Nodes on a cycle are left out."""
    preferred = range(len(dag)) if preferred is None else preferred
    place = {node: place for place, node in enumerate(preferred)}
    waiting = dag.sum(axis=0).tolist()
    children = parents_of(dag.T)
    ready = [place[node] for node in preferred if not waiting[node]]
    order = []
    while ready:
        node = int(preferred[heapq.heappop(ready)])
        order.append(node)
        for child in children[node]:
            waiting[child] -= 1
            if not waiting[child]:
                heapq.heappush(ready, place[child])
    return order


def is_acyclic(dag: np.ndarray) -> bool:
    return len(topological_order(dag)) == len(dag)


def descendants(dag: np.ndarray) -> np.ndarray:
    """[i, j] is true where a directed path leads from i to j."""
    reach = dag.copy()
    for node in reversed(topological_order(dag)):
        reach[node] |= reach[dag[node]].any(axis=0)
    return reach


def reaches(dag: np.ndarray, source: int, target: int) -> bool:
    seen = np.zeros(len(dag), bool)
    front = dag[source]
    while front.any() and not seen[target]:
        seen |= front
        front = dag[front].any(axis=0) & ~seen
    return bool(seen[target])


def makes_cycle(parents: Sequence[Sequence[int]], change: Mapping[int, Sequence[int]]) -> bool:
    """Whether giving some variables new parents puts one of them among its own ancestors."""
    for start, family in change.items():
        stack = [parent for parent in family if parent not in parents[start]]
        seen = set(stack)
        while stack and start not in seen:
            node = stack.pop()
            new = set(change.get(node, parents[node])) - seen
            seen |= new
            stack += new
        if start in seen:
            return True
    return False


def forward_pairs(order: Sequence[int]) -> np.ndarray:
    """The complete DAG of an order."""
    place = np.argsort(order)
    return place[:, None] < place[None, :]


def moral_graph(dag: np.ndarray) -> np.ndarray:
    """Each variable linked to its Markov blanket."""
    moral = dag | dag.T
    for family in parents_of(dag):
        if len(family) > 1:
            moral[np.ix_(family, family)] = True
    np.fill_diagonal(moral, False)
    return moral
