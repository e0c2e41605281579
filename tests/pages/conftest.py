import sys
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from miml_core.io.shelf import Shelf
from pages.ui import work
from pages.ui.addresses import script
from pages.ui.server import new_secret


@pytest.fixture
def visit(monkeypatch):
    """Open a page with these URL parameters, and perhaps with a set of the visitor's own.

    AppTest has no timer to draw a page again, so here a page waits for all its work.
    """
    import app  # noqa: F401  (a server, too, imports it outside any run)

    # AppTest leaves its script as __main__, which any process spawned later would run again.
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    monkeypatch.setattr(
        work, "_wait_briefly", lambda jobs: [job.future.exception() for job in jobs]
    )
    stored = []

    def open_page(page, own=None, /, **choices):
        test = AppTest.from_file(Path(__file__).with_name("entry.py"), default_timeout=120)
        test.session_state["_browser"] = secret = new_secret()
        if own is not None:
            stored.append(Shelf(secret).add(own, ["mine.csv"]))
            choices = {"dataset": stored[-1].id} | choices
        for key, value in choices.items():
            test.query_params[key] = str(value)
        test.switch_page(str(script(page))).run()
        assert not test.exception
        return test

    yield open_page
    for one in stored:
        one.delete()
