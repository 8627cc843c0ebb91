"""What the user knows beforehand, as constraints on the graph."""

import re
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
    roots: np.ndarray  # bool [variable]
    randomised: np.ndarray  # these are roots too
    outcomes: np.ndarray

    @classmethod
    def none(cls, variables: int) -> "Constraints":
        empty = np.zeros((variables, variables), bool)
        return cls(empty, np.eye(variables, dtype=bool), empty, *np.zeros((3, variables), bool))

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
    match = _Matcher(names, fates)
    tier = _tiers(knowledge.tiers, match)
    earlier, required = tier[:, None] < tier[None, :], match.arrows(knowledge.required)
    roots, randomised, outcomes = map(
        match.any_of, (knowledge.roots, knowledge.randomised, knowledge.outcomes)
    )
    everything = np.ones(len(names), bool)
    groups = np.array([~everything, *map(match.any_of, knowledge.unlinked)])
    bans = {
        "forbidden": match.arrows(knowledge.forbidden),
        "unlinked": groups.T @ groups,
        "tiers": earlier.T,
        "roots": np.outer(everything, roots),
        "randomised": np.outer(everything, randomised),
        "outcomes": np.outer(outcomes, everything),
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
        source, target = map(names.index, pair)
        required[source, target] |= not (
            forbidden[source, target] or reaches(required | earlier, target, source)
        )
    # What must come before a variable cannot be its effect, however long the chain.
    forbidden |= descendants(required | earlier).T
    return Constraints(required, forbidden, earlier, roots | randomised, randomised, outcomes)


def idle_parts(knowledge: Knowledge, names: Sequence[str]) -> list[str]:
    """Sentences on the pieces that rule nothing out, which is seldom what was meant."""
    match, sentences = _Matcher(names, {}), []
    tier = _tiers(knowledge.tiers, match)
    if len(set(tier[np.isfinite(tier)])) == 1:
        sentences.append(
            "one tier constrains nothing, since a variable in no tier is free. "
            'Add the tier ["*"] for all the others, or use `roots` or `outcomes`.'
        )
    for group in knowledge.unlinked:
        if match.any_of(group).sum() < 2:
            sentences.append(
                f"the `unlinked` group {group} has one variable, so it constrains nothing."
            )
    return sentences


def ruling_piece(knowledge: Knowledge, names: Sequence[str], source: int, target: int) -> str:
    """The piece that requires this arrow or rules it out, in words. Empty if none does."""
    match, a, b = _Matcher(names, {}), names[source], names[target]
    tier = _tiers(knowledge.tiers, match)
    pieces = {
        f"`required` has {a} -> {b}": match.arrows(knowledge.required)[source, target],
        f"`required` has {b} -> {a}": match.arrows(knowledge.required)[target, source],
        f"`forbidden` has {a} -> {b}": match.arrows(knowledge.forbidden)[source, target],
        f"`unlinked` has {a} and {b}": any(
            match.any_of(group)[[source, target]].all() for group in knowledge.unlinked
        ),
        f"`tiers` puts {b} before {a}": tier[target] < tier[source],
        f"`roots` has {b}": match.any_of(knowledge.roots)[target],
        f"`randomised` has {b}": match.any_of(knowledge.randomised)[target],
        f"`outcomes` has {a}": match.any_of(knowledge.outcomes)[source],
    }
    return next((words for words, applies in pieces.items() if applies), "")


class _Matcher:
    """From names and patterns to masks over the variables. A real name is never a pattern."""

    def __init__(self, names: Sequence[str], fates: Mapping[str, str]) -> None:
        self.names, self.fates = names, fates
        self.numbers = {name: number for number, name in enumerate(names)}

    def one(self, entry: str) -> np.ndarray:
        if entry in self.numbers:
            return np.arange(len(self.names)) == self.numbers[entry]
        if entry in self.fates:
            raise InputError(
                f"The knowledge names {entry!r}, which is no variable: {self.fates[entry]}."
            )
        if not {"*", "?"} & set(entry):
            raise unknown_name("variable in the knowledge", entry, sorted(self.names))
        pattern = re.compile(re.escape(entry).replace(r"\*", ".*").replace(r"\?", "."), re.DOTALL)
        found = np.array([bool(pattern.fullmatch(name)) for name in self.names])
        if not found.any():
            raise InputError(f"The knowledge's pattern {entry!r} matches no variable.")
        return found

    def any_of(self, entries: Iterable[str]) -> np.ndarray:
        return np.any([np.zeros(len(self.names), bool), *map(self.one, entries)], axis=0)

    def arrows(self, pairs: Iterable[tuple[str, str]]) -> np.ndarray:
        arrows = np.zeros((len(self.names), len(self.names)), bool)
        for source, target in pairs:
            if source == target and source in self.numbers:
                raise InputError(f"The knowledge pairs {source!r} with itself.")
            arrows[np.ix_(self.one(source), self.one(target))] = True
        np.fill_diagonal(arrows, False)
        return arrows


def _tiers(tiers: list[list[str]], match: _Matcher) -> np.ndarray:
    """Each variable's tier, or NaN. Its own name outranks a pattern, and that a lone `*`."""
    tier, claim = np.full(len(match.names), np.nan), np.zeros(len(match.names))
    entries = [
        (3 if entry in match.numbers else 1 if entry == "*" else 2, place, entry)
        for place, members in enumerate(tiers)
        for entry in members
    ]
    for strength, place, entry in sorted(entries, reverse=True):
        members = match.one(entry) & (claim <= strength)
        for variable in np.flatnonzero(members & (claim == strength) & (tier != place)).tolist():
            raise InputError(f"The knowledge puts {match.names[variable]!r} in two tiers.")
        tier[members], claim[members] = place, strength
    return tier


def _refuse_cycle(arrows: np.ndarray, names: Sequence[str], message: str) -> None:
    if not is_acyclic(arrows):
        import networkx as nx

        cycle = [names[source] for source, _ in nx.find_cycle(nx.DiGraph(edges_of(arrows)))]
        raise InputError(f"{message}: {' -> '.join([*cycle, cycle[0]])}.")
