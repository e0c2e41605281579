"""A memory-bounded cache that computes equal requests once, however many threads ask."""

import logging
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeVar

import numpy as np

from miml_core._runtime.loops import check

T = TypeVar("T")
_BYTES_AN_OBJECT = 100
_log = logging.getLogger(__name__)


class Cache:
    """Drops the least recently used values first. Values are shared: treat them as read-only."""

    def __init__(self, budget_bytes: int) -> None:
        self.budget_bytes = budget_bytes
        self.used_bytes = 0
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._running: dict[Hashable, threading.Event] = {}
        self._lock = threading.Lock()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._entries

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        """If the thread computing `key` fails or is abandoned, one that waited takes over."""
        while True:
            with self._lock:
                if key in self._entries:
                    self._entries.move_to_end(key)
                    return self._entries[key][0]
                running = self._running.get(key)
                if running is None:
                    self._running[key] = threading.Event()
                    break
            while not running.wait(0.1):
                check()
        try:
            value = compute()
            self._store(key, value)
            _log.debug("computed %r", key)
            return value
        finally:
            with self._lock:
                self._running.pop(key).set()

    def discard(self, unwanted: Callable[[Any], bool]) -> None:
        """Drop the values whose keys are `unwanted`."""
        with self._lock:
            for key in list(filter(unwanted, self._entries)):
                self.used_bytes -= self._entries.pop(key)[1]

    def _store(self, key: Hashable, value: Any) -> None:
        size = _bytes_held(value, set())
        with self._lock:
            self._entries[key] = value, size
            self.used_bytes += size
            while self.used_bytes > self.budget_bytes and len(self._entries) > 1:
                self.used_bytes -= self._entries.popitem(last=False)[1][1]


def _bytes_held(value: Any, seen: set[int]) -> int:
    if id(value) in seen or isinstance(value, Cache | type) or callable(value):
        return 0
    seen.add(id(value))
    if isinstance(value, np.ndarray):
        return value.nbytes + _BYTES_AN_OBJECT
    if isinstance(value, bytes | str):
        return len(value) + _BYTES_AN_OBJECT
    if hasattr(value, "memory_usage"):
        return int(np.sum(value.memory_usage(deep=True)))
    if isinstance(value, Mapping):
        parts = list(value.values())
    elif isinstance(value, list | tuple):
        parts = list(value)
    else:
        parts = list(getattr(value, "__dict__", {}).values())
    return _BYTES_AN_OBJECT + sum(_bytes_held(part, seen) for part in parts)
