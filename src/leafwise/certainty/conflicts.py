"""Knowledge that the data speak against."""

from collections.abc import Callable

from leafwise.certainty.dependence import Dependence
from leafwise.certainty.witness import Standards
from leafwise.graph.knowledge import Constraints
from leafwise.search.crossover import regions
from leafwise.search.engine import EFFORTS, Search

_MUCH_BETTER = 3.0  # nats; an edge that only a wrong direction needs costs about this much
_CLEARLY_LINKED = 10.0  # nats, for a pair that the knowledge keeps apart
_MOST_NOTES = 3


def conflicts(
    search: Search, implied: Constraints, dependence: Dependence, piece: Callable[[int, int], str]
) -> list[str]:
    """Warnings, from a search under only the `implied` constraints.

    `piece` names the knowledge that rules out an arrow, or that requires it. On real tables some
    other direction nearly always scores better, so only edges that come or go are reported.
    """
    names, known, held = search.score.table.names, search.constraints, search.rounds.graph.parents
    free = Search(search.score, implied, search.means, search.dag)
    free.sketch()
    free.improve(EFFORTS["fast"].pace)
    if search.means.deadline.passed():
        return []
    (freed, scores), linked, found = free.rounds.graph, free.dag | free.dag.T, []
    gains = scores - [pool.score(own) for pool, own in zip(free.rounds.pools, held, strict=True)]

    def is_needless(a: int, b: int) -> bool:
        tests = (dependence(a, b, freed[end]) for end in (a, b))
        return not linked[a, b] and min(tests) < Standards().separated

    for region in regions(held, freed):
        broken = [(a, b) for b in region for a in freed[b] if known.forbidden[a, b]]
        gone = [(a, b) for b in region for a in held[b] if is_needless(a, b)]
        apart = [(a, b) for a, b in broken if known.forbidden[b, a]]
        pieces = [piece(*edge) for edge in broken + [own for own in gone if known.required[own]]]
        gain = gains[region].sum()
        if any(pieces) and ((gone and gain > _MUCH_BETTER) or (apart and gain > _CLEARLY_LINKED)):
            found.append((gain, _sentence(gain, pieces, gone, apart, names)))
    return [sentence for _, sentence in sorted(found, reverse=True)[:_MOST_NOTES]]


def _sentence(
    gain: float,
    pieces: list[str],
    gone: list[tuple[int, int]],
    apart: list[tuple[int, int]],
    names: tuple[str, ...],
) -> str:
    def listed(edges: list[tuple[int, int]]) -> str:
        return ", ".join(f"{names[a]} - {names[b]}" for a, b in edges)

    which = "; ".join(list(dict.fromkeys(filter(None, pieces)))[:_MOST_NOTES])
    sentence = (
        f"Warning: the data fit better, by {gain:,.0f} nats, without this knowledge: {which}."
    )
    sentence += f" These edges exist only because of it: {listed(gone)}." * bool(gone)
    return sentence + f" It keeps apart {listed(apart)}, which the data link." * bool(apart)
