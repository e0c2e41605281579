import sys
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from pages.ui.addresses import script
from pages.ui.shelf import OwnSet


@pytest.fixture
def visit(monkeypatch):
    """Open a page with these URL parameters, and perhaps with a set of the visitor's own."""
    import app  # noqa: F401  (a server, too, imports it outside any run)

    # AppTest leaves its script as __main__, which any process spawned later would run again.
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])

    def open_page(page, own=None, /, **choices):
        test = AppTest.from_file(Path(__file__).with_name("entry.py"), default_timeout=120)
        test.session_state["_welcomed"] = True
        if own is not None:
            test.session_state["_own_sets"] = {"own-1": OwnSet(own, ("mine.csv",))}
            choices = {"dataset": "own-1"} | choices
        for key, value in choices.items():
            test.query_params[key] = str(value)
        test.switch_page(str(script(page))).run()
        assert not test.exception
        return test

    return open_page
