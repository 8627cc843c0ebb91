# Discrete SCORE on the paper's small cells: the four measures, the two estimators, and ten
# initialisations. `python benchmarks/ceiling.py` adds the exact conditionals.
datasets:
  er2: &small {simulate: er, degree: 2, variables: [5, 10], replicates: 10}
  er4: {<<: *small, degree: 4}
  sf2: {<<: *small, simulate: sf}
  sf4: {<<: *small, simulate: sf, degree: 4}
  sachs: {download: sachs, drop: [INT], report: false}
  # The diffusion estimator takes minutes for such a table on a CPU.
  er2-wide: {<<: *small, variables: 20, replicates: 3}
  er4-wide: {<<: *small, degree: 4, variables: 20, replicates: 2}

measure: variance
methods:
  - {method: score+pc, measure: variance}
  - {method: score+pc, measure: kl}
  - {method: score+pc, measure: entropy}
  - {method: score+pc, measure: log-sum}
  - {method: score+pc, estimator: diffusion, datasets: [er2-wide, er4-wide, sachs]}
  - {method: score+pc, estimator: diffusion, measure: kl, datasets: [sachs]}
  - &simulated {method: score+pc, measure: variance, seed: 1, datasets: [er2, er4, sf2, sf4]}
  - {<<: *simulated, seed: 2}
  - {<<: *simulated, seed: 3}
  - {<<: *simulated, seed: 4}
  - {<<: *simulated, seed: 5}
  - {<<: *simulated, seed: 6}
  - {<<: *simulated, seed: 7}
  - {<<: *simulated, seed: 8}
  - {<<: *simulated, seed: 9}
  - &real {method: score+pc, measure: kl, seed: 1, datasets: [sachs]}
  - {<<: *real, seed: 2}
  - {<<: *real, seed: 3}
  - {<<: *real, seed: 4}
  - {<<: *real, seed: 5}
  - {<<: *real, seed: 6}
  - {<<: *real, seed: 7}
  - {<<: *real, seed: 8}
  - {<<: *real, seed: 9}

steps_per_job: 60
results: results/orders
