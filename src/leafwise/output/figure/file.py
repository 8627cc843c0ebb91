"""A figure as a file."""

from collections.abc import Mapping
from pathlib import Path

from leafwise.errors import InputError
from leafwise.model.values import variable_named
from leafwise.output.figure.graph import graph_picture, with_key
from leafwise.output.figure.pdf import lettering_warnings, pdf
from leafwise.output.figure.selection import Selection
from leafwise.output.figure.shapes import Picture
from leafwise.output.figure.svg import svg
from leafwise.output.findings import Findings
from leafwise.runtime.atomic import atomically


def figure_content(figure: Picture, file: str) -> tuple[bytes, list[str]]:
    """In the format that the file's name asks for, with any warning."""
    match Path(file).suffix.lower():
        case ".svg":
            return f"{svg(figure)}\n".encode(), []
        case ".pdf":
            return pdf(figure), lettering_warnings(figure, file)
    raise InputError(f"A figure's name must end in .svg or .pdf, not {file!r}.")


def write_figure(
    result: Findings, selection: Selection, labels: Mapping[str, str] | None, path: Path
) -> list[str]:
    if labels is not None:
        labels = {str(name): str(label) for name, label in labels.items()}
        for name in sorted(set(labels) - set(result.factors)):
            variable_named(result.table, name)
    figure = with_key(graph_picture(result, selection, labels), selection)
    content, notes = figure_content(figure, path.name)
    with atomically(path) as partial:
        partial.write_bytes(content)
    return notes
