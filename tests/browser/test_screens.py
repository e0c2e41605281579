"""Every page on a phone, a projector and a large screen: nothing is cut or overprinted."""

from dataclasses import replace

import pytest

from benchmarks.harness import settle
from miml_core import write_dataset
from tests.browser.reading import click, main_text
from tests.brute_force import learnable

SCREENS = {
    "phone-dark": (390, 844, "dark"),
    "projector-light": (1024, 768, "light"),
    "large-dark": (1920, 1080, "dark"),
}
STEPS = (
    "bags",
    "distances",
    "neighbors",
    "scores",
    "metric",
    "measures",
    "folds",
    "lab",
    "glossary",
)
VIEWS = [
    *(f"?step={step}" for step in STEPS),
    "?step=distances&toy_kind=maximal&exercise=outlier&answer=true",
    *(f"data?data_view={view}" for view in ("overview", "audit", "catalog", "upload", "export")),
    "sweep?learned=true",
    "sweep?r_range=1,30&r_step=1&c_range=0,40",
    *(f"compare?compare_view={view}" for view in ("folds", "time", "labels")),
    "compare?scope=sets&sets=outfits,earth&algorithms=miml-knn,ml-knn,citation-knn",
    *(f"neighbors?{view}" for view in ("view=gallery", "bag=5", "view=map", "view=instances")),
    *(f"metric?shows={view}" for view in ("path", "features", "patches")),
    "predict?new=trial",
    *(f"papers?result={result}" for result in ("scene", "repair", "figure-1", "time")),
]
# Ids, chips and snippets are cut on purpose and have the whole as their title. Tables of many
# columns, long texts and the atlas scroll.
FAULTS = """() => {
  const main = document.querySelector("[data-testid=stMain]"), edge = main.getBoundingClientRect()
  const meant = ".id, .chip, .words, .scrolls, .article, .atlas, .stDataFrame, .stMultiSelect, "
    + ".st-key-chart-ranks, .katex-mathml, .modebar, .stSlider input, .plane"
  const faults = main.scrollWidth > main.clientWidth + 1 ? ["the page scrolls sideways"] : []
  const say = (what, e) => faults.push(`${what}: ${e.textContent.slice(0, 50)}`)
  const walker = document.createTreeWalker(main, NodeFilter.SHOW_TEXT)
  while (walker.nextNode()) {
    const text = walker.currentNode, parent = text.parentElement, range = new Range()
    if (!text.data.trim() || parent.closest(meant)) continue
    if (!parent.checkVisibility({ opacityProperty: true, visibilityProperty: true })) continue
    range.selectNode(text)
    const box = range.getBoundingClientRect()
    if (!box.width) continue
    if (box.left < edge.left - 1 || box.right > edge.right + 1) say("off the page", text)
    for (let frame = parent; frame !== main; frame = frame.parentElement) {
      const room = frame.getBoundingClientRect()
      if (getComputedStyle(frame).overflowX === "visible" || room.width <= 1) continue
      if (box.left < room.left - 2 || box.right > room.right + 2) say("clipped", text)
      else if (box.top < room.top - 5 || box.bottom > room.bottom + 5) say("cut", text)
    }
  }
  for (const plot of main.querySelectorAll(".js-plotly-plot")) {
    const texts = [...plot.querySelectorAll("text")].filter(one => one.textContent.trim()
      && !one.closest(".textpoint") && !/rotate\\((-?[1-8]\\d)/.test(one.getAttribute("transform")))
    const boxes = texts.map(one => one.getBoundingClientRect())
    boxes.forEach((a, i) => boxes.slice(0, i).forEach((b, j) => {
      const across = Math.min(a.right, b.right) - Math.max(a.left, b.left)
      const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top)
      if (across > 3 && down > 5) say(`overprints “${texts[j].textContent}”`, texts[i])
    }))
  }
  for (const card of main.querySelectorAll(".card")) {
    if (card.scrollWidth > card.clientWidth + 4) say("spills out of its card", card)
    if (card.matches("button") && 0 < card.clientWidth && card.clientWidth < 55) say("tiny", card)
  }
  return [...new Set(faults)]
}"""


@pytest.fixture(params=SCREENS)
def screen(request, open_page, real_server):
    width, height, theme = SCREENS[request.param]
    page = open_page("about:blank", wait=False)
    page.set_viewport_size({"width": width, "height": height})
    page.emulate_media(color_scheme=theme)

    def faults_at(address):
        if address:
            page.goto(f"{real_server.url}/{address}")
        settle(page)
        return page.evaluate(FAULTS)

    return page, faults_at


def test_no_text_is_cut_off_or_overprinted(screen):
    _, faults_at = screen
    found = {view: faults_at(f"{view}&dataset=outfits&folds=3") for view in VIEWS}
    others = ("data?dataset=msrc", "neighbors?dataset=reuters&bag=7", "compare?dataset=birds")
    found |= {view: faults_at(view) for view in others}
    assert {view: faults for view, faults in found.items() if faults} == {}


def test_very_long_names_keep_to_their_places(screen, tmp_path):
    page, faults_at = screen
    data = learnable(40)
    data = replace(
        data,
        feature_names=[f"{'x' * 400}{number}" for number in range(data.n_features)],
        label_names=[f"a label with a rather long name that ends in {n}" for n in range(3)],
    )
    [file] = write_dataset(data, tmp_path / "long.miml")
    faults_at("data?dataset=outfits&data_view=upload")
    page.locator("input[type=file]").set_input_files(file)
    page.get_by_role("button", name="Use this data set").wait_for()
    click(page, "Use this data set")
    assert "is open on every page" in main_text(page)
    own = page.url.partition("?")[2]
    views = (
        "data?",
        "data?data_view=audit&",
        "neighbors?bag=1&",
        "metric?shows=features&",
        "predict?",
    )
    assert {view: faults for view in views if (faults := faults_at(view + own))} == {}


def test_the_check_finds_what_it_looks_for(open_page, server):
    page = open_page(f"{server.url}/sweep?dataset=outfits&folds=3")
    page.add_style_tag(content="h1 { width: 2rem; overflow: hidden; white-space: nowrap }")
    page.add_style_tag(content=".xtick text { font-size: 60px !important }")
    faults = page.evaluate(FAULTS)
    assert "clipped: Sweep" in faults and any(one.startswith("overprints") for one in faults)


@pytest.mark.parametrize("step", STEPS[:7])
def test_a_link_to_a_step_shows_it_without_scrolling(open_page, server, step):
    page = open_page(f"{server.url}/?step={step}", wait=False)
    page.set_viewport_size({"width": 1280, "height": 720})
    settle(page)
    box = page.locator(".playground").bounding_box()
    assert box["height"] > 250 and box["y"] + box["height"] <= 720
