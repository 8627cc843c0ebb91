"""Does the data bear out the graph, and Discrete SCORE's assumption?"""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from leafwise.counting.tables import contingency
from leafwise.graph.dag import edges_of, forward_pairs, parents_of, topological_order
from leafwise.graph.equivalence import extend_to_dag
from leafwise.ordering.score.measures import MEASURES, expected_randomness
from leafwise.table.table import Table

FAMILY_WISE_LEVEL = 0.05
_MOST_ROWS_TESTED = 200_000_000  # over all tests
_MOST_TESTS = 30_000


class Independences(NamedTuple):
    implied: int
    tested: int
    rejected: pd.DataFrame  # x, y, given, p (corrected)


def check_independences(table: Table, dag: np.ndarray) -> Independences:
    """Given its parents, a variable should be independent of every earlier one (Holm-corrected).

    The G-test allows for neither weights nor clusters, and bins do not screen off. So such tables
    are not tested, nor is a variable whose parents include a number or a hidden factor.
    """
    from leafwise.counting.gtest import g_tests

    pairs, parents = np.argwhere((forward_pairs(topological_order(dag)) & ~dag).T), parents_of(dag)
    implied = int((pairs < table.variables).all(axis=1).sum())
    is_coarse = np.ones(len(dag), bool)
    is_coarse[: table.variables] = [name in table.values for name in table.names]
    pairs = pairs[(pairs < table.variables).all(axis=1) & ~(is_coarse @ dag)[pairs[:, 0]]]
    is_plain = table.weights is None and table.clusters is None
    affordable = min(_MOST_TESTS, _MOST_ROWS_TESTED // len(table.counts)) * is_plain
    chosen = pairs[np.sort(np.random.default_rng(0).permutation(len(pairs))[:affordable])]
    p = np.empty(len(chosen))
    for y in np.unique(chosen[:, 0]):
        own, rows = chosen[:, 0] == y, np.flatnonzero(table.natural(y))
        natural = table if table.intervened is None else table.take_rows(rows, table.counts[rows])
        p[own] = g_tests(natural, [(x, y, *parents[y]) for x in chosen[own, 1]])
    ranked = np.argsort(p, kind="stable")
    corrected = np.maximum.accumulate(p[ranked] * np.arange(len(p), 0, -1))
    names, rejected = table.names, []
    for place, value in zip(ranked, corrected[corrected < FAMILY_WISE_LEVEL], strict=False):
        y, x = chosen[place]
        rejected.append((names[x], names[y], [names[parent] for parent in parents[y]], value))
    return Independences(
        implied, len(chosen), pd.DataFrame(rejected, columns=["x", "y", "given", "p"])
    )


def check_randomness(table: Table, pattern: np.ndarray) -> pd.DataFrame:
    """For each measure, how many arrows clearly run from more to less random (Definition 4.4).

    The pattern must have been learned without that assumption. Its open edges are given the
    directions that favour the assumption most.
    """

    @cache
    def randomness(child: int, parents: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
        """Every measure's posterior mean and variance."""
        mass = contingency(table, child, parents).mass
        draws = np.random.default_rng(0).gamma(mass + 0.5, size=(16, *mass.shape))
        values = [
            expected_randomness(draw.T / draw.sum(axis=1), mass.sum(axis=1)) for draw in draws
        ]
        return np.mean(values, axis=0), np.var(values, axis=0)

    rows = []
    for column, measure in enumerate(MEASURES):
        dag = extend_to_dag(pattern, lambda *family, k=column: randomness(*family)[0][k])  # type: ignore[misc]
        mean, variance = np.array(
            [randomness(*family) for family in enumerate(parents_of(dag))]
        ).transpose(1, 0, 2)[..., column]
        edges = edges_of(dag)
        against = sum(
            mean[a] - mean[b] > 3.5 * (variance[a] + variance[b]) ** 0.5 for a, b in edges
        )
        rows.append((measure, len(edges), int(against), not against))
    return pd.DataFrame(rows, columns=["measure", "arrows", "against", "holds"])
