import json
import os
import shutil
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from networks import arrows, frame_of, random_network, sample, survey

import leafwise
from leafwise.output import folder as folder_module
from leafwise.table.store import table_digest

NAMES = ["</script><script>alert(1)</script>", "=1+1", 'a,b "c" \\', "Größe $x$", "variable table"]
LABELS = {"low": "(0, 5]", "mid": "<script>", "high": "=1+1", "yes": "a,b", "no": "Größe"}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    frame = survey().replace(LABELS).set_axis(NAMES, axis=1)
    frame.iloc[::15, 3] = None
    folder = tmp_path_factory.mktemp("result")
    with pytest.warns(UserWarning, match="unsupported"):
        result = leafwise.discover(
            frame, "score+search", bootstrap=2, knowledge={"required": [NAMES[1:3]]}
        )
    result.save(folder)
    return result, folder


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
    assert '"=1+1" -> "a,b \\"c\\" \\\\"' in (folder / "graph.dagitty").read_text()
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
    posterior = pyagrum.getPosterior(
        pyagrum.loadBN(str(folder / "model.bif")), target=key.id.iloc[0], evs={}
    )
    assert posterior.toarray() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_the_drawing_has_no_overlaps(seed):
    result = leafwise.discover(frame_of(sample(random_network(40, seed), 1500)))
    svg = result._repr_svg_()
    boxes = [
        (
            np.array(node.get("transform")[10:-1].split(), float),
            np.array([node[1].get(k) for k in ("width", "height")], float),
        )
        for node in ElementTree.fromstring(svg).iterfind(".//*[@data-name]")
    ]
    assert len(boxes) == 40 + len(result.factors)
    assert all((abs(a - b) >= (s + t) / 2).any() for (a, s), (b, t) in combinations(boxes, 2))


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


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_report_in_a_browser(saved):
    from playwright.sync_api import sync_playwright

    result, folder = saved
    problems, requests = [], []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: problems.append(what))
        page.on("request", lambda request: requests.append(request.url))
        page.goto((folder / "report.html").as_uri())

        def column(number):
            return page.locator(f"#edges tbody td:nth-child({number})").all_text_contents()

        drawn = page.eval_on_selector_all(
            ".edge", "all => all.map(e => [e.dataset.source, e.dataset.target])"
        )
        listed = pd.read_csv(folder / "edges.csv")[["source", "target"]].map(
            lambda name: name.removeprefix("'")
        )
        assert (
            drawn
            == listed.values.tolist()
            == [list(pair) for pair in zip(column(1), column(2), strict=True)]
        )
        assert (
            page.locator(".edge.imposed").count() == 1 and page.locator("#steps .step").count() == 4
        )
        assert "unsupported" in page.inner_text(".warning")

        page.click("#edges th:text('Strength')")
        assert list(map(float, column(4))) == pytest.approx(sorted(result.edges.strength), abs=0.06)
        whole = page.get_attribute("#graph svg", "viewBox")
        page.click("#zoom-in")
        assert page.get_attribute("#graph svg", "viewBox") != whole
        page.fill("#search", "größe")
        assert page.locator(".node.faded").count() == 2
        assert {"(0, 5]", "<script>", "=1+1"} <= set(page.locator("#focus th").all_text_contents())
        page.click("#reset")
        assert (
            page.locator(".faded").count() == 0
            and page.get_attribute("#graph svg", "viewBox") == whole
        )
        page.locator(".node", has_text="=1+1").click()
        assert page.inner_text("#focus h3") == "=1+1"
    assert not problems and requests == [(folder / "report.html").as_uri()]
