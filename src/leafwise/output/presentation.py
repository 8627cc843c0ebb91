"""The files of a folder that are for people and other programs, and not for `load`."""

from leafwise.errors import InputError
from leafwise.model.tables import trimmed
from leafwise.output import exports
from leafwise.output.dagitty import dagitty
from leafwise.output.figure.file import figure_content
from leafwise.output.figure.graph import graph_picture, with_key
from leafwise.output.figure.selection import select
from leafwise.output.findings import Findings
from leafwise.output.page.report import report_html


def presented_files(result: Findings) -> tuple[dict[str, str | bytes], list[str]]:
    """By name, with a note on each that differs from the result or had to be left out."""
    files, notes = _model_files(result)
    selection = select(result)
    graph = graph_picture(result, selection)
    for name in ("graph.svg", "graph.pdf"):
        files[name], own = figure_content(with_key(graph, selection), name)
        notes += own
    files["graph.dot"], files["graph.graphml"] = exports.dot(result), exports.graphml(result)
    files["graph.dagitty"], own = dagitty(result)
    notes += own
    files["report.html"] = report_html(result, selection, graph, notes)
    return files, notes


def _model_files(result: Findings) -> tuple[dict[str, str | bytes], list[str]]:
    dag, loss = trimmed(result.filled, result.network, exports.BIF_CELLS)
    try:
        model, names = exports.bif(result, dag)
    except InputError as error:
        return {}, [f"Warning: model.bif was not written. {error}"]
    notes = [f"Warning: model.bif {loss}"] if loss else []
    return {"model.bif": model, "model_names.csv": exports.csv(names)}, notes
