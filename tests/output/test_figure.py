"""The geometry is read back from the SVG, and not taken from the layout."""

import re
import shutil
import subprocess
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from output.results import random_result, result_with

import leafwise
from leafwise.output.figure.layout import geometry

TIERS = {"tiers": [["v0", "v1", "v2"], ["v1?"], ["v2?"]]}  # v3 to v9 are in none
MARKS = {  # at the source, at the target
    "causes": (None, "head"),
    "causes or confounded": ("circle", "head"),
    "confounded": ("head", "head"),
    "open": ("circle", "circle"),
}


def numbers(text):
    return np.array(re.findall(r"-?[\d.]+", text), float).reshape(-1, 2)


class Drawing:
    """A box is its lowest and its highest corner."""

    def __init__(self, svg):
        self.root, self.nodes, self.texts = ElementTree.fromstring(svg), {}, {}
        self.curves, self.marks, self.bands = {}, {}, {}
        self.words = " ".join(text.text for text in self.root.iterfind(".//{*}text"))
        self._read(self.root, np.zeros(2))

    def _read(self, group, shift):
        shift = shift + numbers(group.get("transform", "0 0"))[0]
        texts = [text.text for text in group.iterfind("{*}text")]
        boxes = [
            (self._kind(own), shift + box) for own in group if (box := self._box(own)) is not None
        ]
        if group.get("class") == "node":
            self.nodes[group.get("data-name")] = boxes[0][1]
            self.texts[group.get("data-name")] = texts
        elif group.get("class") == "band":
            self.bands[texts[0]] = boxes[0][1]
        elif group.get("class") == "edge":
            ends = group.get("data-source"), group.get("data-target")
            self.curves[ends] = shift + self._sampled(numbers(group.find("{*}path").get("d")))
            self.marks[ends] = boxes
        for inner in group.iterfind("{*}g"):
            self._read(inner, shift)

    @staticmethod
    def _kind(shape):
        return "head" if shape.get("points") else "circle" if shape.get("rx") else "square"

    @staticmethod
    def _box(shape):
        if shape.get("points"):
            points = numbers(shape.get("points"))
            return np.array([points.min(axis=0), points.max(axis=0)])
        if shape.get("width"):
            return np.array(
                [[shape.get(k) for k in pair] for pair in ("xy", ("width", "height"))], float
            ).cumsum(axis=0)
        return None

    @staticmethod
    def _sampled(points):
        t = np.linspace(0, 1, 200)[:, None]
        weights = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
        return np.vstack([weights @ points[k : k + 4] for k in range(0, len(points) - 1, 3)])


def gap(one, other):
    """Between two boxes; negative if they overlap."""
    return np.maximum(one[0] - other[1], other[0] - one[1]).max()


def inside(points, box):
    return ((box[0] + 0.2 < points) & (points < box[1] - 0.2)).all(axis=-1)


def figure(result, folder, **options):
    result.figure(folder / "figure.svg", **options)
    return Drawing((folder / "figure.svg").read_bytes())


def assert_tidy_and_true(result):
    drawing = Drawing(result._repr_svg_())
    assert set(drawing.nodes) == set(result.order) and len(drawing.curves) == len(result.edges)
    marks = [box for own in drawing.marks.values() for _, box in own]
    assert all(gap(*pair) > 0 for pair in combinations(marks, 2))
    assert all(gap(*pair) > 0 for pair in combinations(drawing.nodes.values(), 2))
    points = np.vstack(list(drawing.curves.values()))
    assert not any(inside(points, box).any() for box in drawing.nodes.values())
    sheet = numbers(drawing.root.get("viewBox"))
    assert inside(np.vstack([points, *drawing.nodes.values()]), sheet).all()
    for edge in result.edges.itertuples():
        ends = edge.source, edge.target
        found = [
            next(
                (kind for kind, box in drawing.marks[ends] if gap(box, drawing.nodes[end]) < 1),
                None,
            )
            for end in ends
        ]
        assert tuple(found) == MARKS[edge.relation]
    return drawing


@pytest.mark.parametrize(("variables", "edges"), [(2, 1), (12, 50), (40, 25), (40, 90)])
def test_nothing_overlaps_and_each_relation_has_its_marks(variables, edges):
    titles = {"v1": "A label that is long enough to need several lines"}
    assert_tidy_and_true(random_result(variables, edges, titles=titles))


def test_a_hub_grows_to_hold_its_arrowheads():
    names = [f"cause number {k}" for k in range(10)]
    assert_tidy_and_true(result_with([*names, "y"], [(name, "y", "causes") for name in names]))


def test_a_graph_too_large_to_straighten_is_still_tidy(monkeypatch):
    monkeypatch.setattr(geometry, "_MOST_STEPS_PLACED", 0)
    assert_tidy_and_true(random_result(20, 40))


def test_each_variable_lies_in_its_tiers_band():
    drawing = assert_tidy_and_true(random_result(30, 70, knowledge=TIERS))
    for name in {end for ends in drawing.curves for end in ends}:
        number = int(name[1:])
        tier = "Tier 1" if number < 3 else "No tier" if number < 10 else f"Tier {1 + number // 10}"
        assert inside(drawing.nodes[name], drawing.bands[tier]).all()
    starts = [drawing.bands[title][0].sum() for title in ("Tier 1", "No tier", "Tier 2", "Tier 3")]
    assert starts == sorted(starts)


def test_an_arrow_that_runs_against_the_bands_keeps_its_direction():
    edges = [("late", "free", "causes"), ("free", "early", "causes or confounded")]
    knowledge = {"tiers": [["early"], ["late"]]}
    assert_tidy_and_true(result_with(["late", "free", "early"], edges, knowledge))


def test_shortened_names_still_differ():
    start, end = "how_often_during_the_last_year_did_you_", "_when_you_were_at_home_or_at_work"
    names = [f"{start}{verb}{end}" for verb in ("smoke", "drink", "smoke_cigars")]
    names += [f"{start}{end}{wave}" for wave in (1, 2)]
    shown = Drawing(result_with(names, [])._repr_svg_()).texts
    assert len({"".join(lines) for lines in shown.values()}) == len(names)
    assert all(len("".join(lines)) <= 40 for lines in shown.values())


def test_labels_come_from_the_file_or_from_the_user(tmp_path):
    titles = {"q": "Quit smoking, 1: yes, 0: no", "s": "0: male 1: female"}
    result = result_with(["s", "q"], [("s", "q", "causes")], titles=titles)
    assert figure(result, tmp_path).texts == {"q": ["q", "Quit smoking"], "s": ["s", titles["s"]]}
    assert figure(result, tmp_path, labels={"q": "Quit"}).texts == {"q": ["Quit"], "s": ["s"]}


def test_a_part_of_the_graph_says_what_it_leaves_out(tmp_path):
    result = random_result(15, 50)
    edges = result.edges.set_index(["source", "target"])
    own = edges.query("source == 'v7' or target == 'v7'")
    around = figure(result, tmp_path, around="v7")
    assert set(around.curves) == set(own.index) and "Only the edges at v7" in around.words
    assert set(around.nodes) == {end for ends in own.index for end in ends}
    sure = figure(result, tmp_path, probability=0.5, strength=20)
    assert set(sure.curves) == set(edges.query("probability >= 0.5 and strength >= 20").index)
    assert f"{(edges.probability < 0.5).sum()} edges of probability under 0.5" in sure.words


def test_a_factor_is_drawn_with_an_arrow_to_each_member(tmp_path):
    result = leafwise.load(Path(__file__).with_name("format-2"))
    drawing = figure(result, tmp_path, around="hidden 1")
    assert {("hidden 1", f"q{k}") for k in range(5)} <= set(drawing.curves)
    assert "from a hidden factor" in drawing.words


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("figure.png", {}, "must end in .svg or .pdf"),
        ("figure.svg", {"around": "V1"}, "Did you mean 'v1'"),
        ("figure.svg", {"labels": {"w": "W"}}, "Unknown variable 'w'"),
        ("figure.pdf", {"probability": 90}, "from 0 to 1"),
    ],
)
def test_a_bad_request_writes_nothing(name, options, cause, tmp_path):
    with pytest.raises(leafwise.InputError, match=cause):
        random_result(3, 2).figure(tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler")
def test_the_pdf_has_each_name_where_the_svg_has_its_box(tmp_path):
    names = ["Größe", "βάρος", "рост", "WWWWWWWWWWWWWWWW", "a(b)\\c"]
    result = result_with(names, [(names[0], name, "causes") for name in names[1:4]])
    result.figure(tmp_path / "figure.pdf")
    assert b"/FontFile2" in (tmp_path / "figure.pdf").read_bytes()
    listing = subprocess.check_output(["pdftotext", "-bbox", tmp_path / "figure.pdf", "-"])
    words = {
        word.text: np.array([word.get(k) for k in ("xMin", "yMin", "xMax", "yMax")], float)
        for word in ElementTree.fromstring(listing).iterfind(".//{*}word")
    }
    for name, box in figure(result, tmp_path).nodes.items():
        assert inside(words[name].reshape(2, 2) * 96 / 72, box).all()


def test_letters_that_the_pdf_lacks_are_reported(tmp_path):
    with pytest.warns(UserWarning, match="cannot show the letters of '年龄'"):
        result_with(["年龄", "b"], []).figure(tmp_path / "figure.pdf")
