"""Whatever was clicked before, the address determines what the browser shows."""

import os
import re
from random import Random

from playwright.sync_api import expect

from benchmarks.harness import settle
from tests.browser.reading import (
    back,
    choose,
    click,
    go_to,
    move_to,
    open_list,
    pop_over,
    traces,
)

STEPS_ON_A_PAGE = 5
# Text, tables, drawn data and the controls' own values; no pictures, which follow from the ids.
SHOWN = """() => {
  const all = selector => [...document.querySelectorAll(selector)]
  const inMain = selector => all(`[data-testid=stMain] :is(${selector})`)
  const drawn = plot => plot.data.map(({x, y, z}) => JSON.stringify([x, y, z]))
  return {
    text: inMain(".miml, .stMarkdown, .stMetric, .stCode, h3, .stAlert").map(e => e.textContent),
    tables: inMain(".stDataFrame table").map(e => e.textContent),
    charts: inMain(".js-plotly-plot").map(drawn),
    controls: all("[data-testid=stApp] input").map(e => [e.ariaLabel, e.value, e.checked]),
    views: inMain("[role=radio][aria-checked=true]").map(e => e.textContent),
  }
}"""


def shown(page):
    # How far long work has come is no part of an address, so it is run to its end first.
    while (paused := page.locator("[class*=st-key-run-] button:visible")).count():
        paused.first.click()
        settle(page)
    page.wait_for_timeout(400)  # a table's copy for screen readers follows after a pause
    return page.evaluate(SHOWN)


def use_a_control(page, chance, within):
    """Any but those that start minutes of work."""
    kinds = {
        "list": within.locator(".stSelectbox input:enabled"),
        "slider": within.get_by_role("slider"),
        "box": within.locator(".stNumberInput input"),
        "click": within.locator(
            "[role=radio], .stCheckbox label", has_not_text=re.compile("tuned|Across")
        ),
        "card": within.locator("button.card:visible"),
        "button": within.get_by_role(
            "button", name=re.compile("Next|Shuffle|Back"), disabled=False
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
    if roll < 0.35 and page.locator(".st-key-protocol", has_text="scaling").count():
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


def test_back_and_closed_pop_overs_bring_no_old_value_back(open_page, real_server):
    page = open_page(f"{real_server.url}/data")
    go_to(page, "Neighbors")
    choose(page, "Scaling", "Min-max")
    back(page)
    assert page.url.endswith("/neighbors?dataset=outfits")
    back(page)
    assert page.url.endswith("/data?dataset=outfits") and page.locator("h1").inner_text() == "Data"

    move_to(page, "sweep?dataset=earth&folds=3")
    click(page, "More")
    page.get_by_role("slider", name="Step between values of r").press("ArrowRight")
    expect(page).to_have_url(re.compile("r_step=3"))
    page.keyboard.press("Escape")
    back(page)
    with pop_over(page, re.compile("More")) as body:
        body.get_by_text("Show the spread over folds").click()
    assert set(traces(page, "curves")) - {None} == {f"r = {r}" for r in (2, 4, 6, 8, 10)}

    move_to(page, "compare?dataset=scene&algorithms=mimlsvm&sample=200&folds=2")
    click(page, "Parameters")
    expect(page.get_by_role("textbox", name="Kernel gamma")).to_have_value("0.2")
    page.keyboard.press("Escape")
    choose(page, "Scaling", "Standardized")
    click(page, "Time")
    click(page, "Parameters")
    expect(page.get_by_role("textbox", name="Kernel gamma")).to_have_value("scale")
    assert "gamma" not in page.url


def test_a_walk_ends_where_its_address_leads(open_page, server):
    """`tests/pages/test_walks.py` takes longer walks, on every page."""
    chance, walked = Random(os.environ.get("MIML_WALK_SEED", "")), []
    page, fresh = open_page(f"{server.url}/?dataset=earth"), open_page("about:blank", wait=False)
    for one in (page, fresh):
        one.set_viewport_size({"width": 1366, "height": 3000})
    for address in ("sweep", "compare", "neighbors"):
        move_to(page, f"{address}?dataset=earth&folds=2&sample=200")
        start = page.url
        walked += [(step(page, chance, start), page.url) for _ in range(STEPS_ON_A_PAGE)]
        before = shown(page)
        fresh.goto(page.url)
        settle(fresh)
        assert before["text"] and before == shown(fresh), walked
        # Two clicks that leave every setting as it was. Another seed's sample may lack an open bag.
        seed, line = page.get_by_role("spinbutton", name="Seed"), page.locator(".st-key-protocol")
        if line.filter(has_text="seed").count() and "&bag=" not in page.url:
            if not seed.is_visible():
                line.locator("summary").click()
            for key in ("ArrowUp", "ArrowDown"):
                seed.press(key)
                settle(page)
            line.locator("summary").click()
            settle(page)
        assert shown(page) == before, walked
