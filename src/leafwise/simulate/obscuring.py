"""What real tables lack and simulations do not: some of the variables, and some of the cells."""

from dataclasses import replace

import numpy as np

from leafwise.table.table import MISSING, Table


def hide_variables(
    dag: np.ndarray, count: int, rng: np.random.Generator
) -> tuple[list[int], np.ndarray]:
    """The variables that stay, and their arrows, with one for each path through hidden ones.

    Causes of two or more go first, since only they confound.
    """
    shuffled = rng.permutation(len(dag)).tolist()
    hidden, dag = sorted(shuffled, key=lambda v: dag[v].sum() < 2)[:count], dag.copy()
    for variable in hidden:
        dag |= np.outer(dag[:, variable], dag[variable])
    seen = sorted(set(shuffled) - set(hidden))
    return seen, dag[np.ix_(seen, seen)]


def blank_cells(table: Table, share: float, rng: np.random.Generator) -> Table:
    table = table.expanded()
    is_blank = rng.random(table.codes.shape, np.float32) < share
    return replace(table, codes=np.where(is_blank, np.uint8(MISSING), table.codes))
