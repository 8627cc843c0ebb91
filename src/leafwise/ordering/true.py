"""A control: a random order of the true graph."""

from leafwise.graph.dag import topological_order
from leafwise.ordering.interface import Order, Ordered, Task
from leafwise.ordering.random import shuffled


def find(task: Task) -> Ordered:
    assert task.truth is not None
    return Ordered(task.constraints.arrange(topological_order(task.truth, shuffled(task))))


ORDER = Order(find, needs_truth=True)
