"""A real server on loopback and a real Chromium, for the benchmarks and the browser tests."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import psutil
from playwright.sync_api import Browser, Page, sync_playwright

from miml_core._runtime.files import data_dir

MIML = (sys.executable, "-m", "miml_core")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
_START_SECONDS = 60
_IS_STILL = """() => {
  const busy = !document.querySelector("[data-test-script-state=notRunning]")
    || document.querySelector("[data-testid=stSkeleton], .st-key-running, .chart-stand-in")
    || [...document.querySelectorAll(".stPlotlyChart")].some(one => !one.querySelector("svg"))
  window.stillSince = busy ? undefined : window.stillSince ?? performance.now()
  return performance.now() - window.stillSince > 400
}"""
_OFFLINE_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@dataclass(frozen=True)
class Server:
    url: str
    process: "subprocess.Popen[bytes]"

    def processor_seconds(self) -> float:
        times = psutil.Process(self.process.pid).cpu_times()
        return float(times.user + times.system)

    def memory(self) -> int:
        return int(psutil.Process(self.process.pid).memory_info().rss)


@contextmanager
def serving(
    command: Sequence[str] = (*MIML, "app"), port_flag: str = "--port", cwd: Path | None = None
) -> Iterator[Server]:
    """Yields as soon as the port accepts connections; no page has been opened by then."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # With compiled modules kept, as on a user's machine.
    environment = os.environ | {"STREAMLIT_SERVER_HEADLESS": "true", "PYTHONDONTWRITEBYTECODE": ""}
    words = [*command, port_flag, str(port)]
    with subprocess.Popen(words, env=environment, cwd=cwd, stdout=subprocess.DEVNULL) as process:
        try:
            _await_port(port, process)
            yield Server(f"http://127.0.0.1:{port}", process)
        finally:
            process.kill()


@contextmanager
def serving_from_cold(
    command: Sequence[str] = (*MIML, "app"), port_flag: str = "--port"
) -> Iterator[Server]:
    """With the downloaded sets, but none of the results that earlier servers have stored."""
    with TemporaryDirectory() as folder:
        for file in filter(Path.is_file, data_dir().iterdir()):
            Path(folder, file.name).symlink_to(file)
        with patch.dict(os.environ, MIML_DATA_DIR=folder), serving(command, port_flag) as server:
            yield server


def _await_port(port: int, process: "subprocess.Popen[bytes]") -> None:
    deadline = time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as attempt:
            if attempt.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.02)
    raise RuntimeError("The server did not start.")


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_OFFLINE_FLAGS)
        yield browser
        browser.close()


def new_visitor(browser: Browser) -> Page:
    page = browser.new_context(viewport={"width": 1366, "height": 768}).new_page()
    page.set_default_timeout(60_000)
    return page


def settle(page: Page) -> None:
    """Wait until the page has been still for a moment: no script, job or drawing under way."""
    page.wait_for_selector("h1")
    page.evaluate("window.stillSince = undefined")
    page.wait_for_function(_IS_STILL, polling=50, timeout=180_000)
