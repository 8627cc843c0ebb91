import re
import shutil
import subprocess

import networkx as nx
import pytest
from networks import frame_of, sample
from output.results import NAMES, result_with

import leafwise
from leafwise.output.dagitty import dagitty
from leafwise.simulate.known import known_network

# For each line of file, exposure and outcome: the first set, with a leading "=", or nothing.
ADJUSTMENT_SETS = r"""
library(dagitty)
for (question in strsplit(readLines(file("stdin"), encoding = "UTF-8"), "\t")) {
  graph <- dagitty(paste(readLines(question[1], encoding = "UTF-8"), collapse = "\n"))
  sets <- adjustmentSets(graph, question[2], question[3], max.results = 1)
  writeLines(if (length(sets)) paste(c("=", sets[[1]]), collapse = "\t") else "", useBytes = TRUE)
}
"""


@pytest.fixture
def adjustment_sets(tmp_path):
    check = ["Rscript", "-e", "library(dagitty)"]
    if not shutil.which("Rscript") or subprocess.run(check, capture_output=True).returncode:
        pytest.skip("needs R's dagitty")
    (tmp_path / "sets.R").write_text(ADJUSTMENT_SETS)

    def ask(questions):
        lines, files = "", {}
        for result, *pair in questions:
            if result not in files:
                files[result] = tmp_path / f"{len(files)}.dagitty"
                files[result].write_text(dagitty(result)[0], encoding="utf-8")
            lines += "\t".join([str(files[result]), *pair]) + "\n"
        answers = subprocess.check_output(
            ["Rscript", tmp_path / "sets.R"], input=lines, encoding="utf-8"
        )
        return [set(line.split("\t")[1:]) if line else None for line in answers.splitlines()]

    return ask


@pytest.fixture(scope="module")
def small_samples():
    network = known_network("alarm")
    frames = (frame_of(sample(network, 300, seed)) for seed in range(20))
    return [leafwise.discover(frame, threads=1) for frame in frames]


def test_an_edge_stays_undirected_unless_the_class_needs_it():
    edges = [("a", "b", "open"), ("c", "d", "causes"), ("d", "e", "open"), ("f", "g", "confounded")]
    text, notes = dagitty(result_with(list("abcdefg"), edges))
    assert text.startswith("pdag {") and "1 open edge" in notes[0]
    assert text.splitlines()[-5:-1] == [
        '"a" -- "b"',
        '"c" -> "d"',
        '"d" -> "e" [assumed]',
        '"f" <-> "g"',
    ]


def test_no_arrow_leads_into_an_undirected_edge_that_it_would_settle(small_samples):
    for result in small_samples:
        edges = re.findall(r'"(.*)" (\S+) "(.*)"', dagitty(result)[0])
        skeleton = nx.Graph([(a, b) for a, _, b in edges])
        arrows = nx.DiGraph([(a, b) for a, mark, b in edges if mark == "->"])
        loose = nx.Graph([(a, b) for a, mark, b in edges if mark == "--"])
        assert len(edges) == len(result.with_factors) and nx.is_directed_acyclic_graph(arrows)
        assert nx.is_chordal(loose)
        assert all(skeleton.has_edge(a, c) for a, b in arrows.edges for c in loose.adj.get(b, ()))


def test_r_gives_sets_that_close_the_back_doors(small_samples, adjustment_sets):
    questions = [
        (result, edge.source, edge.target)
        for result in small_samples
        for edge in result.edges[::8].itertuples()
    ]
    answered = set()
    for (result, x, y), found in zip(questions, adjustment_sets(questions), strict=True):
        if found is None:
            continue
        graph = nx.DiGraph()
        for edge in result.with_factors.itertuples():
            ends = edge.source, edge.target
            is_confounded = edge.relation == "confounded"
            graph.add_edges_from([(ends, end) for end in ends] if is_confounded else [ends])
        on_the_way = nx.descendants(graph, x) & (nx.ancestors(graph, y) | {y})
        assert not found & on_the_way.union(*(nx.descendants(graph, v) for v in on_the_way))
        graph.remove_edges_from([(x, v) for v in on_the_way])
        assert nx.is_d_separator(graph, x, y, found) and not found & set(result.factors)
        answered.add(result)
    assert len(answered) == 20


def test_r_takes_every_name(adjustment_sets):
    names = ["node", "node_", "graph", "constructor", "__proto__", "a\tb", "a\nb", *NAMES]
    edges = [(name, end, "causes") for name in names for end in "xy"] + [("x", "y", "causes")]
    result = result_with([*names, "x", "y"], edges)
    (found,) = adjustment_sets([(result, "x", "y")])
    assert len(found) == len(names) and {"node_", "node__", "graph_", NAMES[3]} <= found
    assert "'node' as 'node__'" in dagitty(result)[1][0]
