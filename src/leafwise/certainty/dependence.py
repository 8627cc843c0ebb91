"""Direct tests of whether two variables are dependent given others, as z-scores."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from leafwise.counting.gtest import g_statistics
from leafwise.scoring.least_squares import partial_statistics
from leafwise.scoring.score import Score
from leafwise.scoring.subject import Family
from leafwise.table.table import MISSING, Table, rank_rows

_USUAL_WEIGHT = 0.9  # the quantile of the weights from which a row is surely kept
_SECOND_TRY = 0.3  # what the best of several tests must give up
_MOST_REGIMES = 200


def z_score(statistic: float, freedom: float) -> float:
    """Wilson and Hilferty's, for a chi-square."""
    variance = 2 / (9 * max(freedom, 1.0))
    return float(
        ((max(statistic, 0) / max(freedom, 1.0)) ** (1 / 3) - 1 + variance) / variance**0.5
    )


class Dependence:
    """A G-test on the observed cells and, near sums and trends, least squares too."""

    def __init__(self, observed: Table, score: Score, parents: Sequence[Family]) -> None:
        """`score` is that of the filled table."""
        self.score, self._known = score, dict[tuple[int, ...], float]()
        self._seen = observed.codes != MISSING
        self._is_number = [observed.scale(v).kind == "number" for v in range(observed.variables)]
        self._is_summed = [score.form(*family) != "table" for family in enumerate(parents)]
        self.table = _unweighted(observed)
        # Which variables were set is a cause of many, so every test is within one such regime.
        self._regime = () if observed.intervened is None else (observed.variables,)
        self._with_regime = self.table if observed.intervened is None else _with_regime(self.table)

    def __call__(self, one: int, other: int, given: Sequence[int]) -> float:
        test = (*sorted((one, other)), *sorted(given))
        if test not in self._known:
            self._known[test] = self._z(test)
        return self._known[test]

    def _z(self, test: tuple[int, ...]) -> float:
        score, (one, other, *given) = self.score, test
        share, found = 1.0 if score.shares is None else score.shares[one, other], []
        if not any(self._is_number[v] for v in given):  # bins would not screen off
            statistic, mean = g_statistics(self._with_regime, [(*test, *self._regime)])
            found.append(z_score(share * statistic[0], mean[0]))
        if not found or any(self._is_summed[v] or self._is_number[v] for v in test):
            seen = self._seen[one] & self._seen[other]
            rows = share * score.table.mass[seen].sum()
            base = np.array(given, np.int64)
            for statistic, freedom in partial_statistics(
                score.layouts.moments, one, other, rows, base
            ):
                found.append(z_score(statistic, freedom))
        return max(found) - _SECOND_TRY * (len(found) > 1)

    def on_setting(self, source: int, target: int) -> float | None:
        """Whether setting the source moves the target. None if no rows can show it."""
        table = self.table
        if table.intervened is None:
            return None
        rows = np.flatnonzero(~table.intervened[target])
        was_set = table.intervened[source, rows]
        if not was_set.any():
            return None
        others = np.delete(table.intervened, source, axis=0)[:, rows]
        regime = rank_rows(others[others.any(axis=1)], len(rows))[0].clip(max=_MOST_REGIMES)
        setting = np.where(was_set, table.codes[source, rows].clip(max=_MOST_REGIMES) + 1, 0)
        part = Table.from_codes(np.array([setting, table.codes[target, rows], regime]))
        statistic, mean = g_statistics(replace(part, counts=table.counts[rows]), [(0, 1, 2)])
        return z_score(statistic[0], mean[0]) if mean[0] > 0 else None


def _unweighted(table: Table) -> Table:
    """Each individual is kept with a chance that follows its weight, since G takes no weights."""
    if table.weights is None:
        return table
    chances = (table.weights / np.quantile(table.weights, _USUAL_WEIGHT)).clip(max=1)
    counts = np.random.default_rng(0).binomial(table.counts, chances)
    return replace(table, counts=counts, weights=None)


def _with_regime(table: Table) -> Table:
    assert table.intervened is not None
    regime = rank_rows(table.intervened[table.intervened.any(axis=1)], len(table.counts))[0]
    codes = np.vstack([table.codes, regime.clip(max=_MOST_REGIMES)])
    return replace(Table.from_codes(codes), counts=table.counts)
