"""What the page's script shows for a chosen variable: its links, and a plot against each."""

from collections import defaultdict
from typing import Any

import numpy as np

from leafwise.output.findings import Findings
from leafwise.output.page.bars import Bars
from leafwise.output.rendering import decimal, percent

_ROLES = {  # of the source, as the target sees it, and the other way round
    "causes": ("cause", "effect"),
    "hidden": ("cause", "effect"),
    "causes or confounded": ("possible cause", "possible effect"),
    "confounded": ("partner", "partner"),
    "open": ("partner", "partner"),
}
_FACTOR_REASONS = {
    "hidden": "The factor accounts for the links among its variables.",
    "open": "The model links these two, but the data do not say which way.",
}
_MOST_SIBLINGS = 10  # of a factor's variables, the strongest are offered for plots


def variable_records(result: Findings, names: list[str]) -> list[dict[str, Any]]:
    """One for each name. A link gives the other variable by its place among them."""
    place, links, labels = {name: k for k, name in enumerate(names)}, _links(result), result.labels
    column = {name: variable for variable, name in enumerate(result.table.names)}
    records = []
    for name in names:
        record: dict[str, Any] = {"name": name, "label": labels.get(name, ""), "links": []}
        bars = Bars(result.table, column[name]) if name in column else None
        for other, link in links[name].items():
            if bars and other in column and not link["role"].endswith("effect"):
                link["bars"] = bars.against(column[other])
            record["links"].append({"other": place[other], **link})
        records.append(record | (bars.record() if bars else {"isFactor": True}))
    return records


def _links(result: Findings) -> dict[str, dict[str, dict[str, Any]]]:
    """[variable][other], the strongest first."""
    links: dict[str, dict[str, dict[str, Any]]] = defaultdict(dict)
    edges = result.with_factors.sort_values("strength", ascending=False, kind="stable")
    for edge in edges.to_dict("records"):
        source, target, relation = edge["source"], edge["target"], edge["relation"]
        about = {"facts": _facts(edge), "reason": edge["reason"] or _FACTOR_REASONS[relation]}
        links[target][source] = {"role": _ROLES[relation][0], **about}
        links[source][target] = {"role": _ROLES[relation][1], **about}
    for factor, own in result.hidden.groupby("factor"):
        for name in own.variable:
            for other in own.variable[own.variable != name].head(_MOST_SIBLINGS):
                links[name].setdefault(other, {"role": "sibling", "facts": factor, "reason": ""})
    return links


def _facts(edge: dict[Any, Any]) -> str:
    facts = [edge["relation"] if edge["relation"] != "hidden" else "from a hidden factor"]
    if edge["imposed"]:
        facts.append("required")
    elif np.isfinite(edge["probability"]):
        facts.append(f"probability {percent(edge['probability'])}")
    if np.isfinite(edge["strength"]):
        facts.append(f"strength {decimal(edge['strength'])}")
    return " · ".join(facts)
