"""The way to the dashboard's own figures and cards, which also draw the saved web pages."""

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

from miml_core._runtime.files import project_root

Drawing = Callable[[], Any]
"""Gives a view's title, figures and cards. It is called only if a web page is wanted."""


def report_module(name: str) -> Any:
    """By its name, since the library imports no page."""
    sys.path.insert(0, str(project_root()))
    return import_module(f"pages.ui.report.{name}")


def drawing(module: str, function: str, *arguments: Any) -> Drawing:
    return lambda: getattr(report_module(module), function)(*arguments)
