"""The way to the dashboard's own modules. It goes by name, since the library imports no page."""

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

from miml_core._runtime.files import project_root

Drawing = Callable[[], Any]
"""Gives a view's title, figures and cards. It is called only if a web page is wanted."""


def dashboard_module(name: str) -> Any:
    """A module under pages/ui, such as "report.document"."""
    if (root := str(project_root())) != sys.path[0]:
        sys.path.insert(0, root)
    return import_module(f"pages.ui.{name}")


def drawing(module: str, function: str, *arguments: Any) -> Drawing:
    """Call a function under pages/ui/report later. Those import the pages' panels."""
    return lambda: getattr(dashboard_module(f"report.{module}"), function)(*arguments)
