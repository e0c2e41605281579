"""Slow imports, in two stages, so that the first screen waits only for its own.

Go through a stage before importing from it: two threads that import one package at once can see it
half made.
"""

import threading
from importlib import import_module

_lock = threading.Lock()


def first_screen() -> None:
    _load("pages.ui.shell", "pages.ui.learn.welcome")


def everything() -> None:
    """Adds scikit-learn."""
    first_screen()
    _load("pages.ui.learn.lesson")


def start() -> None:
    """Begin while the browser is still loading the page."""
    threading.Thread(target=first_screen, daemon=True).start()


def _load(*modules: str) -> None:
    with _lock:
        for module in modules:
            import_module(module)
