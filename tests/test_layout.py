import ast
from pathlib import Path

import networkx as nx

from leafwise.runtime.compiled import kernel_sources

PACKAGE = Path(__file__).parents[1] / "src/leafwise"
LAYERS = [
    "errors",
    "tetrad",
    "settings runtime",
    "table graph",
    "reading",
    "counting simulate",
    "scoring",
    "search regression",
    "learners ordering",
    "certainty",
    "study",
    "model",
    "output",
    "api jobs",
    "cli",
]


def imports():
    """Module to module, with the imports inside functions and those for type checkers."""
    modules = {
        ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__"): path
        for path in set(PACKAGE.rglob("*.py")) - set(PACKAGE.glob("__*.py"))
    }
    graph = nx.DiGraph()
    for module, path in modules.items():
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("leafwise."):
                source = node.module.removeprefix("leafwise.")
                for name in (f"{source}.{alias.name}" for alias in node.names):
                    graph.add_edge(module, name if name in modules else source)
    return graph


def test_imports_point_down():
    height = {name: place for place, layer in enumerate(LAYERS) for name in layer.split()}
    for module, imported in imports().edges:
        assert height[imported.split(".")[0]] <= height[module.split(".")[0]], (module, imported)


def test_no_imports_form_a_circle():
    assert not list(nx.simple_cycles(imports()))


def test_every_kernel_is_in_the_caches_hash():
    with_kernels = {path for path in PACKAGE.rglob("*.py") if "\n@kernel" in path.read_text()}
    assert len(with_kernels) > 10 and with_kernels <= set(kernel_sources())
