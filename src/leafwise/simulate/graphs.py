"""Random DAGs with shuffled labels. `degree` is the mean number of neighbours."""

import numpy as np


def erdos_renyi(variables: int, degree: float, rng: np.random.Generator) -> np.ndarray:
    return _shuffled(np.triu(rng.random((variables, variables)) < degree / (variables - 1), 1), rng)


def scale_free(variables: int, degree: float, rng: np.random.Generator) -> np.ndarray:
    """Barabási–Albert, with arrows from each new node to old ones: hubs collect parents."""
    dag = np.zeros((variables, variables), bool)
    appeal = np.ones(variables)
    for new in range(1, variables):
        links = min(new, int(degree / 2 + rng.random()))  # an odd degree holds on average
        old = rng.choice(new, links, replace=False, p=appeal[:new] / appeal[:new].sum())
        dag[new, old] = True
        appeal[old] += 1
        appeal[new] = max(links, 1)
    return _shuffled(dag, rng)


def _shuffled(dag: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    labels = rng.permutation(len(dag))
    return dag[np.ix_(labels, labels)]


GRAPHS = {"er": erdos_renyi, "sf": scale_free}
