"""The report, used in a browser."""

import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from output.results import NAMES, random_result

import leafwise

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
LAPTOP = {"viewport": {"width": 1280, "height": 720}}
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
KNOWLEDGE = {"tiers": [["age", "job"], ["*"]], "forbidden": [["job", "ill"]], "outcomes": ["ill"]}


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        path = shutil.which("chromium")
        yield playwright.chromium.launch(executable_path=path, args=["--disable-smooth-scrolling"])


@pytest.fixture
def visit(browser):
    """Opens a folder's report. It must log no problem and ask for no other file."""
    problems, pages = [], []

    def open_report(folder, device=LAPTOP):
        page, address = browser.new_page(**device), (folder / "report.html").as_uri()
        page.set_default_timeout(10_000)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: problems.append(what))
        page.on("request", lambda request: request.url == address or problems.append(request.url))
        page.goto(address)
        pages.append(page)
        return page

    yield open_report
    for page in pages:
        page.close()
    assert not problems


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    result = random_result(220, 300, reach=12, titles={"v57": "Blood pressure"})
    result.save(folder := tmp_path_factory.mktemp("large"))
    return result, folder


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """With weights, blanks, a number, many levels, knowledge and effects."""
    rng, rows = np.random.default_rng(0), 3000
    age, job = rng.uniform(20, 80, rows).round(1), rng.choice(12, rows, p=np.arange(3, 15) / 102)
    drug = rng.random(rows) < 0.15 + 0.5 * (job % 2)
    pressure = (100 + 0.5 * age - 8 * drug + rng.normal(0, 5, rows)).round(1)
    frame = pd.DataFrame(
        {
            "age": age,
            "job": np.array([f"occupation_with_a_long_name_{k}" for k in "abcdefghijkl"])[job],
            "drug": np.where(drug, "yes", "no"),
            "pressure": np.where(rng.random(rows) < 0.1, np.nan, pressure),
            "ill": np.where(rng.random(rows) < (pressure - 90) / 70, "yes", "no"),
            "w": rng.uniform(1, 4, rows),
        }
    )
    result = leafwise.discover(frame, threads=1, weights="w", knowledge=KNOWLEDGE)
    asked = [("drug", "pressure"), ("drug", "ill"), ("age", "ill")]
    result.effects = pd.concat(result.effect(*own).to_frame() for own in asked)
    result.save(folder := tmp_path_factory.mktemp("study"))
    return result, folder, frame


def rows_of(page, selector):
    script = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    return page.eval_on_selector_all(f"{selector} tbody tr", script)


def number(text):
    return float(re.sub("[,%<>]", "", text))


def node(page, name):
    return page.locator(f'.node[data-name="{name}"]')


def middle(locator):
    box = locator.bounding_box()
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


def is_in_view(page, locator):
    point, frame = middle(locator), page.locator("#graph").bounding_box()
    low = np.array([frame["x"], frame["y"]])
    high = np.minimum(
        low + np.array([frame["width"], frame["height"]]), list(page.viewport_size.values())
    )
    return bool(((low.clip(0) < point) & (point < high)).all())


def name_size(page):
    """In pixels of the screen."""
    script = "text => text.getScreenCTM().a * text.getAttribute('font-size')"
    return page.eval_on_selector(".node text", script)


def shown_edges(page):
    script = """all => all.filter(edge => getComputedStyle(edge).display != 'none')
        .map(edge => [edge.dataset.source, edge.dataset.target])"""
    return page.eval_on_selector_all(".edge", script)


def overflow(page):
    return page.evaluate("document.documentElement.scrollWidth") - page.viewport_size["width"]


def test_it_opens_with_the_input_the_findings_and_the_main_doubt(saved, visit):
    result, page = saved[0], visit(saved[1])
    assert page.inner_text("h1") == "<b>survey</b> & co.csv"
    summary, free = page.inner_text("#summary"), result.edges[~result.edges.imposed]
    assert f"found {len(result.edges)} edges among 5 variables, in 1,500 rows" in summary
    assert f"{(free.support >= 0.8).sum()} of the {len(free)} not required came back" in summary
    assert "order is unsupported" in page.inner_text("#doubts p")
    assert f"{NAMES[1]} → {NAMES[2]}" in page.inner_text("#knowledge")
    audit = page.inner_text("#audit")
    assert all(detail.replace("`", "") in audit for detail in result.audit.detail)


def test_a_note_on_an_export_is_not_the_headline(large, visit):
    page = visit(large[1])
    assert "graph.dagitty gives" in page.inner_text("#files")
    assert "dagitty" not in page.inner_text("#summary") + page.inner_text("#doubts")


def test_the_tables_and_the_graph_equal_the_result(saved, visit):
    result, page = saved[0], visit(saved[1])
    assert shown_edges(page) == result.edges[["source", "target"]].values.tolist()
    for row, edge in zip(rows_of(page, "#edges"), result.edges.itertuples(), strict=True):
        assert [*row[:3], row[-1]] == [edge.source, edge.target, edge.relation, edge.reason]
        assert number(row[3]) == pytest.approx(edge.strength, abs=0.051)
        if edge.imposed:
            assert row[4:7] == ["required"] * 3
        else:
            shares = [edge.probability, edge.support, edge.direction_support]
            assert [number(own) / 100 for own in row[4:7]] == pytest.approx(shares, abs=0.01)
    assert page.locator('.edge[data-kind="required"]').count() == 1
    expected = [f"{row.against} of {row.arrows}" for row in result.randomness.itertuples()]
    assert [row[1] for row in rows_of(page, "#randomness")] == expected
    checked = result.independences
    assert f"{checked.tested} were tested and {len(checked.rejected)} rej" in page.inner_text(
        "#checks"
    )


def test_the_steps_name_their_lines_and_give_the_order(saved, visit):
    leaves, page = saved[0].steps.query("leaf"), visit(saved[1])
    assert page.locator(".step text").all_text_contents() == list(leaves.variable)
    (first,) = set(NAMES) - set(leaves.variable)
    assert page.inner_text("#steps-order") == ", ".join([first, *leaves.variable[::-1]])
    script = """steps => steps.map(step => [...step.querySelectorAll('rect')]
        .map(own => [own.getBBox().y, own.getBBox().height]))"""
    boxes = np.array(page.eval_on_selector_all(".step", script))
    assert np.corrcoef(boxes[:, 0, 0], leaves.randomness)[0, 1] < -0.9999
    assert np.corrcoef(boxes[:, 1, 1], leaves.margin.fillna(0).abs())[0, 1] > 0.9999


def test_the_panel_lists_each_link_under_what_it_claims(large, visit):
    edges, page = large[0].edges, visit(large[1])
    roles = {"causes": "{}", "causes or confounded": "possible {}"}
    for name in pd.concat([edges.source, edges.target]).value_counts().index[:3]:
        page.fill("#search", name)
        own = edges.query("@name in source or @name in target")
        assert page.locator("#panel li").count() == len(own)
        for edge in own.itertuples():
            side, other = ("cause", edge.source) if edge.target == name else ("effect", edge.target)
            role = roles.get(edge.relation, "partner").format(side)
            text = page.inner_text(f'#panel ul[class="{role}"] li:has(button:text-is("{other}"))')
            probability, strength = re.search(r"probability (\S+) · strength (\S+)", text).groups()
            assert number(probability) == pytest.approx(100 * edge.probability, abs=1)
            assert (
                number(strength) == pytest.approx(edge.strength, abs=0.051) and edge.reason in text
            )


def plotted_shares(page):
    script = (
        "bars => bars.map(bar => [...bar.children].map(own => parseFloat(own.style.width) / 100))"
    )
    return np.array(page.eval_on_selector_all(".bar div", script))


def test_a_plot_has_the_weighted_shares_and_the_plain_rows(study, visit):
    frame, page = study[2], visit(study[1])
    page.fill("#search", "drug")
    page.select_option("#panel select", label=page.inner_text("option:has-text('job (')"))
    expected = pd.crosstab(frame.job, frame.drug, frame.w, aggfunc="sum", normalize="index")
    assert plotted_shares(page) == pytest.approx(expected.values, abs=1e-4)
    assert {row[0]: number(row[-1]) for row in rows_of(page, ".plot")} == dict(
        frame.job.value_counts()
    )
    assert "All 3,000 rows. Shares and means are weighted" in page.inner_text("#panel")

    page.fill("#search", "pressure")
    page.select_option("#panel select", label=page.inner_text("option:has-text('drug (')"))
    known = frame.dropna()
    for (level, _, mean, rows), (drug, own) in zip(
        rows_of(page, ".plot"), known.groupby("drug"), strict=True
    ):
        assert (level, number(rows)) == (drug, len(own))
        assert number(mean) == pytest.approx(np.average(own.pressure, weights=own.w), abs=0.051)
    assert f"{len(known):,} of 3,000 rows" in page.inner_text("#panel")

    page.fill("#search", "job")
    shares = frame.groupby("job").w.sum().sort_values(ascending=False) / frame.w.sum()
    assert page.locator(".series > span").all_text_contents() == [
        *shares.index[:7],
        "(5 other levels)",
    ]
    assert plotted_shares(page)[0] == pytest.approx([*shares[:7], shares[7:].sum()], abs=1e-4)


def test_the_forest_puts_each_effect_on_its_axis(study, visit):
    effects, page = study[0].effects, visit(study[1])
    assert page.locator(".forest").count() == 2
    for row, effect in zip(page.locator(".contrast").all(), effects.itertuples(), strict=True):
        expected = [effect.estimate, effect.low, effect.high]
        written = re.findall(r"-?[\d.]+", row.locator(".number").inner_text())
        assert list(map(float, written)) == pytest.approx(expected, rel=0.005)
        ticks = row.locator("..").locator(".scale text").all()
        axis = [middle(tick)[0] for tick in ticks], [number(tick.text_content()) for tick in ticks]
        ends = row.locator(".interval").evaluate(
            "own => [own.getBoundingClientRect()].flatMap(box => [box.left, box.right])"
        )
        drawn = np.interp([middle(row.locator(".estimate"))[0], *ends], *axis)
        assert drawn == pytest.approx(expected, abs=np.ptp(axis[1]) / 200)
    knowledge = page.inner_text("#knowledge")
    assert "Tier 2: drug, ill, pressure" in knowledge and "job → ill" in knowledge


def test_the_keyboard_reaches_everything_and_is_never_trapped(large, visit):
    page, visited = visit(large[1]), []
    for _ in range(page.locator("a, input, button, [tabindex]:visible").count()):
        page.keyboard.press("Tab")
        visited.append(
            page.evaluate("document.activeElement.id || document.activeElement.textContent")
        )
    assert {"search", "probability", "graph", "First"} <= set(visited) and visited[-1] == "Reason"

    page.click("#edges th:has-text('Strength') button")
    strengths = [number(row[3]) for row in rows_of(page, "#edges")]
    assert strengths == sorted(strengths)
    page.keyboard.press("Enter")
    assert [number(row[3]) for row in rows_of(page, "#edges")] == strengths[::-1]
    page.evaluate(
        "addEventListener('keydown', event => window.cancelled ||= event.defaultPrevented)"
    )
    before = page.evaluate("scrollY")
    page.keyboard.press("Control+f")
    page.keyboard.press("PageDown")
    page.wait_for_function(f"() => scrollY > {before}")
    assert page.evaluate("window.cancelled") is False

    page.focus("#graph")
    size = name_size(page)
    page.keyboard.press("+")
    assert name_size(page) > 1.2 * size
    before = page.evaluate("graph.scrollTop")
    page.keyboard.press("ArrowDown")
    page.wait_for_function(f"() => graph.scrollTop > {before}")

    page.focus("#search")
    page.keyboard.type("blood")
    page.keyboard.press("Enter")
    assert page.evaluate("document.activeElement.querySelector('h3').textContent") == "v57"
    page.keyboard.press("Escape")
    assert page.is_hidden("#panel") and page.evaluate("document.activeElement.id") == "graph"


def test_a_search_is_legible_and_zoom_stays_on_it(large, visit):
    page = visit(large[1])
    page.fill("#search", "v219")  # its neighbour v0 is at the other end
    assert name_size(page) > 10.9 and is_in_view(page, node(page, "v219"))
    for _ in range(4):
        page.click("#zoom-in")
    assert name_size(page) > 40 and is_in_view(page, node(page, "v219"))
    page.click("#reset")
    assert all(is_in_view(page, node(page, name)) for name in ("v0", "v219"))
    assert page.locator(".faded").count() == 0


def test_an_exact_name_wins_and_no_match_says_so(large, visit):
    page = visit(large[1])
    page.fill("#search", "V2")
    assert page.inner_text("#panel h3") == "v2" and page.locator(".chosen").count() == 1
    page.fill("#search", "21")
    assert "12 variables match" in page.inner_text("#matches") and page.is_hidden("#panel")
    page.click("#matches button:text-is('v121')")
    assert page.inner_text("#panel h3") == "v121"
    page.fill("#search", "<nothing>")
    assert page.inner_text("#matches") == "No variable matches “<nothing>”."


def test_names_and_levels_stay_text_in_the_panel(saved, visit):
    page = visit(saved[1])
    page.fill("#search", "größe")
    assert set(page.locator(".series > span").all_text_contents()) == {"(0, 5]", "<script>", "=1+1"}
    page.fill("#search", "alert")
    assert page.inner_text("#panel h3") == NAMES[0]


def test_a_drag_moves_the_graph_and_a_click_opens_the_panel_in_view(large, visit):
    page = visit(large[1])
    chosen = node(page, "v100")
    chosen.evaluate("own => own.scrollIntoView({block: 'center', inline: 'center'})")
    x, y = middle(chosen)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x, y - 80, steps=4)
    page.mouse.up()
    assert middle(chosen) == pytest.approx([x, y - 80], abs=2) and page.is_hidden("#panel")
    chosen.click()
    panel = page.locator("#panel").bounding_box()
    assert page.inner_text("#panel h3") == "v100" and is_in_view(page, chosen)
    assert 0 <= panel["y"] < panel["y"] + panel["height"] <= 720


def test_the_sliders_hide_the_edges_under_them(large, visit):
    edges, page = large[0].edges, visit(large[1])
    for slider, label, kept in (
        ("#probability", "≥ 50%", edges.query("probability >= 0.5")),
        ("#strength", "≥ 10", edges.query("probability >= 0.5 and strength >= 10")),
    ):
        for _ in range(3):
            page.press(slider, "ArrowRight")
        assert page.inner_text(f"{slider} + output") == label
        assert shown_edges(page) == kept[["source", "target"]].values.tolist()
        assert page.inner_text("#shown").startswith(f"{len(kept)} of {len(edges)} ")
    page.click("#reset")
    assert len(shown_edges(page)) == len(edges)


@pytest.mark.parametrize(
    ("example", "name"), [("large", "v100"), ("study", "drug"), ("saved", NAMES[0])]
)
def test_nothing_is_clipped_in_print_or_overflows_a_phone(example, name, visit, request):
    folder = request.getfixturevalue(example)[1]
    phone = visit(folder, PHONE)
    phone.fill("#search", name)
    assert overflow(phone) == 0 and phone.locator("#panel h3").bounding_box()["y"] < 800
    assert phone.eval_on_selector("#panel", "own => own.scrollWidth == own.clientWidth")

    sheet = visit(folder, {"viewport": {"width": 680, "height": 1009}})  # A4, less its margins
    sheet.fill("#search", name)
    sheet.click("#zoom-in")
    sheet.emulate_media(media="print")
    clipped = """all => all.filter(own => getComputedStyle(own).overflow != 'visible'
        && (own.scrollWidth > own.clientWidth || own.scrollHeight > own.clientHeight)).length"""
    assert overflow(sheet) == 0 and sheet.eval_on_selector_all("div, aside, table", clipped) == 0
    assert sheet.locator("figure").bounding_box()["height"] < 1009


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler")
@pytest.mark.parametrize("landscape", [False, True])
def test_the_key_is_printed_on_the_graphs_sheet(landscape, large, visit):
    page = visit(large[1])
    page.fill("#search", "v100")
    printed = page.pdf(format="A4", landscape=landscape, page_ranges="1-5")
    sheets = (
        subprocess.check_output(["pdftotext", "-raw", "-", "-"], input=printed).decode().split("\f")
    )
    (with_key,) = [sheet for sheet in sheets if "the direction is not known" in sheet]
    assert all(name in with_key for name in large[0].order)
    assert any(all(own in sheet for own in ("Plotted against", "All 60 rows")) for sheet in sheets)


def test_a_finger_drags_the_graph_all_the_way(large, visit):
    page = visit(large[1], PHONE)
    page.fill("#search", "v100")
    touch, (x, y) = page.context.new_cdp_session(page), middle(page.locator("#graph"))
    before = page.evaluate("graph.scrollTop")
    for step in range(11):
        point = {"x": x, "y": y + 100 - 20 * step}
        touch.send(
            "Input.dispatchTouchEvent",
            {"type": "touchMove" if step else "touchStart", "touchPoints": [point]},
        )
    page.wait_for_function(f"() => graph.scrollTop > {before} + 170")
    assert page.inner_text("#panel h3") == "v100"
