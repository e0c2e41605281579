"""A memory-bounded cache that computes equal requests once, however many threads ask."""

import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from operator import itemgetter
from types import ModuleType
from typing import TypeVar

import numpy as np
from cachetools import LRUCache

from miml_core._runtime.progress import check

T = TypeVar("T")
ScopedKey = tuple[str, str]
"""Whose value it is, and the digest of what it was computed from."""

_BYTES_PER_OBJECT = 100


class Cache:
    """Drops the least recently used values first. Values are shared: treat them as read-only."""

    def __init__(self, budget_bytes: int) -> None:
        # Each entry is a value and its size.
        self._entries: LRUCache = LRUCache(budget_bytes, itemgetter(1))
        self._running: dict[ScopedKey, threading.Event] = {}
        self._lock = threading.Lock()

    def __contains__(self, key: ScopedKey) -> bool:
        return key in self._entries

    def get(self, key: ScopedKey, compute: Callable[[], T]) -> T:
        """Return the value for `key`, and compute it unless another thread is doing so.

        If that thread fails or is stopped, one that waited takes over.
        """
        while True:
            with self._lock:
                if key in self:
                    return self._entries[key][0]
                finished = self._running.get(key)
                if finished is None:
                    self._running[key] = threading.Event()
                    break
            while not finished.wait(0.1):
                check()
        try:
            value = compute()
            # A value past the budget is kept alone, since whoever asked will ask again.
            size = min(bytes_held(value), self._entries.maxsize)
            with self._lock:
                self._entries[key] = value, size
            return value
        finally:
            with self._lock:
                self._running.pop(key).set()

    def discard(self, scope: str) -> None:
        """Drop all values of one scope."""
        with self._lock:
            for key in list(self._entries):
                if key[0] == scope:
                    del self._entries[key]


def bytes_held(value: object) -> int:
    """Estimate the memory of a value and of all that it refers to."""
    # The objects themselves are kept, so that no short-lived one passes its id on.
    seen = {}
    waiting, total = [value], 0
    while waiting:
        item = waiting.pop()
        if id(item) in seen or isinstance(item, Cache | ModuleType) or callable(item):
            continue
        seen[id(item)] = item
        total += _BYTES_PER_OBJECT
        if isinstance(item, np.ndarray):
            total += item.nbytes
            if item.dtype.hasobject:
                waiting += item.flat
        elif isinstance(item, float | int):
            continue
        elif isinstance(item, bytes | str):
            total += len(item)
        elif hasattr(item, "memory_usage"):
            total += int(np.sum(item.memory_usage(deep=True)))
        elif isinstance(item, Mapping):
            waiting += item.values()
        elif isinstance(item, list | tuple | set | frozenset):
            waiting += item
        elif hasattr(item, "__dict__"):
            waiting += vars(item).values()
        else:  # A compiled object, such as a decision tree, shows its arrays only as its state.
            with suppress(TypeError):
                waiting.append(item.__getstate__())
    return total
