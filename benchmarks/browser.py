"""What a visitor waits for, in Chromium on the same two cores as the server."""

import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from statistics import median
from time import perf_counter

from playwright.sync_api import Page

from benchmarks.harness import MIML, chromium, new_visitor, serving_from_cold, settle
from benchmarks.report import Figure, median_seconds
from miml_core import load_dataset

_SERVERS = 3
_CURVES = ".st-key-chart-curves .legendtext"
_FIRST_ROWS, _ALL_ROWS = (f"scene: {rows} rows after opening Compare" for rows in ("first", "all"))
_COLD_SWEEP = "scene: first curves by deep link, server just started and browser cache empty"
_COLD_ATLAS = "scene: the atlas with its pictures, on a server that has stored nothing"
_TARGETS = {
    "Server start to the lesson's drawing": 3.0,
    "scene: first curves after opening Sweep": 1.2,
    "scene: a new r on Neighbors": 0.5,
    "scene: a new c on Neighbors": 0.5,
    "scene: back to a setting already seen": 0.5,
    "scene: a first query on Neighbors": 0.5,
    "scene: a new query, by following a neighbor": 0.5,
    "scene: a new c with a query open": 0.5,
    "scene: an instance switched off": 0.5,
    "scene: a selection in the atlas": 0.5,
    "scene: another selection": 0.5,
    _COLD_ATLAS: 3.0,
    _COLD_SWEEP: 4.0,
    _FIRST_ROWS: 1.0,
    _ALL_ROWS: 4.0,
}

# Timed inside the page, from the input event to the frame that shows the change.
_WATCH = """selector => {
  const shown = () => [...document.querySelectorAll(selector)].filter(e => e.checkVisibility())
  const read = () => shown().map(e => e.textContent).join()
  const before = read()
  window.watched = new Promise(done => {
    let start
    for (const type of ["click", "keydown"])
      addEventListener(type, () => (start ??= performance.now()), { capture: true, once: true })
    const look = () => start && read() && read() !== before
      ? requestAnimationFrame(() => done((performance.now() - start) / 1000))
      : requestAnimationFrame(look)
    look()
  })
}"""
_TABLE = 'document.querySelector("[data-testid=stDataFrame] table")?.textContent'
_HAS_ROW = f"name => {_TABLE}?.includes(name)"
_HAS_ALL_ROWS = f"() => {_TABLE}?.includes('Citation-kNN + metric') && !{_TABLE}.includes(' of ')"
_PICTURES_DRAWN = """async () => {
  const sheet = new Image()
  sheet.src = getComputedStyle(document.querySelector(".tile")).backgroundImage.slice(5, -2)
  await sheet.decode()
  await new Promise(requestAnimationFrame)
}"""


def _until_changed(page: Page, selector: str, action: Callable[[], None]) -> float:
    page.wait_for_timeout(500)
    page.evaluate(_WATCH, selector)
    action()
    taken = float(page.evaluate("window.watched"))
    settle(page)
    return taken


def _visit(page: Page, url: str) -> Iterator[tuple[str, float]]:
    names = iter(list(_TARGETS)[1:])
    page.goto(f"{url}/?dataset=scene")
    settle(page)

    def nudge(slider: str, key: str) -> Callable[[], None]:
        return partial(page.get_by_role("slider", name=slider).press, key)

    menu = page.get_by_test_id("stTopNavLink")
    yield (
        next(names),
        _until_changed(page, _CURVES, menu.get_by_text("Sweep").click),
    )
    menu.get_by_text("Neighbors").click()
    page.wait_for_selector(".case img")
    settle(page)
    figures = "[data-testid=stMetricValue]"
    yield next(names), _until_changed(page, figures, nudge("References r", "ArrowLeft"))
    yield next(names), _until_changed(page, figures, nudge("Citers c", "PageDown"))
    yield next(names), _until_changed(page, figures, nudge("Citers c", "PageUp"))
    cards = ".stage"
    yield next(names), _until_changed(page, cards, page.locator(".case button").first.click)
    yield next(names), _until_changed(page, cards, page.locator(".side button").first.click)
    yield next(names), _until_changed(page, cards, nudge("Citers c", "Home"))
    yield next(names), _until_changed(page, cards, page.locator(".switch").first.click)
    page.goto(f"{url}/neighbors?dataset=scene&view=map")
    settle(page)
    for tile in (20, 90):
        yield next(names), _until_changed(page, ".selection", page.locator(".tile").nth(tile).click)


def _cold_atlas(page: Page, url: str) -> float:
    page.goto(f"{url}/?dataset=scene&view=map")
    settle(page)
    start = perf_counter()
    page.get_by_test_id("stTopNavLink").get_by_text("Neighbors").click()
    page.wait_for_selector(".tile")
    page.evaluate(_PICTURES_DRAWN)
    taken = perf_counter() - start
    page.context.close()
    return taken


def _cold_compare(page: Page, url: str) -> Iterator[tuple[str, float]]:
    page.goto(f"{url}/?dataset=scene&step=neighbors")
    settle(page)
    start = perf_counter()
    page.get_by_test_id("stTopNavLink").get_by_text("Compare").click()
    page.wait_for_function(_HAS_ROW, arg="MIML-kNN")
    yield _FIRST_ROWS, perf_counter() - start
    page.wait_for_function(_HAS_ALL_ROWS)
    yield _ALL_ROWS, perf_counter() - start
    page.context.close()


def _cold_sweep(page: Page, url: str) -> float:
    start = perf_counter()
    page.goto(f"{url}/sweep?dataset=scene", wait_until="commit")
    page.wait_for_selector(_CURVES)
    taken = perf_counter() - start
    page.context.close()
    return taken


def browser() -> Iterator[Figure]:
    run_help = partial(subprocess.run, [*MIML, "--help"], check=True, capture_output=True)
    yield Figure("`miml --help`", median_seconds(run_help), "s", at_most=0.3)
    load_dataset("scene")
    times = defaultdict(list)
    with chromium() as chrome:
        for _ in range(_SERVERS):
            page, start = new_visitor(chrome), perf_counter()
            with serving_from_cold() as server:
                page.goto(server.url, wait_until="commit")
                page.wait_for_selector(".plane .handle")
                times[next(iter(_TARGETS))].append(perf_counter() - start)
                settle(page)
                for what, taken in _visit(page, server.url):
                    times[what].append(taken)
                page.context.close()
            with serving_from_cold() as server:
                times[_COLD_SWEEP].append(_cold_sweep(new_visitor(chrome), server.url))
            with serving_from_cold() as server:
                times[_COLD_ATLAS].append(_cold_atlas(new_visitor(chrome), server.url))
            with serving_from_cold() as server:
                for what, taken in _cold_compare(new_visitor(chrome), server.url):
                    times[what].append(taken)
    for what, samples in times.items():
        yield Figure(what, median(samples), "s", at_most=_TARGETS.get(what))
