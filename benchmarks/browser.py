"""What a visitor waits for, in Chromium on the same cores as the server."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
from playwright.sync_api import Browser

from benchmarks.harness import MIML, chromium, new_visitor, serving_from_cold, settle
from benchmarks.report import Figure
from miml_core import Dataset, load_dataset, write_dataset

FLOOR = (
    *(sys.executable, "-m", "streamlit", "run", str(Path(__file__).with_name("floor_app.py"))),
    *("--server.address", "127.0.0.1", "--browser.gatherUsageStats", "false"),
)
_STARTS, _KEYS, _LABELLED = 3, 9, 40
_MILLISECONDS_BETWEEN_KEYS = 700

# Timed inside the page, from the key to the frame that says that its decision is saved.
_UNTIL_SAVED = """() => {
  const count = document.querySelector(".desk .count")
  window.saved = new Promise(done => addEventListener("keydown", () => {
    const start = performance.now()
    const look = () => count.textContent.endsWith("Saved.")
      ? done((performance.now() - start) / 1000) : requestAnimationFrame(look)
    requestAnimationFrame(look)
  }, { once: true }))
}"""


def until_first_curves(chrome: Browser, command: Sequence[str], port_flag: str, path: str) -> float:
    """Time a new server and a browser with an empty cache, until a chart has its curves."""
    page, start = new_visitor(chrome), perf_counter()
    with serving_from_cold(command, port_flag) as server:
        page.goto(server.url + path, wait_until="commit")
        page.wait_for_selector(".js-plotly-plot .scatterlayer .point")
        taken = perf_counter() - start
    page.context.close()
    return taken


def mostly_unlabelled(size: int) -> Dataset:
    random = np.random.default_rng(0)
    bags, labelled = random.normal(size=(size, 9, 15)), np.arange(size) < _LABELLED
    labels = (bags.mean(axis=1)[:, :3] > 0) & labelled[:, None]
    return Dataset(list(bags), labels, labelled=labelled)


def until_saved(chrome: Browser, size: int) -> float:
    """Time a key on the desk until it says "Saved", while the model learns in the background."""
    with TemporaryDirectory() as folder:
        [file] = write_dataset(mostly_unlabelled(size), Path(folder, "bags.miml"))
        with serving_from_cold((*MIML, "app", str(file))) as server:
            page, times = new_visitor(chrome), []
            page.goto(f"{server.url}/predict?predict_view=label&labeller=miml-knn")
            settle(page)
            for _ in range(_KEYS):
                page.evaluate(_UNTIL_SAVED)
                page.keyboard.press("Enter")
                times.append(page.evaluate("window.saved"))
                page.wait_for_timeout(_MILLISECONDS_BETWEEN_KEYS)
            page.context.close()
    return float(median(times))


def browser() -> Iterator[Figure]:
    load_dataset("scene")
    with chromium() as chrome:
        ratios = [
            until_first_curves(chrome, (*MIML, "app"), "--port", "/sweep?dataset=scene")
            / until_first_curves(chrome, FLOOR, "--server.port", "/")
            for _ in range(_STARTS)
        ]
        what = "Server start to Sweep's first curves on Scene, over an app that only draws them"
        yield Figure(what, median(ratios), "×", at_most=1.4)
        ratio = until_saved(chrome, 12_000) / until_saved(chrome, 200)
        yield Figure(
            "A key on the desk until “Saved”, 12,000 bags over 200", ratio, "×", at_most=1.5
        )
