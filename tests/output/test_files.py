import codecs
import json
import os
from pathlib import Path
from xml.etree import ElementTree

import networkx as nx
import pandas as pd
import pytest
from networks import arrows, survey
from output.results import NAMES

import leafwise
from leafwise.output import folder as folder_module
from leafwise.table.store import table_digest


def test_load_loses_nothing(saved):
    result, loaded = saved[0], leafwise.load(saved[1])
    for name in ("edges", "steps", "absent", "randomness", "audit"):
        pd.testing.assert_frame_equal(getattr(loaded, name), getattr(result, name))
    assert (loaded.order, loaded.notes, loaded.record) == (
        result.order,
        result.notes,
        result.record,
    )
    assert table_digest(loaded.table) == table_digest(result.table) and sorted(
        loaded.order
    ) == sorted(NAMES)


def test_a_stored_folder_of_format_1_still_opens(tmp_path):
    result = leafwise.load(Path(__file__).with_name("format-1"))
    assert arrows(result) == {("a", "c"), ("b", "c"), ("c", "d"), ("d", "e")}
    assert result.table.rows == 1500 and result.edges.support.min() == 1 and len(result.steps) == 14
    assert result.query("e", given={"d": "low"}).probability["yes"] == pytest.approx(0.15, abs=0.04)
    result.save(tmp_path)
    pd.testing.assert_frame_equal(leafwise.load(tmp_path).edges, result.edges)


def test_a_stored_folder_of_format_2_still_opens():
    result = leafwise.load(Path(__file__).with_name("format-2"))
    assert result.table.rows == 300 and result.table.has_missing and not result.filled.has_missing
    assert set(result.hidden.variable) == {f"q{k}" for k in range(5)}
    assert len(set(result.table.clusters[0])) == 100 and len(result.probabilities) > 2
    young, old = (result.query("ill", given={"age": age}).probability["yes"] for age in (20, 79))
    assert young < 0.3 < 0.7 < old and result.effect("age", "ill").interval[0] > 0


def test_names_stay_text_in_every_format(saved):
    result, folder = saved
    assert set(nx.read_graphml(folder / "graph.graphml").edges) == arrows(result)
    drawn = ElementTree.parse(folder / "graph.svg").iterfind(".//*[@data-name]")
    assert sorted(node.get("data-name") for node in drawn) == sorted(NAMES)
    assert '"a,b \\"c\\" \\\\";' in (folder / "graph.dot").read_text()
    assert '"=1+1" -> "a,b \\"c\\" _"' in (folder / "graph.dagitty").read_text()
    assert set(pd.read_csv(folder / "order.csv").variable) == {*NAMES, "'=1+1"} - {"=1+1"}
    for path in folder.glob("*.csv"):
        assert not any(
            cell.startswith("=") for cell in pd.read_csv(path, dtype=str).fillna("").values.ravel()
        )


def test_pgmpy_and_pyagrum_open_the_model(saved):
    import pyagrum
    from pgmpy.readwrite import BIFReader

    result, folder = saved
    key = pd.read_csv(folder / "model_names.csv").query("variable == 'Größe $x$'")
    expected = result.query("Größe $x$").probability.to_numpy()
    network = BIFReader(str(folder / "model.bif")).get_model()
    assert network.check_model() and len(network.edges) == len(result.edges)
    model = pyagrum.loadBN(str(folder / "model.bif"))  # the posterior points into its memory
    posterior = pyagrum.getPosterior(model, target=key.id.iloc[0], evs={})
    assert posterior.toarray() == pytest.approx(expected, abs=1e-6)


def test_a_graph_without_edges_is_saved(tmp_path):
    result = leafwise.discover(survey()[["a", "b"]], bootstrap=2)
    result.save(tmp_path)
    pd.testing.assert_frame_equal(leafwise.load(tmp_path).edges, result.edges)
    assert "found 0 edges" in (tmp_path / "report.html").read_text()


def test_only_its_own_files_are_replaced(saved, tmp_path):
    saved[0].save(tmp_path)
    saved[0].save(tmp_path, report=False)
    assert not (tmp_path / "report.html").exists()
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(leafwise.InputError, match="did not write it"):
        saved[0].save(tmp_path)
    assert (tmp_path / "report.html").read_text() == "mine"


def test_a_full_disk_leaves_the_old_result_whole(saved, tmp_path, monkeypatch):
    saved[0].save(tmp_path, report=False)
    before = sorted(tmp_path.rglob("*"))

    def full(*arguments):
        raise OSError(28, os.strerror(28))

    monkeypatch.setattr(folder_module, "write_frame", full)
    with pytest.raises(OSError):
        leafwise.discover(survey()).save(tmp_path)
    assert leafwise.load(tmp_path).order == saved[0].order and sorted(tmp_path.rglob("*")) == before


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "result.json").write_text(json.dumps({"format": 3}))
    with pytest.raises(leafwise.InputError, match="Upgrade"):
        leafwise.load(tmp_path)


def test_excel_can_tell_that_the_tables_are_utf_8(saved):
    for path in saved[1].glob("*.csv"):
        assert path.read_bytes().startswith(codecs.BOM_UTF8)
    assert "Größe $x$" in set(pd.read_csv(saved[1] / "order.csv").variable)


def test_graphml_names_its_nodes(saved):
    graph = nx.read_graphml(saved[1] / "graph.graphml")
    assert dict(graph.nodes(data="name")) == {name: name for name in NAMES}


def test_a_stored_folder_of_format_2_is_saved_again_with_every_file(tmp_path):
    leafwise.load(Path(__file__).with_name("format-2")).save(tmp_path)
    assert '"hidden 1" [latent]' in (tmp_path / "graph.dagitty").read_text()
    assert "share a hidden factor (hidden 1)" in (tmp_path / "report.html").read_text()
    assert (tmp_path / "graph.pdf").read_bytes().startswith(b"%PDF")
