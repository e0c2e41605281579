"""How soon stopped work gives back the cores, and whether its memory comes back."""

import re
import signal
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from playwright.sync_api import Page

from benchmarks.harness import MIML, chromium, new_visitor, serving_from_cold, settle
from benchmarks.reading import table
from benchmarks.report import Figure
from benchmarks.scale import slides
from miml_core import load_dataset, write_dataset

_IDLE_PERCENT = 30
_SESSIONS_END_SECONDS = 70


def _gigabytes(process: psutil.Process) -> float:
    return float(process.memory_info().rss / 2**30)


def _until_idle(process: psutil.Process) -> float:
    start = time.perf_counter()
    while process.cpu_percent(0.2) > _IDLE_PERCENT:
        pass
    return time.perf_counter() - start


def _interrupted(file: Path) -> float:
    words = [*MIML, "compare", str(file), "--algorithms", "miml-knn"]
    # A shell has programs that it starts in the background ignore Ctrl-C.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True, preexec_fn=listen) as command:
        next(line for line in command.stderr or () if "distances" in line)
        command.send_signal(signal.SIGINT)
        start = time.perf_counter()
        command.communicate()
    return time.perf_counter() - start


def _run_and_stop(page: Page, server: psutil.Process) -> float:
    page.get_by_role("button", name=re.compile("^(Run|Continue)$")).click()
    page.wait_for_timeout(4000)
    page.get_by_role("button", name="Stop").click()
    return _until_idle(server)


def stopping() -> Iterator[Figure]:
    load_dataset("scene")
    with TemporaryDirectory() as folder, chromium() as chrome, serving_from_cold() as running:
        [file] = write_dataset(slides(), Path(folder, "slides.miml"))
        yield Figure("Slides: from Ctrl-C to the command's end", _interrupted(file), "s", at_most=2)

        server, page = psutil.Process(running.process.pid), new_visitor(chrome)
        page.goto(f"{running.url}/compare?dataset=scene&algorithms=mimlboost&mimlboost.rounds=200")
        settle(page)
        before = _gigabytes(server)
        slowest = max(_run_and_stop(page, server) for _ in range(4))
        page.wait_for_timeout(1500)
        yield Figure("MIMLBoost: from Stop to idle cores, worst of four", slowest, "s", at_most=2)
        yield Figure("Memory kept after those four", _gigabytes(server) - before, "GB", at_most=0.1)

        table(1_000_000).to_csv(file := Path(folder, "long.csv"), index=False)
        before, pages = _gigabytes(server), [new_visitor(chrome) for _ in range(3)]
        for page in pages:
            page.goto(f"{running.url}/data?data_view=upload")
            settle(page)
        start = time.perf_counter()
        for page in pages:
            page.locator("input[type=file]").set_input_files(file)
        for page in pages:
            page.get_by_role("button", name="Use this data set").wait_for()
        size = f"{file.stat().st_size / 1e6:.0f} MB"
        yield Figure(
            f"Three uploads of {size} at once, until read", time.perf_counter() - start, "s"
        )
        for page in pages:
            page.context.close()
        time.sleep(_SESSIONS_END_SECONDS)
        kept = _gigabytes(server) - before
        yield Figure("Memory kept 70 s after their tabs closed", kept, "GB", at_most=0.2)
