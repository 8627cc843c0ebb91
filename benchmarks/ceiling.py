"""D_top with the true network's exact conditionals, on the simulated tables of a config.

python benchmarks/ceiling.py workflow/configs/orders.yaml
"""

import sys

import pandas as pd

from leafwise.graph.metrics import d_top
from leafwise.jobs.bodies.datasets import sample
from leafwise.jobs.planning.config import Simulated
from leafwise.jobs.planning.plan import Plan
from leafwise.jobs.processes.launch import workflow_root
from leafwise.ordering.score.leaf import exact_order
from leafwise.ordering.score.measures import MEASURES
from leafwise.settings import read_yaml

plan = Plan(read_yaml(sys.argv[1]), workflow_root())
rows = []
for instance in plan.instances.values():
    if isinstance(instance.spec, Simulated):
        network, table = sample(instance, instance.spec)
        for measure in sys.argv[2:] or MEASURES:
            order = [network.names.index(name) for name in exact_order(network, table, measure)]
            rows.append((instance.dataset, instance.variables, measure, d_top(order, network.dag)))
frame = pd.DataFrame(rows, columns=["dataset", "variables", "measure", "d_top"])
print(frame.pivot_table("d_top", ["dataset", "measure"], "variables").round(2).to_string())
