"""The order within each layer, chosen so that few edges cross."""

import numpy as np

from leafwise.output.figure.layout.layers import Layers

_SWEEPS, _SIFTINGS = 8, 12
_MOST_STARTS, _STEPS_AFFORDED = 16, 8000  # a graph with more steps than this gets one start
_STEPS_PER_START = 3  # a tiny graph needs few
_WIDEST_SIFTED = 300  # points in a layer; sifting takes the cube of this
_STEPS_COMPARED = 500  # a sample is enough to compare two orders
_INERTIA = 1e-3  # keeps a point without neighbours where it is


def untangle(layers: Layers) -> list[np.ndarray]:
    """Each layer's points in order: the best of several random starts."""
    steps = len(layers.steps)
    starts = min(1 + _STEPS_AFFORDED // steps, 1 + steps // _STEPS_PER_START, _MOST_STARTS)
    orders = [_Order(layers, seed) for seed in range(starts)]
    for order in orders:
        order.improve()
    return min(orders, key=_Order.crossings).members


class _Order:
    def __init__(self, layers: Layers, seed: int) -> None:
        layer, steps, depths = layers.layer, layers.steps, range(layers.layer.max() + 1)
        self.members = [np.flatnonzero(layer == depth) for depth in depths]
        # [layer][step, end]: the steps to the next layer and to the last, with its own end first
        self.onward = [steps[layer[steps[:, 0]] == depth] for depth in depths]
        self.backward = [steps[layer[steps[:, 1]] == depth, ::-1] for depth in depths]
        self.rank = np.zeros(len(layer), int)
        rng = np.random.default_rng(seed)
        for depth, members in enumerate(self.members):
            self._set(depth, rng.permutation(members))

    def improve(self) -> None:
        depths = range(len(self.members))
        for _ in range(_SWEEPS // 2):
            for depth in depths:
                self._sort(depth, self.backward[depth])
            for depth in reversed(depths):
                self._sort(depth, self.onward[depth])
        if max(map(len, self.members)) <= _WIDEST_SIFTED:
            for turn in range(_SIFTINGS):
                for depth in depths[:: -1 if turn % 2 else 1]:
                    self._sift(depth, ties_go_last=turn % 2 == 0)

    def crossings(self) -> int:
        ends = (self.rank[own[:: 1 + len(own) // _STEPS_COMPARED]].T for own in self.onward)
        return sum(int(((a[:, None] < a) & (b[:, None] > b)).sum()) for a, b in ends)

    def _set(self, depth: int, members: np.ndarray) -> None:
        self.members[depth], self.rank[members] = members, np.arange(len(members))

    def _sort(self, depth: int, steps: np.ndarray) -> None:
        """By the mean rank of each point's neighbours."""
        members, (own, other) = self.members[depth], self.rank[steps].T
        staying = np.linspace(0, other.max(initial=1), len(members))
        total = np.bincount(own, other, len(members)) + _INERTIA * staying
        mean = total / (np.bincount(own, minlength=len(members)) + _INERTIA)
        self._set(depth, members[np.argsort(mean, kind="stable")])

    def _sift(self, depth: int, ties_go_last: bool) -> None:
        """Moves each point in turn to its best place, while the other layers stay as they are."""
        members = self.members[depth]
        crossed = np.zeros((len(members),) * 2)  # [u, v]: if u is before v
        for steps in (self.backward[depth], self.onward[depth]):
            own, other = self.rank[steps].T
            joined = np.zeros((len(members), other.max(initial=0) + 1))
            joined[own, other] = 1
            crossed += joined @ (joined.cumsum(axis=1) - joined).T
        order = list(range(len(members)))
        for point, saved_by_passing in enumerate(crossed - crossed.T):
            order.remove(point)
            saved = np.concatenate([[0], saved_by_passing[order].cumsum()])
            best = len(order) - saved[::-1].argmax() if ties_go_last else saved.argmax()
            order.insert(int(best), point)
        self._set(depth, members[order])
