datasets:
  er: {simulate: er, variables: 8, rows: 2000}
methods: [search, ges, random+pc]
best: 2
