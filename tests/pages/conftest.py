import importlib.metadata
import sys
import time
from math import inf
from pathlib import Path

import pytest
import streamlit
from streamlit.testing.v1 import AppTest
from streamlit.testing.v1.local_script_runner import LocalScriptRunner

from miml_core.visitors import VisitorStore
from pages.server import jobs
from pages.server.hosting import Server, Tab
from pages.server.web import new_secret
from pages.ui import paused
from pages.ui.navigation import script
from pages.ui.session import Session
from tests.pages.reading import without_exception


def _has_stopped_after_a_pause(runner, has_stopped=LocalScriptRunner.script_stopped):
    time.sleep(0.02)
    return has_stopped(runner)


@pytest.fixture
def visit(monkeypatch):
    """Open a page with these URL parameters, and perhaps with a set of the visitor's own.

    Each call is a new visitor, unless it names the `browser` of an earlier one.
    """
    import app  # noqa: F401  (a server, too, imports it outside any run)

    # AppTest leaves its script as __main__, which any process spawned later would run again.
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    # AppTest would read every installed package's metadata at each visit, to look for components.
    monkeypatch.setattr(importlib.metadata, "distributions", list)
    # It would also go through all of a run's events every millisecond, to see whether that is over.
    monkeypatch.setattr(LocalScriptRunner, "script_stopped", _has_stopped_after_a_pause)
    # No result may depend on the machine's speed, and no chore may outlast its test.
    monkeypatch.setattr(paused, "INTERACTIVE_SECONDS", inf)
    monkeypatch.setattr(jobs, "give_back_memory", lambda: None)
    streamlit.set_option("client.showErrorDetails", "full")
    usual, stored = Server(), []

    def open_page(page, own=None, /, *, server=usual, browser=None, **choices):
        test = AppTest.from_file(Path(__file__).with_name("entry.py"), default_timeout=600)
        tab = Tab(browser or new_secret(), new_secret())
        test.session_state["session"] = Session(server, tab)
        if own is not None:
            stored.append(VisitorStore.of(tab.browser, server.storage).add(own, ["mine.csv"]))
            choices = {"dataset": stored[-1].id} | choices
        for key, value in choices.items():
            test.query_params[key] = str(value)
        test.switch_page(str(script(page))).run()
        return without_exception(test)

    yield open_page
    usual.board.close()
    for own in stored:
        own.delete()


@pytest.fixture(scope="session")
def photos(outfits):
    """Few enough pictures to be quick."""
    return outfits.subset(range(60))


@pytest.fixture
def no_downloads(tmp_path, monkeypatch):
    """Only the bundled sets are here, and the mirror has no others."""
    monkeypatch.setenv("MIML_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("MIML_MIRROR", str(tmp_path / "empty"))
