"""From a sweep to a comparison to one neighbor's explanation, and back again."""

import re
import sys
from pathlib import Path

from playwright.sync_api import expect

from benchmarks.harness import serving, settle
from miml_core import sweep
from tests.browser.reading import choose, click_in_chart, download, go_to, move_to, table
from tests.pages.reading import as_shown, means

ROOT = Path(__file__).parents[2]
# For each page: a part of it, and a control that must change that part.
CONTROLS = {
    "data": ("gallery-cards", lambda page: choose(page, "Label", "forest")),
    "sweep": ("chart-curves", lambda page: choose(page, "Algorithm", "Citation-kNN")),
    "compare": ("chart-folds", lambda page: choose(page, "Measure", "Coverage ↓")),
    "neighbors": ("cases", lambda page: page.get_by_role("button", name="Shuffle").click()),
    "metric": (
        "query-nca",
        lambda page: page.get_by_role("slider", name="Iteration").press("End"),
    ),
    "papers": ("", lambda page: page.get_by_text("Table II: the sets").click()),
}
# The text and the drawn geometry, without the ids that change with every drawing.
DRAWN = """selector => [...document.querySelectorAll(selector + ', ' + selector + ' path')]
    .map(e => e.getAttribute('transform') ?? e.getAttribute('d') ?? e.textContent).join()"""


def test_a_link_to_any_page_works_on_a_fresh_server_and_a_control_changes_the_picture(
    open_page, tmp_path, monkeypatch
):
    monkeypatch.setenv("MIML_DATA_DIR", str(tmp_path))
    command = [sys.executable, "-m", "streamlit", "run", str(ROOT / "app.py")]
    with serving(command, "--server.port", tmp_path) as fresh:
        page = open_page("about:blank", wait=False)
        for address, (key, move) in reversed(CONTROLS.items()):
            part = f".st-key-{key}" if key else "[data-testid=stDataFrame] table"
            page.goto(f"{fresh.url}/{address}?dataset=earth&folds=3")
            expect(page.get_by_test_id("stSidebar")).to_contain_text(
                "on scene" if address == "papers" else "1,057 bags"
            )
            page.wait_for_function(f"part => ({DRAWN})(part).length > 50", arg=part)
            settle(page)
            before = page.evaluate(DRAWN, part)
            move(page)
            changed = f"([part, old]) => (now => now.length > 50 && now !== old)(({DRAWN})(part))"
            page.wait_for_function(changed, arg=[part, before])
            settle(page)
            assert "dataset=earth&folds=3&" in page.url


def test_from_scenes_sweep_to_a_neighbors_explanation(open_page, real_server, downloaded):
    page = open_page(f"{real_server.url}/sweep?dataset=scene&folds=3")
    click_in_chart(page, "heat-map", ".barlayer .point", 11 + 3, at=(0.12, 0.82))
    expect(page.get_by_text("r = 4, c = 6", exact=True)).to_be_visible()
    page.get_by_test_id("stMain").get_by_role("link", name="Compare").click()
    expect(page.locator("h1")).to_have_text("Compare")
    settle(page)
    precision = sweep(downloaded("scene"), [4], [6], folds=3)["average_precision"].mean()
    shown = table(page).query("Algorithm == 'MIML-kNN'")["Average precision ↑"]
    assert means(shown) == as_shown([precision])

    go_to(page, "Neighbors")
    expect(page).to_have_url(re.compile("folds=3&r=4&c=6"))
    expect(page.locator(".st-key-r")).to_contain_text("4")
    choose(page, "Bag distance", "Maximal Hausdorff")
    card = page.locator(".case [data-side=Euclidean] button").nth(1)
    query, reference = (
        one.locator(".id").first.inner_text()[1:] for one in (page.locator(".case"), card)
    )
    card.click()
    expect(page.get_by_text(f"from bag {query} to bag {reference}.")).to_be_attached()
    expect(page.locator(".side .selected .id")).to_have_text(f"#{reference}")
    expect(page.get_by_text("From neighbors to answer: Euclidean")).to_be_attached()

    neighbor = page.locator(".side:last-child button").nth(1)
    followed = neighbor.locator(".id").inner_text().removeprefix("#")
    neighbor.click()
    expect(page.locator("h3").first).to_have_text(f"Training bag {followed}")
    expect(page).to_have_url(re.compile(f"bag={followed}"))
    settle(page)
    copy = open_page(page.url)
    for key in ("neighbors", "matches", "answer"):
        part = f".st-key-{key}"
        expect(copy.locator(part)).to_have_text(page.locator(part).text_content())
    page.go_back()
    expect(page.locator("h3").first).to_have_text(f"Test bag {query}")

    settle(page)
    move_to(page, "sweep?dataset=birds&folds=3&algorithm=mimlrbf")
    cells = sweep(downloaded("birds"), algorithm="mimlrbf", folds=3).groupby(
        ["medoid_share", "width"]
    )
    click_in_chart(page, "heat-map", ".barlayer .point", 2, at=(0.9, 0.2))
    page.get_by_test_id("stMain").get_by_role("link", name="Compare").click()
    expect(page.locator("h1")).to_have_text("Compare")
    settle(page)
    shown = table(page).query("Algorithm == 'MIMLRBF'")["Average precision ↑"]
    assert means(shown) == as_shown([cells["average_precision"].mean().iloc[2]])
    downloads_are_on_white_in_the_dark_theme(page, real_server)


def downloads_are_on_white_in_the_dark_theme(page, server):
    page.emulate_media(color_scheme="dark")
    page.goto(f"{server.url}/compare?dataset=earth&algorithms=miml-knn,citation-knn&folds=3")
    settle(page)
    background = page.locator(".stApp").evaluate("app => getComputedStyle(app).backgroundColor")
    assert background == "rgb(16, 21, 28)"
    page.locator(".st-key-chart-folds").hover()
    name, svg = download(page, "Download plot")
    assert name == "earth-folds.svg" and b"Citation-kNN" in svg
    assert re.search(rb'<rect x="0" y="0"[^>]*fill: rgb\(255, 255, 255\); fill-opacity: 1', svg)
    assert set(re.findall(rb"<text[^>]*fill: (rgb\([^)]*\))", svg)) == {b"rgb(27, 37, 48)"}
    latex = download(page, "LaTeX", -1)[1].decode()
    assert re.search("Significance. earth: scaling none", latex)
    assert table(page, 1).filter(like="Difference").iloc[0, 0] in latex
