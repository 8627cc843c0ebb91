# The default run. In your own config, each top-level key replaces the one here.
# docs/workflow.md lists every key.

datasets:
  # The first paper's simulator. `degree` is the mean number of neighbours, so 2 gives about one
  # edge per variable. Use 10 replicates for figures that you will quote.
  er2: {simulate: er, variables: [10, 20], degree: 2, rows: 10000, replicates: 2}
  # A network bundled with pgmpy, or the path of a BIF file.
  alarm: {network: alarm, rows: 5000}
  # Your own table gets a report. `truth` is optional, and has the columns source and target.
  # survey: {path: survey.csv, truth: edges.csv, drop: [id], bootstrap: 100}

methods:
  # For real data, start here: it assumes nothing about randomness along the order.
  - search
  # Discrete SCORE's order, then a pruner. binotears keeps interactions that pc and gam lose.
  - score+binotears
  - score+gam
  # `variance` suits the paper's simulator. The default, `kl`, is safer on nearly
  # deterministic columns.
  - {method: score+pc, measure: variance}
  # The control: what the pruner achieves under an order that knows nothing.
  - random+pc

seed: 0
# Threads per job. Keep 1 for a grid, whose jobs run side by side; raise it for one large table.
threads: 1
