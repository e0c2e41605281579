"""Cache keys: a digest of everything that a computed value depends on."""

import hashlib
import secrets
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np

_LIBRARY = Path(__file__).parents[1]
_TRUSTED_MODULES = ("miml_core.", "sklearn.pipeline")
_Plain = str | int | float | None


class _ForeignToken(bytes):
    """Random bytes that stand for foreign code, since we cannot know what that depends on."""


class _GuardedToken(_ForeignToken):
    """The token of foreign code that can be stopped where it runs."""


class Guarded:
    """Foreign code inside a guard of ours, which can stop it. Copies keep the original's key."""

    def __init__(self) -> None:
        self.token = _GuardedToken(secrets.token_bytes())

    def __deepcopy__(self, memo: dict) -> Self:
        return self


_loaded: WeakKeyDictionary[type, bytes] = WeakKeyDictionary()


def key_of(*parts: object) -> str:
    """Make a digest of plain values, arrays, containers and our own unfitted estimators.

    Anything else is foreign, and gives a key that equals no other. The exceptions are what is
    `Guarded`, and a class that was given to `remember_load`.
    """
    digest = hashlib.sha256()
    for piece in _pieces(parts):
        digest.update(b"%d:" % len(piece))
        digest.update(piece)
    return digest.hexdigest()


def holds_foreign_code(*parts: object) -> bool:
    """Tell whether any part is or holds code that is not ours."""
    return any(isinstance(piece, _ForeignToken) for piece in _pieces(parts))


def holds_unguarded_code(*parts: object) -> bool:
    """Tell whether any part holds foreign code that cannot be stopped where it runs."""
    return _ForeignToken in map(type, _pieces(parts))


def remember_load(kind: type) -> type:
    """Give a user's class one key for as long as it stays loaded in this process."""
    _loaded[kind] = _ForeignToken(secrets.token_bytes())
    return kind


def _pieces(value: Any) -> Iterator[bytes]:
    """Yield byte strings that together tell `value` from every other."""
    if isinstance(value, np.generic):
        value = value.item()
    kind = type(value)
    if isinstance(value, _Plain):
        yield repr(value).encode()
    elif isinstance(value, bytes):
        yield b"bytes"
        yield value
    elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
        yield f"{value.dtype.str}{value.shape}".encode()
        yield value.tobytes()
    elif isinstance(value, Mapping):
        yield b"mapping"
        yield from _pieces(sorted(value.items(), key=lambda item: repr(item[0])))
    elif isinstance(value, list | tuple | range | np.ndarray):
        yield b"%d items" % len(value)
        for item in value:
            yield from _pieces(item)
    elif isinstance(value, Guarded):
        yield value.token
    elif kind in _loaded:
        yield _loaded[kind]
        # Flags and controls set only such values, so the others are the class's own defaults.
        yield from _pieces(
            {
                name: parameter
                for name, parameter in value.get_params(deep=False).items()
                if isinstance(parameter, _Plain | Guarded)
            }
        )
    elif kind.__module__.startswith(_TRUSTED_MODULES) and hasattr(value, "get_params"):
        yield from _pieces((kind.__name__, value.get_params(deep=False)))
    elif kind.__module__.startswith(_TRUSTED_MODULES) and is_dataclass(value):
        yield from _pieces((kind.__name__, [getattr(value, field.name) for field in fields(value)]))
    else:
        yield _ForeignToken(secrets.token_bytes())


@cache
def code_key(packages: tuple[str, ...], libraries: tuple[str, ...]) -> str:
    """Make a key that changes when one of our `packages` is edited or a library is updated."""
    files = sorted(file for name in packages for file in (_LIBRARY / name).rglob("*.py"))
    return key_of([file.read_bytes() for file in files], [version(name) for name in libraries])
