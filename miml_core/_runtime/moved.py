"""Where released names used to live. A pickle names a class by its module, so those must stay."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

_MOVED = {
    "bags": "datasets.bags",
    "datasets.reading": "io.reading",
    "datasets.writing": "io.writing",
    "distances": "neighbors.distances",
    "errors": "_runtime.errors",
    "evaluation.metrics": "evaluation.measures",
    "evaluation.sweep": "evaluation.sweeps",
    "nearest": "neighbors.search",
    "scaling": "datasets.scaling",
}


class _OldModule(ModuleType):
    def __getattr__(self, name: str) -> Any:
        # Tools probe every loaded module for names like __file__, which must import nothing.
        if name.startswith("_"):
            raise AttributeError(name)
        home = _MOVED[self.__name__.removeprefix("miml_core.")]
        return getattr(import_module(f"miml_core.{home}"), name)


def register_old_modules() -> None:
    for old in _MOVED:
        sys.modules[f"miml_core.{old}"] = _OldModule(f"miml_core.{old}")
