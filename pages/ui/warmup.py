"""Slow imports, made while the browser is still loading the first page."""

import threading
from importlib import import_module

_SLOW_MODULES = ("pandas", "pyarrow", "plotly.graph_objects", "miml_core.models.metric_learner")


def _import_all() -> None:
    for module in _SLOW_MODULES:
        import_module(module)


_thread = threading.Thread(target=_import_all, daemon=True)


def start() -> None:
    if _thread.ident is None:
        _thread.start()


def wait() -> None:
    """Call before using those modules: two threads importing one package can see it half made."""
    _thread.join()
