"""The steps after the best graph: hidden factors, strengths, probabilities and marks."""

from dataclasses import replace

import numpy as np

from leafwise.certainty.conflicts import conflicts
from leafwise.certainty.dependence import Dependence
from leafwise.certainty.posterior import sample_posterior
from leafwise.certainty.relations import (
    Relation,
    mark_by_design,
    open_relation,
    relation_of,
    relation_without_hidden,
)
from leafwise.certainty.rules import Marks
from leafwise.certainty.witness import DagWitness, standards_for
from leafwise.graph.dag import edges_of, parents_of
from leafwise.graph.knowledge import resolve, ruling_piece
from leafwise.learners.interface import Fit
from leafwise.search.rounds import Means
from leafwise.settings import Knowledge
from leafwise.study.gates import stand_in_prices
from leafwise.study.hidden import Augmented, add_factors, without_knowledge
from leafwise.study.method import Method
from leafwise.study.pipeline import Study
from leafwise.study.strength import edge_strengths
from leafwise.table.table import Table

_SURE = 15.0  # nats in the observed cells, beyond which filled ones cannot sway a probability
_PAIRS_NAMED = 5


class Weighing:
    """All of it rests on the best graph under the one score, whichever learner gave the edges."""

    def __init__(self, study: Study, fit: Fit, allows_hidden: bool) -> None:
        self.study, self.fit, self.allows_hidden = study, fit, allows_hidden
        self.means = Means(np.random.default_rng([study.seed, 5]), study.threads, study.deadline)
        self.measured, self.notes = study.table.variables, list(fit.notes)
        best = fit if fit.search else study.learn(Method.build("search"))[0]
        assert best.search is not None
        best.search.means = best.search.rounds.means = self.means
        search = best.search.keeping(best.dag)
        self.found = Augmented(study.imputation.observed, study.constraints, search, {})

    def add_factors(self) -> None:
        if self.allows_hidden:
            self.found = add_factors(*self.found[:3])
        self.dag = self.found.search.dag
        # A model needs the separable edges too, since it has no variable for their hidden cause.
        learned = np.pad(self.fit.dag, (0, len(self.found.factor_of)))
        self.network = self.dag if self.fit.search else learned

    def sample(self) -> None:
        observed, search, surcharge = self.found.observed, self.found.search, None
        self.strengths = own = self._strengths(observed, self.dag)
        if observed.has_missing or observed.weights is not None:
            # Filled cells and heavy rows overstate an edge, so it pays back the difference.
            doubtful = self.dag & (own < _SURE).any(axis=0)
            overstated = self._strengths(replace(search.score.table, weights=None), doubtful) - own
            surcharge = np.where(own < _SURE, np.nan_to_num(overstated).clip(0), 0)
            surcharge += surcharge.T
        if observed.skips:
            surcharge = stand_in_prices(observed, self.dag) + (
                0 if surcharge is None else surcharge
            )
        if self.network is not self.dag:
            self.strengths = self._strengths(observed, self.network)
        posterior = None if self.means.deadline.passed() else sample_posterior(search, surcharge)
        self.arrows = np.full(self.dag.shape, np.nan) if posterior is None else posterior.arrows
        if posterior is not None:
            self._note_disputes(np.triu(posterior.disputed[: self.measured, : self.measured]))

    def mark(self) -> None:
        (observed, known, search, _), out_of_time = self.found, self.means.deadline.passed
        self.dependence = None
        if not out_of_time():
            self.dependence = Dependence(observed, search.score, parents_of(self.dag))
        self.witness = DagWitness(
            self.dag, self._z, self.arrows, self.measured, standards_for(self.dag)
        )
        self.witness.rule_out_cancellations()
        self.skeleton = self.dag | self.dag.T
        if self.allows_hidden:
            # Tests are within a regime, and so miss what setting a variable does.
            was_set: np.ndarray = np.zeros(len(self.dag), bool)
            if observed.intervened is not None:
                was_set = np.asarray(observed.intervened.any(axis=1))
            self.skeleton = self.witness.drop_separable(known, was_set, out_of_time)
        self.marks = Marks(self.skeleton, self.witness)
        if self.allows_hidden:
            mark_by_design(self.marks, known, self.dependence, self.arrows)
            self.marks.complete()

    def check_knowledge(self) -> None:
        study, names = self.study, self.found.observed.names
        if study.knowledge == Knowledge() or not self.dependence or self.means.deadline.passed():
            return

        def piece(a: int, b: int) -> str:
            is_measured = max(a, b) < self.measured
            return ruling_piece(study.knowledge, study.table.names, a, b) if is_measured else ""

        implied = resolve(Knowledge(), names, {}, study.table.skips)
        free = without_knowledge(self.found, implied, study.constraints)
        self.notes += conflicts(self.found.search, free, self.dependence, piece)

    def relations(self, edges: list[tuple[int, int]]) -> list[Relation]:
        """An edge that its learner left without a direction is open."""
        names, joined = self.found.observed.names, self.arrows + self.arrows.T
        undirected = self.fit.dag & ~self.fit.directed
        return [
            open_relation(names[a], names[b], joined[a, b]) if undirected[a, b] else own
            for (a, b), own in zip(edges, self._marked(edges, joined), strict=True)
        ]

    def _marked(self, edges: list[tuple[int, int]], joined: np.ndarray) -> list[Relation]:
        names, known = self.found.observed.names, self.found.known
        if not self.allows_hidden:
            compelled = self.study.compelled(Fit(self.dag))
            return [
                relation_without_hidden(self.witness, compelled, known.imposed, *edge, names)
                for edge in edges
            ]
        # Another learner's edge that the search lacks is marked by the knowledge alone.
        lacking = np.zeros_like(self.skeleton)
        for a, b in edges:
            lacking[a, b] = lacking[b, a] = not self.skeleton[a, b]
        by_knowledge = Marks(lacking, self.witness)
        mark_by_design(by_knowledge, known, None, self.arrows)
        return [
            relation_of(by_knowledge if lacking[a, b] else self.marks, a, b, names, joined[a, b])
            for a, b in edges
        ]

    def _z(self, one: int, other: int, given: list[int]) -> float:
        """Out of time, a test has no outcome, and so is no witness to anything."""
        if self.dependence is None or self.means.deadline.passed():
            return np.nan
        return self.dependence(one, other, given)

    def _strengths(self, table: Table, dag: np.ndarray) -> np.ndarray:
        _, threads, deadline = self.means
        return edge_strengths(table, self.found.search.score, dag, threads, deadline)

    def _note_disputes(self, disputed: np.ndarray) -> None:
        names, pairs = self.found.observed.names, edges_of(disputed)
        if listed := ", ".join(f"{names[a]} - {names[b]}" for a, b in pairs[:_PAIRS_NAMED]):
            listed += ", ..." * (len(pairs) > _PAIRS_NAMED)
            self.notes.append(
                f"The sampler's chains disagree on {listed}: those probabilities are rough."
            )
