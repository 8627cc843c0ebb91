"""The one score of a family: the log marginal likelihood of a child, in its best form.

The search, the sampler, `strength` and the checks after imputation all call `Score.family`. The
prior over graphs is apart, in `prior.py`.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from leafwise.scoring.additive import additive_form
from leafwise.scoring.dirichlet import COMPONENTS, fit_mixture, make_prior
from leafwise.scoring.effective import cluster_shares, discounted, rounded
from leafwise.scoring.guide import Guide
from leafwise.scoring.least_squares import added_evidence
from leafwise.scoring.prior import StructurePrior
from leafwise.scoring.regression_form import regression_form
from leafwise.scoring.subject import Family, Form, Layouts, Subject
from leafwise.scoring.table_form import table_form
from leafwise.scoring.trend_form import trend_form
from leafwise.table.table import Table

# The cheap ones first, since each may give up once it cannot beat those before it.
FORMS: dict[str, Form] = {
    "table": table_form,
    "regression": regression_form,
    "trend": trend_form,
    "additive": additive_form,
}


class Calibration(NamedTuple):
    """What makes the score of a part of a table the same score as that of the whole."""

    name: str = "adaptive"  # or bic or bdeu, which have only the table form
    mixture: np.ndarray | None = None  # the weights of the Dirichlet components
    trusts_order: bool = True  # false once most families have proved to be no trends
    edges: int | None = None  # of a first graph, for the structure prior


class Score:
    """Of one complete table. It remembers every family, and threads may share it."""

    def __init__(
        self,
        data: Table | Layouts,
        calibration: Calibration | None = None,
        shares: np.ndarray | None = None,
    ) -> None:
        """`shares` [variable, variable] discounts the evidence on each pair, as clusters do."""
        self.layouts = data if isinstance(data, Layouts) else Layouts(data)
        self.table, self.calibration = self.layouts.table, calibration or Calibration()
        self._given_shares = shares
        self._subjects: dict[tuple[int, float], Subject] = {}
        self._scored: dict[tuple[int, Family, float], tuple[float, str]] = {}

    def family(self, child: int, parents: Family) -> float:
        """log P(child | parents).

        Where pairs have different effective samples, the parents join in turn, those with the
        smallest first, and each one's gain is taken at its own size.
        """
        if self.shares is None:
            return self._best(child, parents, 1.0)[0]
        own, total = self.shares[child], self._best(child, (), 1.0)[0]
        for share in sorted({own[parent] for parent in parents}):
            before = tuple(parent for parent in parents if own[parent] < share)
            after = tuple(parent for parent in parents if own[parent] <= share)
            total += self._best(child, after, share)[0] - self._best(child, before, share)[0]
        return total

    @property
    def prior(self) -> StructurePrior:
        """The one that goes with this score. The classical scores have a flat one."""
        if self.calibration.name != "adaptive":
            return StructurePrior()
        return StructurePrior.of(self.table.variables, self.calibration.edges)

    def form(self, child: int, parents: Family) -> str:
        return self._best(child, parents, 1.0)[1]

    def evidence(self, child: int, parents: Family, parent: int) -> float:
        """The log Bayes factor for one of the parents, given the others."""
        others = tuple(other for other in parents if other != parent)
        return self.family(child, parents) - self.family(child, others)

    def hopes(self, child: int, parents: Family, extras: np.ndarray) -> np.ndarray:
        """[extra]: a generous estimate of its evidence beside these parents, interactions aside."""
        rows = np.full(len(extras), self.layouts.children[child].individuals)
        rows *= 1.0 if self.shares is None else self.shares[child, extras]
        base = np.array(parents, np.int64)
        return added_evidence(self.layouts.moments, child, rows, base, extras)

    def guide(self, child: int, price: float, by_least_squares: bool) -> Guide:
        """Where pairs are discounted, a parent pays least squares what chance would gain it, and
        tables count the smallest of the child's effective samples."""
        share, prices = 1.0, np.full(self.table.variables, price)
        if self.shares is not None and by_least_squares:
            widths = np.bitwise_count(self.layouts.basis.terms[:, 0]).astype(int)
            half = widths * widths[child] / 2
            prices += (1 / self.shares[child] - 1) * (half + 2 * np.sqrt(half) + price)
        elif self.shares is not None:
            share = self.shares[child].min()
        subject, layouts = self.subject(child, share), self.layouts
        offset = self.subject(child).empty - subject.empty
        return Guide(
            by_least_squares,
            layouts.sample,
            subject.child,
            subject.prior,
            layouts.moments,
            prices,
            offset,
        )

    def is_counted(self, child: int, parents: Family) -> bool:
        """Whether its best form needs only counts, so that tables are a fair guide near it."""
        return self.form(child, parents) in ("table", "additive")

    def is_discounted(self, child: int) -> bool:
        return self.shares is not None and bool((self.shares[child] < 1).any())

    def adapted(self, families: Sequence[Family]) -> "Score":
        """This score, with its priors fitted to the families found so far."""
        if self.calibration.name != "adaptive":
            return self
        children = [child for child, parents in enumerate(families) if parents]
        components = np.empty((len(children), COMPONENTS))
        for child, room in zip(children, components, strict=True):
            table_form(self.subject(child), families[child], -math.inf, room)
        counted = sum(self.is_counted(child, families[child]) for child in children)
        calibration = Calibration(
            mixture=fit_mixture(components),
            trusts_order=2 * counted <= len(children),
            edges=sum(map(len, families)),
        )
        return Score(self.layouts, calibration, self._given_shares)

    def inherit(self, other: "Score") -> None:
        """Take over what it has scored: this table is that one with further columns."""
        self._scored.update(other._scored)

    @cached_property
    def shares(self) -> np.ndarray | None:
        shares = self._given_shares
        if self.table.clusters is not None:
            clustered = cluster_shares(self.table, self.layouts.basis)
            shares = clustered if shares is None else shares * clustered
        if shares is None:
            return None
        shares = rounded(shares)
        np.fill_diagonal(shares, 1.0)
        return shares if (shares < 1).any() else None

    def subject(self, child: int, share: float = 1.0) -> Subject:
        if (child, share) not in self._subjects:
            own = self.layouts.children[child]
            own = own if share == 1 else discounted(own, self.table, share)
            codes, levels = self.table.codes[child], self.table.levels[child]
            marginal = np.bincount(codes, own.weights, levels) * own.unit
            prior = make_prior(self.calibration.name, marginal, self.calibration.mixture)
            self._subjects[child, share] = Subject(
                self.layouts, own, prior, marginal, self.calibration.trusts_order
            )
        return self._subjects[child, share]

    def _best(self, child: int, parents: Family, share: float) -> tuple[float, str]:
        key = child, parents, share
        if key not in self._scored:
            self._scored[key] = self._in_best_form(self.subject(child, share), parents)
        return self._scored[key]

    def _in_best_form(self, subject: Subject, parents: Family) -> tuple[float, str]:
        if self.calibration.name != "adaptive" or not parents:
            return table_form(subject, parents, -math.inf), "table"
        best = -math.inf, "table"
        for name, form in FORMS.items():
            if (score := form(subject, parents, best[0])) > best[0]:
                best = score, name
        return best
