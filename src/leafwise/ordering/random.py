"""A control: an order that knows nothing but the user's knowledge."""

import numpy as np

from leafwise.ordering.interface import Order, Ordered, Task


def shuffled(task: Task) -> list[int]:
    return np.random.default_rng([task.seed, 2]).permutation(task.table.variables).tolist()


def find(task: Task) -> Ordered:
    return Ordered(task.constraints.arrange(shuffled(task)))


ORDER = Order(find)
