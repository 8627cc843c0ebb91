# Tables 1-7 of the Discrete SCORE paper. One family at a time: --config 'only=[er2]'
datasets:
  er2: &er
    simulate: er
    degree: 2
    variables: [5, 10, 15, 20, 30, 40, 50, 60]
    replicates: [10, 10, 10, 10, 10, 5, 5, 5]
  er4: {<<: *er, degree: 4}
  sf2: &sf
    simulate: sf
    degree: 2
    variables: [5, 10, 15, 20, 40, 60]
    replicates: [10, 10, 10, 10, 5, 5]
  sf4: {<<: *sf, degree: 4}
  # The truth is the 17-edge graph. Without a network, add `path:` for a copy of the file.
  sachs: {download: sachs, drop: [INT], report: false}

measure: variance
methods:
  # The paper uses `variance` on simulations and `kl` on Sachs.
  - {method: score+pc, datasets: &simulated [er2, er4, sf2, sf4]}
  - {method: score+gam, datasets: *simulated}
  - {method: score+binotears, datasets: *simulated}
  - {method: score+search, datasets: *simulated}
  - {method: score+pc, measure: kl, datasets: [sachs]}
  - {method: score+gam, measure: kl, datasets: [sachs]}
  - {method: score+binotears, measure: kl, datasets: [sachs]}
  - {method: score+search, measure: kl, datasets: [sachs]}
  - pc
  - gam
  - ocd
  - search
  - random+pc
  - random+gam

steps_per_job: 60
results: results/paper
