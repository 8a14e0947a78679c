"""The page, in the Chromium that is on PATH."""

import csv
import os
import shutil

import numpy as np
import pytest
from explained import AWKWARD, FIVE_FILE, five, tied
from playwright.sync_api import expect, sync_playwright

import threshlink as tl
from threshlink.cli import main
from threshlink.view import explorer

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not program:
        (pytest.fail if os.environ.get("REQUIRE_CHROMIUM") else pytest.skip)("these tests need chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture
def show(browser, tmp_path):
    """Open HTML from a file. The page may neither fail nor ask for anything else."""
    page, trouble = browser.new_page(), []
    page.on("pageerror", trouble.append)
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on("request", lambda request: request.url.startswith(("file:", "blob:")) or trouble.append(request.url))

    def open_page(html):
        (file := tmp_path / "shown.html").write_text(html, "utf-8")
        page.goto(file.as_uri())
        return page

    yield open_page
    settle(page).close()
    assert not trouble


def settle(page):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return page


def download(page):
    with page.expect_download() as started:
        page.click("#download")
    with open(started.value.path(), encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter="\t"))[1:]


def assert_shows_the_cut(page, data, rows):
    level = float(page.input_value("#level"))
    assert [row[0] for row in rows] == list(map(data.name, range(data.n)))
    for column, method in enumerate(["single", "complete"], 1):
        labels = tl.linkage(data, method).cut(height=level)
        assert [int(row[column]) - 1 for row in rows] == labels.tolist()
        assert page.inner_text(f"#{method}-note").startswith(f"{labels.max() + 1:,} cluster")
    return level


@pytest.mark.parametrize("kind", ["distances", "similarities", "float32", "graph"])
def test_every_stop_of_the_slider_shows_the_cut(show, kind):
    data, _ = tied(kind, 16, 2, top=9)
    page = show(tl.explore(data).html)
    assert page.get_attribute("#slider", "max") == "9"
    for stop in range(10):
        page.fill("#slider", str(stop))
        rows = [row.split("\t") for row in page.evaluate("clusterTable()").splitlines()[1:]]
        level = assert_shows_the_cut(page, data, rows)
        assert page.inner_text("#graph-note").startswith(f"{tl.threshold_graph(data, level).pair_count} edge")


def test_keys_typing_and_play_move_all_the_pictures(show):
    page = show(tl.explore(five(), height=2).html)
    pictures = "[...document.querySelectorAll('canvas')].map((canvas) => canvas.toDataURL())"
    before = settle(page).evaluate(pictures)
    page.keyboard.press("ArrowRight")
    assert page.input_value("#level") == "3"
    assert [old != new for old, new in zip(before, settle(page).evaluate(pictures), strict=True)] == [True] * 4
    page.fill("#level", "7.5")
    page.keyboard.press("Enter")
    assert assert_shows_the_cut(page, five(), download(page)) == 7.5
    page.click("#play")
    expect(page.locator("#level")).to_have_value("10", timeout=30_000)
    assert page.inner_text("#play") == "Play"
    page.click("#complete", position={"x": 300, "y": 10})
    page.keyboard.press("ArrowLeft")
    assert page.input_value("#level") == "9"


def test_names_stay_text_in_search_hover_and_download(show):
    data = five(AWKWARD)
    page = show(tl.explore(data, 5, title="<i>$data</i>", color_by=["<!--<script>"] * 5).html)
    assert page.title() == page.inner_text("h1") == "<i>$data</i>"
    assert page.inner_text("#key").strip() == "<!--<script>"
    for name in AWKWARD[:4]:
        page.fill("#search", name.upper())
        assert page.inner_text("#found").startswith(name)
    box = settle(page).locator("#single").bounding_box()
    page.hover("#single", position={"x": box["width"] * 0.13, "y": 40})
    assert page.inner_text("#tip b") == AWKWARD[0]
    assert_shows_the_cut(page, data, download(page))


def test_a_reduced_view_says_so_and_keeps_every_cluster(show, monkeypatch):
    monkeypatch.setattr(explorer, "MOST_DRAWN", 100)
    monkeypatch.setattr(explorer, "_MOST_VALUES", 500)
    data = tl.Points(np.random.default_rng(0).random((400, 3)))
    page = show(tl.explore(data).html)
    assert page.inner_text("#reduced").startswith("Reduced view: 100 of 400 objects")
    page.fill("#slider", "120")
    level = assert_shows_the_cut(page, data, download(page))
    shown = page.evaluate("[...data.shown]")
    assert page.inner_text("#graph-note") == f"{tl.threshold_graph(data.rows[shown], level).pair_count:,} edges"


def test_a_reduced_view_of_a_sparse_graph_keeps_edges(show, monkeypatch):
    monkeypatch.setattr(explorer, "MOST_DRAWN", 100)
    data = tl.Graph(np.arange(0, 3000, 2), np.arange(1, 3000, 2), np.arange(1500.0))
    page = show(tl.explore(data).html)
    page.keyboard.press("End")
    assert assert_shows_the_cut(page, data, download(page)) == 1499
    assert int(page.inner_text("#graph-note").split()[0]) >= 45


def test_it_shows_itself_in_a_notebook(show):
    page = show(f'<meta charset="utf-8">{tl.explore(five(AWKWARD), 3)._repr_html_()}')
    expect(page.frame_locator("iframe").locator("#graph-note")).to_have_text("3 edges")


@pytest.mark.parametrize("values", [[], [0.0], [np.inf]])
def test_the_smallest_inputs(show, values):
    data = tl.Distances(np.array(values, float))
    page = show(tl.explore(data).html)
    page.keyboard.press("End")
    assert_shows_the_cut(page, data, download(page))


def test_the_command_stops_at_max_height(show, tmp_path):
    (table := tmp_path / "wards.csv").write_text("id,ward\nx5,ICU\nx2,east\n")
    main(["explore", FIVE_FILE, "-o", str(file := tmp_path / "p.html"), "--max-height", "4", "--metadata", str(table)])
    page = show(file.read_text("utf-8"))
    page.keyboard.press("End")
    assert page.input_value("#level") == "4"
    assert page.inner_text("#key").split() == ["ward", "ICU", "east", "no", "value"]
    page.fill("#level", "8")
    page.keyboard.press("Enter")
    assert page.inner_text("#graph-note") == "4 edges"


def test_the_command_writes_no_page_under_a_pictures_name(tmp_path, capsys):
    with pytest.raises(SystemExit):
        main(["explore", FIVE_FILE, "-o", str(tmp_path / "page.png")])
    assert "must end in .html" in capsys.readouterr().err
