"""Giving a context variable a value for the length of a `with` block."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


@contextmanager
def setting(variable: ContextVar, value: object) -> Iterator[None]:
    """Set `variable` within the block, and then give it back the value that it had."""
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)
