"""Slow imports, made in the background while the browser is still loading the first page.

Wait for a stage before importing from it: two threads importing one package can see it half made.
"""

import threading
from importlib import import_module

FIRST_SCREEN, EVERYTHING = threading.Event(), threading.Event()
_STAGES = (
    (FIRST_SCREEN, "pages.ui.panels.welcome"),
    (EVERYTHING, "pages.ui.panels.lesson"),
)


def _import_all() -> None:
    try:
        for stage, module in _STAGES:
            import_module(module)
            stage.set()
    finally:  # on a failure, the page's own import reports it
        for stage, _ in _STAGES:
            stage.set()


_thread = threading.Thread(target=_import_all, daemon=True)


def start() -> None:
    if _thread.ident is None:
        _thread.start()
