"""Slow imports, in two stages, so that the first screen waits only for its own.

Go through a stage before importing from it: two threads that import one package at once can see it
half made.
"""

import threading
from collections.abc import Callable
from importlib import import_module

_lock = threading.Lock()


def first_screen() -> None:
    _load("pages.ui.shell", "pages.ui.learn.bags")


def everything() -> None:
    """Adds scikit-learn."""
    first_screen()
    _load("pages.ui.learn.neighbors")


def start(stage: Callable[[], None] = first_screen) -> None:
    """In the background, while the browser loads the page or the visitor reads it."""
    threading.Thread(target=stage, daemon=True).start()


def _load(*modules: str) -> None:
    with _lock:
        for module in modules:
            import_module(module)
