"""A memory-bounded cache that computes equal requests once, however many threads ask."""

import logging
import threading
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from operator import itemgetter
from types import ModuleType
from typing import Any, TypeVar

import numpy as np
from cachetools import LRUCache

from miml_core._runtime.progress import check

T = TypeVar("T")
_BYTES_AN_OBJECT = 100
_log = logging.getLogger(__name__)


class Cache:
    """Drops the least recently used values first. Values are shared: treat them as read-only."""

    def __init__(self, budget_bytes: int) -> None:
        self._values: LRUCache[Hashable, tuple[Any, int]] = LRUCache(budget_bytes, itemgetter(1))
        self._running: dict[Hashable, threading.Event] = {}
        self._lock = threading.Lock()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._values

    def peek(self, key: Hashable) -> Any:
        with self._lock:
            return self._values.get(key, (None,))[0]

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        """If the thread that computes `key` fails or is stopped, one that waited takes over."""
        while True:
            with self._lock:
                if key in self._values:
                    return self._values[key][0]
                if (running := self._running.get(key)) is None:
                    self._running[key] = threading.Event()
                    break
            while not running.wait(0.1):
                check()
        try:
            value = compute()
            # A value past the budget is kept alone, since whoever asked will ask again.
            size = min(bytes_held(value), int(self._values.maxsize))
            with self._lock:
                self._values[key] = value, size
            _log.debug("computed %r", key)
            return value
        finally:
            with self._lock:
                self._running.pop(key).set()

    def discard(self, unwanted: Callable[[Any], bool]) -> None:
        """Drop the values whose keys are `unwanted`."""
        with self._lock:
            for key in list(filter(unwanted, self._values)):
                del self._values[key]


def bytes_held(value: Any) -> int:
    """Estimate the memory of a value and of all that it refers to."""
    # The objects themselves are kept, so that no short-lived one passes its id on.
    seen: dict[int, Any] = {}
    waiting, total = [value], 0
    while waiting:
        one = waiting.pop()
        if type(one) in (float, int):
            total += _BYTES_AN_OBJECT
            continue
        if id(one) in seen or isinstance(one, Cache | ModuleType) or callable(one):
            continue
        seen[id(one)], total = one, total + _BYTES_AN_OBJECT
        if isinstance(one, np.ndarray):
            total += one.nbytes
            waiting += one.ravel().tolist() if one.dtype.hasobject else []
        elif isinstance(one, bytes | str):
            total += len(one)
        elif hasattr(one, "memory_usage"):
            total += int(np.sum(one.memory_usage(deep=True)))
        elif isinstance(one, Mapping):
            waiting += one.values()
        elif isinstance(one, list | tuple | set | frozenset):
            waiting += one
        elif hasattr(one, "__dict__"):
            waiting += vars(one).values()
        else:  # a compiled object, such as a decision tree, shows its arrays only as its state
            with suppress(TypeError):
                waiting.append(one.__getstate__())
    return total
