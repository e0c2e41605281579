"""Holding BLAS to one thread, safely when several visitors compute at once."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_holders = 0
_limit = ExitStack()


@lru_cache(maxsize=1)
def _controller(n_modules: int) -> ThreadpoolController:
    """Find the BLAS libraries. That takes milliseconds, and only an import can add one."""
    return ThreadpoolController()


@contextmanager
def single_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread within the block.

    Our own threads fill the cores, and results must not depend on BLAS's thread count.
    The limit is process-wide, so holders are counted: the first sets it and the last lifts it.
    """
    global _holders
    with _lock:
        if _holders == 0:
            _limit.enter_context(_controller(len(sys.modules)).limit(limits=1, user_api="blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if _holders == 0:
                _limit.close()
