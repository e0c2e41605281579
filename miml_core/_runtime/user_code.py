"""A user's own code, loaded from "mine.py:name" or "package.module:name".

Only the command line leads here: never an address or an upload.
"""

import os
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.files import typed_path
from miml_core._runtime.outputs import remember_input

T = TypeVar("T")


@dataclass(frozen=True)
class OwnCode:
    """The places of a user's code that a command line names. No other code is ever loaded."""

    algorithms: tuple[str, ...] = ()
    learners: tuple[str, ...] = ()
    distances: tuple[str, ...] = ()
    generators: tuple[str, ...] = ()

    @property
    def places(self) -> tuple[str, ...]:
        return *self.algorithms, *self.learners, *self.distances, *self.generators


# Not a context variable, since the threads of a command or a server must all see it.
_in_use = [OwnCode()]


def own_code() -> OwnCode:
    """Give the user's code that the running command may load."""
    return _in_use[-1]


@contextmanager
def using_own_code(code: OwnCode) -> Iterator[None]:
    """Let these places stand beside our own names while the block runs."""
    for place in code.places:
        _require_findable(place)
    _in_use.append(code)
    try:
        yield
    finally:
        _in_use.pop()


class Registry(Mapping[str, str]):
    """A table of our names that cannot be changed, followed by the user's code in use.

    `own` picks the places of the same kind, each of which is its own name and value.
    """

    def __init__(self, ours: Mapping[str, str], own: Callable[[OwnCode], Collection[str]]) -> None:
        self._ours, self._own = ours, own

    def __getitem__(self, name: str) -> str:
        return name if name in self._own(own_code()) else self._ours[name]

    def __iter__(self) -> Iterator[str]:
        return iter([*self._ours, *self._own(own_code())])

    def __len__(self) -> int:
        return len(self._ours) + len(self._own(own_code()))


def _require_findable(place: str) -> None:
    """Refuse a slip in the name. A fault in the code itself shows where that is used."""
    where, _, name = place.rpartition(":")
    if not name.isidentifier() or not where:
        raise MIMLError(f"{place!r} is not like mine.py:Mine or package.module:Mine.")
    if where.endswith(".py") and not typed_path(where).is_file():
        raise MIMLError(f"There is no file {where}.")


def loader(accept: Callable[[Any, str], T], failed: Callable[[str, str], T]) -> Callable[[str], T]:
    """Make a function that loads what is at a place, and again whenever its file has changed.

    `accept` gets what was found, or None, and the place. `failed` gets the place and the fault.
    """

    @cache
    def load(place: str, source: bytes) -> T:
        where, _, name = place.rpartition(":")
        is_file = where.endswith(".py")
        digest = sha256(os.fsencode(where) + b"\0" + source).hexdigest()
        module_name = f"miml_own_{digest[:12]}" if is_file else where
        try:
            module = _run_file(module_name, where, source) if is_file else _import(where)
            return accept(getattr(module, name, None), place)
        except (Exception, SystemExit) as error:
            return failed(place, describe_fault(error, {module_name.partition(".")[0]}))

    return lambda place: load(place, _source(place.rpartition(":")[0]))


def _source(where: str) -> bytes:
    if where.endswith(".py"):
        remember_input(typed_path(where))
        with suppress(OSError):
            return typed_path(where).read_bytes()
    return b""


def source_digest(place: str) -> str:
    """Give the SHA-256 digest of the file or the module that holds the code at a place."""
    where = place.rpartition(":")[0]
    return sha256(_source(getattr(sys.modules.get(where), "__file__", None) or where)).hexdigest()


def _import(name: str) -> ModuleType:
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    return import_module(name)


def _run_file(name: str, where: str, source: bytes) -> ModuleType:
    import cloudpickle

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


def describe_fault(error: BaseException, packages: Collection[str]) -> str:
    """One line, which ends with the last place in `packages` that the error passed through."""
    from miml_core._runtime.processes import places_of  # late, so that --help is quick

    places = [
        (file, line)
        for module, file, line in places_of(error)
        if module.partition(".")[0] in packages
    ]
    text = str(error) if isinstance(error, MIMLError) else f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        text, places = f"SyntaxError: {error.msg}", [(error.filename, error.lineno)]
    at = "".join(f" ({Path(file).name}, line {line})" for file, line in places[-1:])
    return " ".join(text.split()) + at
