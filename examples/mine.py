"""A method of your own: link each pair of columns that a chi-square test finds dependent."""

import sys
from itertools import permutations

import pandas as pd
from scipy.stats import chi2_contingency

table = pd.read_csv(sys.argv[1])
pairs = permutations(table, 2)  # an edge that is listed both ways has no direction
found = [(a, b) for a, b in pairs if chi2_contingency(pd.crosstab(table[a], table[b]))[1] < 1e-4]
pd.DataFrame(found, columns=["source", "target"]).to_csv(sys.argv[2], index=False)
