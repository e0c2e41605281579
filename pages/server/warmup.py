"""The slow imports, which are made while the first browser loads Streamlit's own scripts."""

import gc
import threading
from functools import cache
from importlib import import_module

_lock = threading.Lock()


def everything() -> None:
    """Call this before importing a page. Two threads can see one package half made."""
    with _lock:
        _load()


def start() -> None:
    threading.Thread(target=everything, daemon=True).start()


@cache
def _load() -> None:
    # Modules are never garbage, and looking through them again and again would take a good part
    # of these imports, and of every later collection.
    gc.disable()
    from miml_core.models import ALGORITHMS

    for place in ("pages.ui.shell", "pages.ui.blocks", *ALGORITHMS.values()):
        if place.startswith(("pages.", "miml_core.")):  # A user's code is loaded when it is used.
            import_module(place.partition(":")[0])
    gc.freeze()
    gc.enable()
