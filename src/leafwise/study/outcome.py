"""From the best graph to edges that say how sure they are and what they mean."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from leafwise.certainty.conflicts import conflicts
from leafwise.certainty.dependence import Dependence
from leafwise.certainty.drawn import draw_factors, factor_names, with_columns, with_factors
from leafwise.certainty.factors import FactorSearch
from leafwise.certainty.posterior import sample_posterior
from leafwise.certainty.relations import (
    Relation,
    mark_by_design,
    relation_of,
    relation_without_hidden,
)
from leafwise.certainty.rules import HEAD, Marks
from leafwise.certainty.witness import DagWitness
from leafwise.graph.dag import edges_of, moral_graph, parents_of, reaches
from leafwise.graph.knowledge import resolve, ruling_piece
from leafwise.learners.interface import Fit
from leafwise.runtime.progress import progress
from leafwise.scoring.score import Score
from leafwise.search.engine import EFFORTS, Search
from leafwise.search.rounds import Means
from leafwise.settings import Knowledge
from leafwise.study.confirm import confirm
from leafwise.study.method import Method
from leafwise.study.pipeline import Study
from leafwise.study.strength import edge_strengths
from leafwise.table.limits import MAX_CELLS
from leafwise.table.table import Table

_LEAST_LISTED = 0.01  # an arrow's probability
_SURE = 15.0  # nats in the observed cells, beyond which filled ones cannot sway a probability
_STEPS = 4
_CUT_SHORT = (
    "Warning: the search stopped at its time limit. This is the best graph found by then: it may "
    "lack edges, and what there was no time to weigh is blank."
)


@dataclass
class Outcome:
    edges: pd.DataFrame
    order: list[str]
    steps: pd.DataFrame | None  # Discrete SCORE's
    notes: list[str]
    probabilities: pd.DataFrame
    hidden: pd.DataFrame
    network: pd.DataFrame  # the fitted model's arrows, with those of the factors
    filled: Table  # what it is fitted on: no blanks, and a drawn column for each factor


def run_study(study: Study, method: Method, steps: pd.DataFrame | None = None) -> Outcome:
    """`steps` is the record of a Discrete SCORE chain, if that has already run."""
    fit, order, steps = study.learn(method, steps)
    with progress("Weighing the edges", _STEPS) as advance:
        weighing = _Weighing(study, fit, method.settings.hidden)
        for step in (
            weighing.add_factors,
            weighing.sample,
            weighing.mark,
            weighing.check_knowledge,
        ):
            step()
            advance()
    return weighing.outcome(order, steps)


class _Weighing:
    """`search` holds the best graph under the one score, whichever learner gave the edges."""

    def __init__(self, study: Study, fit: Fit, hidden: bool) -> None:
        self.study, self.fit, self.allows_hidden = study, fit, hidden
        self.observed, self.notes = study.imputation.observed, list(fit.notes)
        self.means = Means(np.random.default_rng([study.seed, 5]), study.threads, study.deadline)
        self.measured, self.factor_of = study.table.variables, dict[str, str]()
        self.known = study.constraints
        if fit.search is None:
            start = study.learn(Method.build("search"))[0]
            assert start.search is not None
            self.search, dag = start.search, start.dag
        else:
            self.search, dag = fit.search, fit.dag
        self._adopt(dag)

    def _adopt(self, dag: np.ndarray) -> None:
        """Edges that the observed cells did not bear out stay out of every sampled graph."""
        search, dropped = self.search, self.search.dag & ~dag & ~dag.T
        if (search.dag != dag).any():
            banned = search.constraints.forbidden | dropped | dropped.T
            self.search = Search(
                search.score, replace(search.constraints, forbidden=banned), self.means, dag
            )
        self.search.means = self.search.rounds.means = self.means

    def add_factors(self) -> None:
        if not self.allows_hidden or self.means.deadline.passed():
            return
        search, known = self.search, self.known
        hunt = FactorSearch(search.score, search.dag, ~known.randomised, known.required)
        if not (factors := hunt.run(self.means.deadline.passed)):
            return
        score, members = search.score, [v for factor in factors for v in factor.members]
        if self.observed.rows * self.measured < MAX_CELLS and self.observed.counts.max() > 1:
            # Equal rows need not share a hidden value.
            rows = np.repeat(np.arange(len(self.observed.counts)), self.observed.counts)
            ones = np.ones(len(rows), np.int64)
            self.observed = self.observed.take_rows(rows, ones)
            score = Score(score.table.take_rows(rows, ones), score.calibration)
        related = moral_graph(search.dag)[members].any(axis=0)
        codes = draw_factors(score, hunt.correlations, factors, related, self.means.rng)
        self.factor_of = {own: factor for factor, own in factor_names(factors, score.table.names)}
        self.observed, filled = (
            with_columns(table, list(self.factor_of), codes)
            for table in (self.observed, score.table)
        )
        self.known = with_factors(known, factors, search.dag)[0]
        constraints, start = with_factors(search.constraints, factors, search.dag)
        score = Score(filled, score.calibration._replace(trusts_order=True))
        self.search = Search(score, constraints, self.means, start)
        self.search.sketch()
        self.search.improve(EFFORTS["fast"].pace)
        self.search.settle()
        dag = self.search.dag
        if self.observed.has_missing or self.observed.weights is not None:
            dag = confirm(self.observed, score, dag, constraints.required, self.means.deadline)
        self._adopt(dag)

    def sample(self) -> None:
        search, score, surcharge = self.search, self.search.score, None
        self.dag, weigh = (
            search.dag,
            partial(edge_strengths, threads=self.means.threads, deadline=self.means.deadline),
        )
        self.strengths = weigh(self.observed, score, self.dag)
        if self.observed.has_missing or self.observed.weights is not None:
            # Filled cells and heavy rows overstate an edge, so it pays back the difference.
            overstated = weigh(replace(score.table, weights=None), score, self.dag) - self.strengths
            surcharge = np.where(self.strengths < _SURE, np.nan_to_num(overstated).clip(0), 0)
            surcharge = surcharge + surcharge.T
        if self.fit.search is None:
            self.strengths = weigh(
                self.observed, score, np.pad(self.fit.dag, (0, len(self.factor_of)))
            )
        posterior = None if self.means.deadline.passed() else sample_posterior(search, surcharge)
        self.arrows = np.full(self.dag.shape, np.nan) if posterior is None else posterior.arrows
        if posterior is not None and (
            pairs := edges_of(np.triu(posterior.disputed[: self.measured, : self.measured]))
        ):
            names = self.observed.names
            listed = ", ".join(f"{names[a]} - {names[b]}" for a, b in pairs[:5]) + ", ..." * (
                len(pairs) > 5
            )
            self.notes.append(
                f"The sampler's chains disagree on {listed}, so those probabilities are rough."
            )

    def mark(self) -> None:
        out_of_time = self.means.deadline.passed
        self.dependence = (
            None
            if out_of_time()
            else Dependence(self.observed, self.search.score, parents_of(self.dag))
        )
        self.witness = DagWitness(
            self.dag, self.dependence or (lambda *_: 0.0), self.arrows, self.measured
        )
        self.skeleton = self.dag | self.dag.T
        if self.allows_hidden:
            self.skeleton = self.witness.drop_separable(self.known, out_of_time)
        # Another learner's edges may be marked by the knowledge, though the search lacks them.
        self.marks = Marks(self.skeleton, self.witness)
        if self.allows_hidden:
            mark_by_design(self.marks, self.known, self.dependence, self.arrows)
            if not out_of_time():
                self.marks.complete()

    def check_knowledge(self) -> None:
        study = self.study
        if study.knowledge != Knowledge() and self.dependence and not self.means.deadline.passed():
            implied = resolve(Knowledge(), self.observed.names, {}, study.table.skips)
            names = study.table.names

            def piece(a: int, b: int) -> str:
                return (
                    ruling_piece(study.knowledge, names, a, b) if max(a, b) < self.measured else ""
                )

            if self.factor_of:  # the factors stay as they are
                by_factors = self.known.forbidden & ~np.pad(
                    study.constraints.forbidden, (0, len(self.factor_of))
                )
                required = implied.required | (
                    self.known.required & (np.arange(len(self.dag)) >= self.measured)[:, None]
                )
                implied = replace(
                    implied, forbidden=implied.forbidden | by_factors, required=required
                )
            self.notes += conflicts(self.search, implied, self.dependence, piece)

    def outcome(self, order: list[int] | None, steps: pd.DataFrame | None) -> Outcome:
        names, count = pd.array(self.observed.names, dtype="str"), self.measured
        dag = self._shown()
        arranged = self.study.constraints.arrange(order or range(count), dag)
        place = np.argsort(arranged)
        edges = sorted(edges_of(dag), key=lambda edge: (place[edge[0]], place[edge[1]]))
        ends, relations = tuple(np.array(edges, int).reshape(-1, 2).T), self._relations(edges)
        arrows = np.where(self.skeleton | ~(self.dag | self.dag.T), self.arrows, 0).round(3)
        frame = pd.DataFrame(
            {
                "source": names[ends[0]],
                "target": names[ends[1]],
                "relation": pd.array([own.relation for own in relations], dtype="str"),
                "probability": (arrows + arrows.T)[ends].clip(max=1).round(3),
                "compelled": np.array([own.is_compelled for own in relations], bool),
                "strength": np.fmax(self.strengths, self.strengths.T)[ends].round(2),
                "imposed": self.known.required[ends],
                "directed": np.ones(len(edges), bool)
                if self.fit.search
                else self.fit.directed[ends],
                "reason": pd.array([own.reason for own in relations], dtype="str"),
            }
        )
        listed = np.nonzero(arrows[:count, :count] >= _LEAST_LISTED)
        probabilities = pd.DataFrame(
            {"source": names[listed[0]], "target": names[listed[1]], "probability": arrows[listed]}
        )
        probabilities = probabilities.sort_values(
            ["probability", "source", "target"], ascending=[False, True, True], ignore_index=True
        )
        self.notes += [_CUT_SHORT] * self.means.deadline.cut_short
        network = self._network()
        return Outcome(
            frame,
            list(names[arranged]),
            steps,
            self.notes,
            probabilities,
            self._hidden(network),
            network,
            self.search.score.table,
        )

    def _shown(self) -> np.ndarray:
        """The learner's DAG. The search's loses the separable edges, and follows its marks."""
        if self.fit.search is None:
            return self.fit.dag
        dag = (self.dag & self.skeleton)[: self.measured, : self.measured]
        for a, b in edges_of(dag):
            if (
                self.marks.at[b, a] == HEAD != self.marks.at[a, b]
                and not self.known.forbidden[b, a]
            ):
                dag[a, b] = False
                dag[(a, b) if reaches(dag, a, b) else (b, a)] = True
        return dag

    def _relations(self, edges: list[tuple[int, int]]) -> list[Relation]:
        names, joined = self.observed.names, self.arrows + self.arrows.T
        if not self.allows_hidden:
            compelled = self.study.compelled(Fit(self.dag))
            return [
                relation_without_hidden(self.witness, compelled, self.known.imposed, *edge, names)
                for edge in edges
            ]
        # Another learner's edge that the search lacks is marked by the knowledge alone.
        lacking = np.zeros_like(self.skeleton)
        for a, b in edges:
            lacking[a, b] = lacking[b, a] = not self.skeleton[a, b]
        by_knowledge = Marks(lacking, self.witness)
        mark_by_design(by_knowledge, self.known, None, self.arrows)
        return [
            relation_of(by_knowledge if lacking[a, b] else self.marks, a, b, names, joined[a, b])
            for a, b in edges
        ]

    def _network(self) -> pd.DataFrame:
        """A model needs the separable edges too, since it has no variable for their hidden cause."""
        dag = self.dag if self.fit.search else np.pad(self.fit.dag, (0, len(self.factor_of)))
        names, ends = pd.array(self.observed.names, dtype="str"), np.nonzero(dag)
        columns = {"strength": self.strengths[ends].round(2), "imposed": self.known.required[ends]}
        return pd.DataFrame({"source": names[ends[0]], "target": names[ends[1]], **columns})

    def _hidden(self, network: pd.DataFrame) -> pd.DataFrame:
        own = network[
            network.source.isin(list(self.factor_of)) & ~network.target.isin(list(self.factor_of))
        ]
        hidden = pd.DataFrame(
            {
                "factor": own.source.map(self.factor_of).astype("str"),
                "variable": own.target,
                "strength": own.strength,
            }
        )
        hidden = hidden.groupby(["factor", "variable"], as_index=False).strength.sum()
        return hidden.sort_values(
            ["factor", "strength"], ascending=[True, False], ignore_index=True
        )
