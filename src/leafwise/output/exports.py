"""The graph and the model in other programs' formats. Users' names stay text in each."""

import re
from itertools import product

import numpy as np
import pandas as pd

from leafwise.graph.dag import parents_of
from leafwise.model.tables import conditional_table
from leafwise.output.findings import Findings
from leafwise.output.rendering import render

BIF_CELLS = 50_000  # in one table: the format is text, and its readers are slow
_DOT_STYLES = {
    "causes": "style=solid",
    "causes or confounded": "dir=both, arrowtail=odot",
    "confounded": "dir=both",
    "open": "style=dashed, dir=both, arrowtail=odot, arrowhead=odot",
    "hidden": "style=dotted",
}
_BYTE_ORDER_MARK = "\ufeff"  # without it, Excel does not take a file for UTF-8
_BIF_KEYWORDS = "network|variable|probability|property|table|default|discrete|type"


def csv(frame: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    guarded = frame.copy()
    for name in frame.select_dtypes(["str", "object"]):
        guarded[name] = frame[name].astype("str").str.replace("^([=+@\t\r-])", r"'\1", regex=True)
    return _BYTE_ORDER_MARK + guarded.to_csv(index=False, lineterminator="\n")


def dot(result: Findings) -> str:
    lines = [f"  {_quoted(name)};" for name in result.order]
    lines += [f"  {_quoted(name)} [style=dashed];" for name in result.factors]
    for edge in result.with_factors.itertuples():
        style = "style=bold" if edge.imposed else _DOT_STYLES[edge.relation]
        lines.append(f"  {_quoted(edge.source)} -> {_quoted(edge.target)} [{style}];")
    return "digraph {\n" + "\n".join(lines) + "\n}\n"


def graphml(result: Findings) -> str:
    edges = result.with_factors
    types = {"b": "boolean", "f": "double"}
    kinds = {name: types.get(own.kind, "string") for name, own in edges.dtypes.iloc[2:].items()}
    nodes = {"order": result.order, "factors": result.factors, "labels": result.labels}
    return render("graph.graphml", edges=edges.to_dict("records"), kinds=kinds, **nodes)


def bif(result: Findings, dag: np.ndarray) -> tuple[str, pd.DataFrame]:
    """The fitted network under identifiers that every reader takes, and what they stand for."""
    table, parents = result.filled, parents_of(dag)
    order = [table.names.index(name) for name in (*result.order, *result.factors)]
    ids = {variable: _identifier("v", k, table.names[variable]) for k, variable in enumerate(order)}
    states = [[_identifier("s", *level) for level in enumerate(labels)] for labels in table.labels]
    lines = ["network leafwise {", "}"]
    for v in order:
        domain = f"  type discrete [ {len(states[v])} ] {{ {', '.join(states[v])} }};"
        lines += [f"variable {ids[v]} {{", domain, "}"]
    for v in order:
        rows = conditional_table(table, v, parents[v]).tolist()
        given = " | " + ", ".join(ids[parent] for parent in parents[v]) if parents[v] else ""
        lines.append(f"probability ( {ids[v]}{given} ) {{")
        for values, row in zip(product(*(states[p] for p in parents[v])), rows, strict=True):
            lead = f"({', '.join(values)})" if values else "table"
            lines.append(f"  {lead} {', '.join(f'{p:.12f}' for p in row)};")
        lines.append("}")
    names = [
        (ids[v], table.names[v], state, label)
        for v in order
        for state, label in zip(states[v], table.labels[v], strict=True)
    ]
    return "\n".join(lines) + "\n", pd.DataFrame(
        names, columns=["id", "variable", "state", "label"]
    )


def _identifier(prefix: str, number: int, text: str) -> str:
    plain = re.sub(
        _BIF_KEYWORDS, lambda word: word.group().upper(), re.sub("[^A-Za-z0-9]+", "_", text)
    )
    return f"{prefix}{number + 1}_{plain[:30].strip('_')}".rstrip("_")


def _quoted(name: str) -> str:
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
