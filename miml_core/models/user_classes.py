"""A user's own classifier, loaded from "mine.py:Class" or "package.module:Class".

Only the command line leads here: never an address or an upload.
"""

import os
import sys
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

import cloudpickle
from sklearn.base import clone

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.files import typed_path
from miml_core._runtime.keys import key_of, remember_load
from miml_core._runtime.outputs import remember_input
from miml_core._runtime.processes import places_of
from miml_core.models.base import MIMLClassifier
from miml_core.models.pipelines import parts_of

_NOT_THE_USERS = ("miml_core", "sklearn", "builtins")


def require_findable(place: str) -> None:
    """A slip in the name is the command's error. A fault in the code is that algorithm's alone."""
    where, _, name = place.rpartition(":")
    if not name.isidentifier() or not where:
        raise MIMLError(f"{place!r} is not like mine.py:Mine or package.module:Mine.")
    if where.endswith(".py") and not typed_path(where).is_file():
        raise MIMLError(f"There is no file {where}.")


def own_class(place: str) -> type:
    """A file is read again whenever it has changed."""
    where = place.rpartition(":")[0]
    source = b""
    if where.endswith(".py"):
        with suppress(OSError):
            source = typed_path(where).read_bytes()
        remember_input(typed_path(where))
    return _load(place, source)


@cache
def _load(place: str, source: bytes) -> type:
    where, _, name = place.rpartition(":")
    module_name = f"miml_own_{key_of(where, source)[:12]}" if where.endswith(".py") else where
    try:
        module = _run_file(module_name, where, source) if where.endswith(".py") else _import(where)
        found = getattr(module, name, None)
        if not (isinstance(found, type) and hasattr(found, "get_params")):
            raise MIMLError(f"{where} has no class {name} that is a scikit-learn estimator.")
        clone(found())
    except (Exception, SystemExit) as error:
        found = _unloadable(name, describe_fault(error, {module_name.partition(".")[0]}))
    remember_load(found)
    return found


def _import(name: str) -> ModuleType:
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    return import_module(name)


def _run_file(name: str, where: str, source: bytes) -> ModuleType:
    if name in sys.modules:
        return sys.modules[name]
    path = typed_path(where).resolve()
    spec = spec_from_file_location(name, path)
    assert spec is not None
    module = sys.modules[name] = module_from_spec(spec)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # so that it can import the files beside it
    try:
        # From the bytes at hand: cached bytecode can miss an edit made within the same second.
        exec(compile(source, where, "exec"), vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    cloudpickle.register_pickle_by_value(module)  # a cluster's workers do not have the file
    return module


def _unloadable(name: str, message: str) -> type:
    """Stands in for the class, so that it fails in its own row while the others run."""

    def fail(*_: Any) -> NoReturn:
        raise MIMLError(message)

    members = {
        "_fit": fail,
        "_scores": fail,
        "fault": message,
        "__doc__": "It could not be loaded.",
    }
    return type(name, (MIMLClassifier,), members)


def own_packages(estimator: Any) -> set[str]:
    """The top-level modules that hold the user's part of an estimator."""
    modules = (kind.__module__ for part in parts_of(estimator) for kind in type(part).__mro__)
    return {name.partition(".")[0] for name in modules} - {*_NOT_THE_USERS, "abc"}


def describe_fault(error: BaseException, packages: Collection[str]) -> str:
    """One line, which ends with the last place in `packages` that the error passed through."""
    places = [
        (file, line)
        for module, file, line in places_of(error)
        if module.partition(".")[0] in packages
    ]
    text = str(error) if isinstance(error, MIMLError) else f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        text, places = f"SyntaxError: {error.msg}", [(error.filename, error.lineno)]
    at = "".join(
        f" ({file.removeprefix(f'{Path.cwd()}{os.sep}')}, line {line})"
        for file, line in places[-1:]
    )
    return " ".join(text.split()) + at
