"""Which variables and edges a figure shows, and what it must say about the rest."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from leafwise.errors import InputError
from leafwise.model.values import variable_named
from leafwise.output.findings import Findings
from leafwise.output.summary import count


class Selection(NamedTuple):
    names: list[str]
    edges: pd.DataFrame  # rows of `with_factors`
    around: str | None
    remarks: list[str]


def select(
    result: Findings, around: str | None = None, probability: float = 0, strength: float = 0
) -> Selection:
    """A threshold of 0 keeps everything, and none removes an edge that lacks that number."""
    if not (0 <= probability <= 1 and strength >= 0):
        raise InputError("`probability` must be from 0 to 1, and `strength` 0 or more.")
    names, edges, remarks = [*result.order, *result.factors], result.with_factors, []
    if around is not None:
        if around not in result.factors:
            around = result.table.names[variable_named(result.table, around)]
        edges = edges[(edges.source == around) | (edges.target == around)]
        remarks.append(f"Only the edges at {around} are drawn.")
    for column, least in (("probability", probability), ("strength", strength)):
        if least and (is_below := (edges[column] < least) & ~edges.imposed).any():
            remarks.append(
                f"Not drawn: {count(is_below.sum(), 'edge')} of {column} under {least:g}."
            )
            edges = edges[~is_below]
    if around is not None:
        near = {around, *edges.source, *edges.target}
        names = [name for name in names if name in near]
    elif (is_minor := _minor_factor_links(edges, result.factors)).any():
        remarks.append(f"Not drawn: {count(is_minor.sum(), 'open edge')} at hidden factors.")
        edges = edges[~is_minor]
    if not result.allows_hidden:
        remarks.append("The arrows assume that no hidden variable drives two measured ones.")
    return Selection(names, edges, around, remarks)


def _minor_factor_links(edges: pd.DataFrame, factors: list[str]) -> pd.Series:
    """A factor's open edges would bury its members. They stay where a variable has no other."""
    at_factor = edges.source.isin(factors) | edges.target.isin(factors)
    is_minor = at_factor & (edges.relation == "open")
    linked = [*edges.source[~is_minor], *edges.target[~is_minor]]
    return is_minor & edges.source.isin(linked) & edges.target.isin(linked)


def bands(result: Findings, names: list[str], edges: pd.DataFrame) -> dict[str, list[str]]:
    """These variables under their tiers' titles, in order. Empty if there are no tiers."""
    tier_of = {name: place for place, tier in enumerate(result.tiers) for name in tier}
    if not tier_of:
        return {}
    groups = [(f"Tier {place + 1}", set(tier)) for place, tier in enumerate(result.tiers)]
    # Those in no tier go where the fewest arrows must then run backwards.
    arrows = edges[edges.compelled]
    sources, targets = arrows.source.map(tier_of), arrows.target.map(tier_of)
    backwards = [
        (sources[targets.isna()] >= place).sum() + (targets[sources.isna()] < place).sum()
        for place in range(len(groups) + 1)
    ]
    groups.insert(int(np.argmin(backwards)), ("No tier", set(names) - set(tier_of)))
    return {title: own for title, tier in groups if (own := [n for n in names if n in tier])}
