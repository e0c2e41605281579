"""Every cache key, made from the whole of what a value depends on."""

import hashlib
import inspect
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

_LIBRARY = Path(__file__).parents[1]


def key_of(*parts: Any) -> str:
    """A digest of plain values, arrays, containers and estimators.

    An estimator counts with its parameters and the source of its class, but not with what it has
    learned.
    """
    digest = hashlib.sha256()
    for piece in _pieces(parts):
        digest.update(b"%d:" % len(piece))
        digest.update(piece)
    return digest.hexdigest()


def _pieces(value: Any) -> Iterator[bytes]:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int | float):
        yield repr(value).encode()
    elif isinstance(value, bytes):
        yield from (b"bytes", value)
    elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
        yield from (f"{value.dtype.str}{value.shape}".encode(), value.tobytes())
    elif isinstance(value, Mapping):
        yield b"mapping"
        yield from _pieces(sorted(value.items(), key=lambda item: repr(item[0])))
    elif isinstance(value, list | tuple | range):
        yield b"%d items" % len(value)
        for item in value:
            yield from _pieces(item)
    elif isinstance(value, type):
        yield _class_digest(value)
    elif hasattr(value, "get_params"):
        yield from _pieces((type(value), value.get_params(deep=False)))
    elif is_dataclass(value):
        yield from _pieces((type(value), [getattr(value, one.name) for one in fields(value)]))
    else:
        # Unlike pickle, this writes out the code of a lambda or of a notebook's function.
        yield cloudpickle.dumps(value)


@cache
def _class_digest(cls: type) -> bytes:
    """Of the files that define a class and its bases, and of their neighbors that it imports."""
    home = inspect.getmodule(cls)
    if (file := _file_of(home)) is None or getattr(home, cls.__qualname__, None) is not cls:
        return cloudpickle.dumps(cls)  # made in a function or a notebook: its code, written out
    imported = {_file_of(inspect.getmodule(value)) for value in list(vars(home).values())}
    files = {one for one in imported if one and one.is_relative_to(file.parent)}
    files |= {one for base in cls.__mro__ if (one := _file_of(inspect.getmodule(base)))}
    sources = b"".join(one.read_bytes() for one in sorted(files))
    return hashlib.sha256(f"{cls.__module__}.{cls.__qualname__}".encode() + sources).digest()


def _file_of(module: Any) -> Path | None:
    name = getattr(module, "__file__", None)
    return Path(name) if name and name.endswith(".py") and Path(name).is_file() else None


@cache
def code_key(packages: tuple[str, ...], libraries: tuple[str, ...]) -> str:
    """Changes whenever one of these packages of ours is edited, or one of the libraries updated."""
    files = sorted(file for name in packages for file in (_LIBRARY / name).rglob("*.py"))
    return key_of([file.read_bytes() for file in files], [version(name) for name in libraries])
