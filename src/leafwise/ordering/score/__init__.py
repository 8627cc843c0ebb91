"""Discrete SCORE: a causal order, found by removing one leaf at a time."""

from leafwise.ordering.interface import Order, Ordered, Task
from leafwise.ordering.score.chain import Chain
from leafwise.ordering.score.leaf import order_of


def find(task: Task) -> Ordered:
    steps = Chain(
        task.table, task.constraints, task.settings, task.seed, task.device, task.threads
    ).run()
    return Ordered(order_of(steps, task.table.names), steps)


ORDER = Order(find, max_variables=1000, reads_rows=True)
