"""Whatever was clicked before, the address determines what a page shows."""

import os
import re
from random import Random

import pytest

from benchmarks.harness import serving, settle
from tests.browser.reading import back, choose, open_list

STEPS, STEPS_BETWEEN_CHECKS = 15, 5
# Text, tables, drawn data and the controls' own values; no pictures, which follow from the ids.
SHOWN = """() => {
  const all = selector => [...document.querySelectorAll(selector)]
  const inMain = selector => all(`[data-testid=stMain] :is(${selector})`)
  const drawn = plot => plot._fullData.map(({x, y, z}) => [x, y, z].map(v => v && [...v].join()))
  return {
    text: inMain(".miml, .stMarkdown, .stMetric, .stCode, h3, .stAlert").map(e => e.textContent),
    tables: inMain(".stDataFrame table").map(e => e.textContent),
    charts: inMain(".js-plotly-plot").map(drawn),
    controls: all("[data-testid=stApp] input").map(e => [e.ariaLabel, e.value, e.checked]),
    views: inMain("[role=radio][aria-checked=true]").map(e => e.textContent),
  }
}"""


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    """Without the sets that other tests fetch: Papers would start minutes of work on them."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MIML_DATA_DIR", str(tmp_path_factory.mktemp("bundled-only")))
        with serving() as running:
            yield running


def shown(page):
    # How far long work has come is no part of an address, so it is run to its end first.
    while (paused := page.locator("[class*=st-key-run-] button:visible")).count():
        paused.first.click()
        settle(page)
    page.wait_for_timeout(400)  # a table's copy for screen readers follows after a pause
    return page.evaluate(SHOWN)


def use_a_control(page, chance, within):
    """Any but the box that tunes every algorithm, which takes minutes."""
    kinds = {
        "list": within.locator(".stSelectbox input:enabled"),
        "slider": within.get_by_role("slider"),
        "box": within.locator(".stNumberInput input"),
        "click": within.locator("[role=radio], .stCheckbox label", has_not_text="+ tuned"),
        "card": within.locator("button.card:visible"),
        "button": within.get_by_role(
            "button", name=re.compile("Next|Shuffle|All test bags"), disabled=False
        ),
    }
    if not (present := [kind for kind, found in kinds.items() if found.count()]):
        return "nothing"
    kind = chance.choice(present)
    control = kinds[kind].nth(chance.randrange(kinds[kind].count()))
    if kind == "list":
        open_list(page, control)
        page.get_by_role("option").nth(
            chance.randrange(min(4, page.get_by_role("option").count()))
        ).click()
    elif kind in ("slider", "box"):
        control.press(chance.choice(["ArrowUp", "ArrowDown"]))
    else:
        control.click()
    settle(page)
    return kind


def step(page, chance, start):
    main, roll = page.get_by_test_id("stMain"), chance.random()
    pop_overs = main.get_by_test_id("stPopoverButton")
    if roll < 0.15 and page.url != start:
        back(page)
        return "back"
    if roll < 0.25:
        choose(page, "Data set", chance.choice(["earth", "outfits"]))
        choose(page, "Folds", "2 random folds")
        return "set"
    if roll < 0.35:
        choose(page, "Scaling", chance.choice(["Min-max", "Standardized"]))
        return "scaling"
    if roll < 0.55 and pop_overs.count():
        pop_overs.nth(chance.randrange(pop_overs.count())).click()
        settle(page)
        used = use_a_control(
            page, chance, page.get_by_test_id("stPopoverBody").locator("visible=true")
        )
        page.locator("h1").click()
        settle(page)
        return f"pop-over {used}"
    return use_a_control(page, chance, main)


@pytest.mark.parametrize(
    "address", ["", "data", "sweep", "compare", "neighbors", "metric", "predict", "papers"]
)
def test_a_fresh_browser_shows_the_same_at_the_same_address(browser, open_page, server, address):
    chance = Random(f"{address}{os.environ.get('MIML_WALK_SEED', '')}")
    page = open_page(f"{server.url}/{address}?dataset=earth&folds=2")
    page.set_viewport_size(size := {"width": 1366, "height": 3000})
    start, walked = page.url, []
    for number in range(1, STEPS + 1):
        walked.append((step(page, chance, start), page.url))
        if number % STEPS_BETWEEN_CHECKS:
            continue
        before, fresh = shown(page), open_page(page.url)
        fresh.set_viewport_size(size)
        settle(fresh)
        assert before == shown(fresh), walked
        assert before["text"] and not page.get_by_test_id("stException").count()
        fresh.context.close()

        # Two clicks that leave every setting as it was.
        for key in ("ArrowUp", "ArrowDown"):
            page.get_by_role("spinbutton", name="Seed").press(key)
            settle(page)
        assert shown(page) == before, walked
