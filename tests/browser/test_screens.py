"""Every page on a phone, a projector and a large screen: nothing is cut or overprinted."""

from dataclasses import replace

import pytest

from benchmarks.harness import settle
from miml_core.io import export_bytes
from tests.browser.reading import bring, main_text, move_to
from tests.brute_force import learnable

# A window is resized in place, but a phone gets other charts from the server, so it comes alone.
SCREENS = {"dark": [(390, 844)], "light": [(1024, 768), (1920, 1080)]}
VIEWS = [
    "?step=distances",
    *(f"data?data_view={view}" for view in ("overview", "audit", "catalog", "upload", "export")),
    *("sweep?learned=metric", "sweep?question=distance"),
    "sweep?r_range=1,30&r_step=1&c_range=0,40",
    *(f"compare?compare_view={view}" for view in ("folds", "labels")),
    "compare?scope=sets&sets=outfits,earth&algorithms=miml-knn,ml-knn,citation-knn",
    *(
        f"neighbors?{view}"
        for view in ("view=gallery", "bag=5", "view=map", "view=instances", "view=mistakes")
    ),
    *(f"metric?shows={view}" for view in ("path", "features", "patches")),
    "predict?new=trial",
    *(f"papers?result={result}" for result in ("scene", "repair", "figure-1", "time")),
]
OTHER_SETS = ["data?dataset=msrc", "neighbors?dataset=reuters&bag=7", "compare?dataset=birds"]
VIEWS_OF_LONG_NAMES = (
    "data?data_view=overview",
    "data?data_view=audit",
    "neighbors?bag=1",
    "metric?shows=features",
    "predict?new=trial",
)
# Ids, chips and snippets are cut on purpose and have the whole as their title. Tables of many
# columns, long texts, rankings and the atlas scroll.
FAULTS = """() => {
  const main = document.querySelector("[data-testid=stMain]"), edge = main.getBoundingClientRect()
  const meant = ".id, .chip, .words, .scrolls, .article, .atlas, .stDataFrame, .stMultiSelect, "
    + ".katex-mathml, .modebar, .stSlider input, .plane, defs"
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
      else if (getComputedStyle(frame).overflowY === "auto") continue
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


def long_names():
    data = learnable(40)
    return replace(
        data,
        feature_names=[f"{'x' * 400}{number}x" for number in range(data.n_features)],
        label_names=[f"a label with a rather long name that ends in {n}" for n in range(3)],
    )


@pytest.mark.parametrize("theme", SCREENS)
def test_no_text_is_cut_off_or_overprinted(open_page, real_server, theme):
    sizes = [{"width": width, "height": height} for width, height in SCREENS[theme]]
    page = open_page("about:blank", wait=False)
    page.set_viewport_size(sizes[0])
    page.emulate_media(color_scheme=theme)
    page.goto(f"{real_server.url}/?dataset=outfits")
    settle(page)
    own = bring(page, "long.miml", export_bytes(long_names(), "miml"))
    assert "is open on every page" in main_text(page)
    addresses = [f"{view}&dataset=outfits&folds=3" for view in VIEWS] + OTHER_SETS
    found = {}
    for address in [f"{view}&{own}" for view in VIEWS_OF_LONG_NAMES] + addresses:
        move_to(page, address)
        for size in sizes:
            if size != page.viewport_size:
                page.set_viewport_size(size)
                settle(page)
            found[address, size["width"]] = page.evaluate(FAULTS)
        sizes.reverse()
    faulty = [f"{address}: {faults}" for address, faults in found.items() if faults]
    assert not faulty, "\n".join(faulty)


def test_the_check_finds_what_it_looks_for(open_page, server):
    page = open_page(f"{server.url}/sweep?dataset=outfits&folds=3")
    page.add_style_tag(content="h1 { width: 2rem; overflow: hidden; white-space: nowrap }")
    page.add_style_tag(content=".xtick text { font-size: 60px !important }")
    faults = page.evaluate(FAULTS)
    assert "clipped: Sweep" in faults and any(one.startswith("overprints") for one in faults)
