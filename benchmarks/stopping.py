"""Whether work that is stopped, or a tab that is closed, gives back the cores and the memory."""

import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from playwright.sync_api import Page

from benchmarks.harness import Server, chromium, new_visitor, serving_from_cold, settle
from benchmarks.report import Figure
from miml_core import load_dataset

_WINDOW_SECONDS, _SESSIONS_END_SECONDS = 3, 70
_ROWS = 200_000


def _processor_seconds_in_a_window(server: Server) -> float:
    before = server.processor_seconds()
    time.sleep(_WINDOW_SECONDS)
    return server.processor_seconds() - before


def _stop(server: Server, page: Page) -> Figure:
    page.goto(f"{server.url}/compare?dataset=scene&algorithms=mimlboost&mimlboost.rounds=200")
    page.get_by_role("button", name="Run").click()
    working = _processor_seconds_in_a_window(server)
    page.get_by_role("button", name="Stop").click()
    share = _processor_seconds_in_a_window(server) / working
    what = f"Processor time in the {_WINDOW_SECONDS} s after Stop, over that in those before"
    return Figure(what, share, "×", at_most=0.5)


def _close(server: Server, page: Page, file: Path) -> Figure:
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(_ROWS, 15))).add_prefix("x")
    table.assign(bag=np.arange(_ROWS) // 10).to_csv(file, index=False)
    page.goto(f"{server.url}/data?data_view=upload")
    settle(page)
    before = server.memory()
    page.locator("input[type=file]").set_input_files(file)
    page.get_by_role("button", name="Use this data set").wait_for()
    taken = server.memory() - before
    page.context.close()
    time.sleep(_SESSIONS_END_SECONDS)
    what = "Memory kept a minute after an upload's tab is closed, over what the upload took"
    return Figure(what, (server.memory() - before) / taken, "×", at_most=0.5)


def stopping() -> Iterator[Figure]:
    load_dataset("scene")
    with TemporaryDirectory() as folder, chromium() as chrome, serving_from_cold() as server:
        yield _close(server, new_visitor(chrome), Path(folder, "long.csv"))
        yield _stop(server, new_visitor(chrome))
