"""Keeps the better of two graphs in each region where they differ."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from leafwise.graph.dag import makes_cycle
from leafwise.scoring.subject import Family

_GAIN = 1e-6  # nats, above rounding


class Graph(NamedTuple):
    parents: list[Family]
    scores: np.ndarray  # [variable]


def cross(best: Graph, donor: Graph) -> Graph:
    """On a large network each chain errs in places of its own, so the mix beats both."""
    if donor.scores.sum() > best.scores.sum():
        best, donor = donor, best
    parents, scores = list(best.parents), best.scores.copy()
    for region in regions(best.parents, donor.parents):
        change = {node: donor.parents[node] for node in region}
        gain = donor.scores[region].sum() - scores[region].sum()
        if gain > _GAIN and not makes_cycle(parents, change):
            scores[region] = donor.scores[region]
            for node, family in change.items():
                parents[node] = family
    return Graph(parents, scores)


def regions(one: Sequence[Family], other: Sequence[Family]) -> list[list[int]]:
    """The variables whose parents differ, grouped by the reversed edges that tie them together."""
    region = {node: [node] for node in range(len(one)) if one[node] != other[node]}
    for node in region:
        for parent in one[node]:
            if node in other[parent] and region[parent] is not region[node]:
                absorbed = region[parent]
                region[node] += absorbed
                region.update(dict.fromkeys(absorbed, region[node]))
    return list({id(members): members for members in region.values()}.values())
