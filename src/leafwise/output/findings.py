"""The plain record of a study, which the folder, the exports and the report are made from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from leafwise.graph.dag import is_acyclic, matrix_of
from leafwise.graph.knowledge import Constraints, resolve
from leafwise.model.query import Model
from leafwise.settings import Knowledge
from leafwise.study.checks import Independences, check_independences
from leafwise.table.table import Decision, Table


@dataclass(eq=False, repr=False)
class Findings:
    edges: pd.DataFrame
    order: list[str]  # causes first
    table: Table
    notes: list[str]
    record: dict[str, Any]  # versions, settings, seed and the input's hash
    probabilities: pd.DataFrame  # of every arrow that has at least 0.01
    hidden: pd.DataFrame  # the factors' effects
    network: pd.DataFrame  # the fitted model's arrows
    filled: Table  # what it is fitted on: no blanks, and a drawn column for each factor
    steps: pd.DataFrame | None = None  # Discrete SCORE's scores and margins
    absent: pd.DataFrame | None = None  # pairs that the bootstrap supports and the graph lacks
    randomness: pd.DataFrame | None = None  # the check of Discrete SCORE's assumption
    effects: pd.DataFrame | None = None  # those that a workflow dataset lists

    @property
    def audit(self) -> pd.DataFrame:
        return pd.DataFrame(self.table.audit, columns=list(Decision._fields))

    @property
    def allows_hidden(self) -> bool:
        """Whether the relations hold if causes are hidden. Those of format 1 do not."""
        return bool(self.record["method"]["settings"].get("hidden"))

    @cached_property
    def labels(self) -> dict[str, str]:
        """The file's variable labels, where they say more than the name."""
        titles = self.table.titles.items()
        return {
            name: title for name, title in titles if title.strip().lower() not in ("", name.lower())
        }

    @cached_property
    def tiers(self) -> list[list[str]]:
        """The variables that the knowledge puts in each tier, earliest first."""
        earlier, names = self.constraints.earlier, np.array(self.table.names, object)
        is_tiered, before = earlier.any(axis=0) | earlier.any(axis=1), earlier.sum(axis=0)
        return [sorted(names[is_tiered & (before == own)]) for own in np.unique(before[is_tiered])]

    @cached_property
    def dag(self) -> np.ndarray:
        """The graph as a matrix over `table.names`."""
        return matrix_of(self.edges, self.table.names)

    @cached_property
    def constraints(self) -> Constraints:
        knowledge, table = Knowledge.parse(self.record["knowledge"]), self.table
        return resolve(knowledge, table.names, table.fates, table.skips)

    @cached_property
    def model(self) -> Model:
        names, edges = self.filled.names, self.edges
        dag, fixed = matrix_of(self.network, names), matrix_of(edges[edges.compelled], names)
        shown = matrix_of(edges, names)
        loose = dag & (shown | shown.T) & ~fixed
        forbidden = np.pad(self.constraints.forbidden, (0, len(names) - self.table.variables))
        return Model(self.filled, dag, dag | loose.T, forbidden)

    @cached_property
    def factors(self) -> list[str]:
        """The drawn columns that the model uses."""
        linked = {*self.network.source, *self.network.target}
        return [name for name in self.filled.names[self.table.variables :] if name in linked]

    @cached_property
    def with_factors(self) -> pd.DataFrame:
        """`edges`, then the arrows at the hidden factors. They form a DAG."""
        network = self.network
        own = network[network.source.isin(self.factors) | network.target.isin(self.factors)]
        listed = set(zip(self.hidden.factor, self.hidden.variable, strict=True))
        pairs = zip(own.source.str.rstrip("abc"), own.target, strict=True)  # its dimension's letter
        effects = pd.Series([pair in listed for pair in pairs], own.index, bool)
        relation = effects.map({True: "hidden", False: "open"}).astype("str")
        extra = own.assign(
            relation=relation, compelled=effects, imposed=False, directed=True, reason=""
        )
        if own.empty:
            return self.edges.reset_index(drop=True)
        both = pd.concat([self.edges, extra], ignore_index=True)
        if not is_acyclic(matrix_of(both, self.filled.names)):
            # A mark turned an edge against a factor's causes, and those are open.
            inward = both.target.isin(self.factors) & ~both.source.isin(self.factors)
            both.loc[inward, ["source", "target"]] = both.loc[inward, ["target", "source"]].values
        return both

    @cached_property
    def independences(self) -> Independences:
        """Those that the graph implies, and which of them the data reject."""
        return check_independences(self.table, self.model.dag)
