from leafwise.jobs.bodies import datasets, figures, fits, metrics, outside, scores
from leafwise.jobs.processes.dispatch import dispatch
from leafwise.jobs.rules import Workflow

# Checks the config and plans the files. A key that is not given comes from config.yaml.
flow = Workflow(config, workflow, checkpoints)
plan, needs = flow.plan, flow.resources


wildcard_constraints:
    instance=r".+/(d\d+-)?r\d+-[0-9a-f]{10}",
    order=r".+/order-[^/]+",
    run=r".+-[0-9a-f]{10}",
    step=r"\d+",
    first=r"\d+",
    last=r"\d+",


rule all:
    input:
        plan.targets(),


include: "workflow/rules/data.smk"
include: "workflow/rules/order.smk"
include: "workflow/rules/learn.smk"
include: "workflow/rules/outside.smk"
include: "workflow/rules/output.smk"


onstart:
    flow.start()


onsuccess:
    flow.finish(log, has_failed=False)


onerror:
    flow.finish(log, has_failed=True)
