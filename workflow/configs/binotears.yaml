# The BiNOTEARS experiment: binary data whose effects are interactions.
# Up to 8 variables it runs the full program, and above that the two-stage one.
datasets:
  er2-second-order: &base
    simulate: er
    degree: 2
    effects: second-order
    variables: [5, 6, 7, 8, 9, 10, 20, 30, 40]
    replicates: [3, 3, 3, 5, 3, 3, 5, 2, 2]
  er4-second-order: {<<: *base, degree: 4}
  sf4-second-order: {<<: *base, simulate: sf, degree: 4}
  er2-highest-order: {<<: *base, effects: highest-order}
  er4-highest-order: {<<: *base, degree: 4, effects: highest-order}
  sf4-highest-order: {<<: *base, simulate: sf, degree: 4, effects: highest-order}

methods:
  - binotears
  - {method: binotears, polish: false, label: path-alone}
  - random+binotears
  - {method: binotears, max_order: 1, label: first-order}
  - pc
  - search

results: results/binotears
