"""What the user knows beforehand, as constraints on the graph."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from leafwise.errors import InputError, unknown_name
from leafwise.graph.dag import descendants, edges_of, is_acyclic, reaches, topological_order
from leafwise.settings import Knowledge


@dataclass(frozen=True, eq=False)
class Constraints:
    required: np.ndarray
    forbidden: np.ndarray  # includes the diagonal, and the reverse of each required arrow
    earlier: np.ndarray  # [i, j]: i is in an earlier tier than j

    @classmethod
    def none(cls, variables: int) -> "Constraints":
        empty = np.zeros((variables, variables), bool)
        return cls(empty, np.eye(variables, dtype=bool), empty)

    @property
    def imposed(self) -> np.ndarray:
        """Arrows whose direction the knowledge leaves no choice about."""
        return self.forbidden.T & ~self.forbidden

    def arrange(self, order: Sequence[int], dag: np.ndarray | None = None) -> list[int]:
        """The order nearest to `order` that keeps the arrows and, if it can, the tiers."""
        arrows = self.required if dag is None else dag | self.required
        tiered = topological_order(arrows | self.earlier, order)
        return tiered if len(tiered) == len(order) else topological_order(arrows, order)


def resolve(
    knowledge: Knowledge,
    names: Sequence[str],
    fates: Mapping[str, str],
    implied: Iterable[tuple[str, str]] = (),
) -> Constraints:
    """Check the knowledge against a table. `fates` explains columns that are not variables.

    The `implied` arrows are required too, unless the knowledge rules them out.
    """
    numbers = {name: number for number, name in enumerate(names)}

    def number(name: str) -> int:
        if name in numbers:
            return numbers[name]
        if name in fates:
            raise InputError(f"The knowledge names {name!r}, which is no variable: {fates[name]}.")
        raise unknown_name("variable in the knowledge", name, sorted(names))

    def matrix(pairs: list[tuple[str, str]]) -> np.ndarray:
        arrows = np.zeros((len(names), len(names)), bool)
        for source, target in pairs:
            if source == target:
                raise InputError(f"The knowledge pairs {source!r} with itself.")
            arrows[number(source), number(target)] = True
        return arrows

    tier = np.full(len(names), np.nan)
    for place, members in enumerate(knowledge.tiers):
        for name in members:
            if tier[number(name)] < place:
                raise InputError(f"The knowledge puts {name!r} in two tiers.")
            tier[number(name)] = place
    earlier = tier[:, None] < tier[None, :]
    required, unlinked = matrix(knowledge.required), matrix(knowledge.unlinked)
    bans = {
        "forbidden": matrix(knowledge.forbidden),
        "unlinked": unlinked | unlinked.T,
        "tiers": earlier.T,
    }
    forbidden = np.eye(len(names), dtype=bool)
    for section, banned in bans.items():
        for source, target in edges_of(required & banned):
            raise InputError(
                f"The knowledge requires {names[source]} -> {names[target]}, "
                f"which its `{section}` rules out."
            )
        forbidden |= banned
    _refuse_cycle(required, names, "The required arrows form a cycle")
    _refuse_cycle(required | earlier, names, "The required arrows and the tiers form a cycle")
    for pair in sorted(implied):
        source, target = map(number, pair)
        required[source, target] |= not (
            forbidden[source, target] or reaches(required | earlier, target, source)
        )
    # What must come before a variable cannot be its effect, however long the chain.
    return Constraints(required, forbidden | descendants(required | earlier).T, earlier)


def _refuse_cycle(arrows: np.ndarray, names: Sequence[str], message: str) -> None:
    if not is_acyclic(arrows):
        import networkx as nx

        cycle = [names[source] for source, _ in nx.find_cycle(nx.DiGraph(edges_of(arrows)))]
        raise InputError(f"{message}: {' -> '.join([*cycle, cycle[0]])}.")
