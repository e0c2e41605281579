"""Arrow and NumPy release the GIL, so a table's blocks can be worked on side by side."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from miml_core._runtime.errors import MIMLError

T = TypeVar("T")
R = TypeVar("R")
_THREADS = 2


def overlapped(work: Callable[[T], R], blocks: Iterable[T]) -> Iterator[R]:
    """Like `map`. Only a few blocks are under way at a time, so that a stop is quick."""
    pending: deque[Future[R]] = deque()
    pool = ThreadPoolExecutor(_THREADS)
    try:
        for block in blocks:
            pending.append(pool.submit(work, block))
            if len(pending) > _THREADS:
                yield pending.popleft().result()
    except MIMLError:  # As with `map`, the results before a faulty block come first.
        yield from (future.result() for future in pending)
        raise
    else:
        yield from (future.result() for future in pending)
        pool.shutdown()
    finally:
        # An abandoned generator is closed wherever it is collected, which must not block.
        pool.shutdown(wait=False, cancel_futures=True)
