"""How a read reports its progress, and how it is abandoned."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from threading import get_ident
from time import monotonic
from typing import TypeVar

from miml_core._runtime.progress import Progress, silent

T = TypeVar("T")
_SECONDS_BETWEEN_PULSES = 0.25
_ITEMS_BETWEEN_PULSES = 1000


class _Abandoned(BaseException):
    """Carries what the callback raised past the readers, which would take it for a faulty file."""


class Meter:
    """A `Progress` that also serves work which cannot tell how far it has come."""

    def __init__(self, progress: Progress = silent) -> None:
        self._progress, self._thread = progress, get_ident()
        self._task, self._share, self._reported = "Reading the files", 0.0, monotonic()

    def __call__(self, task: str, share: float) -> None:
        self._task, self._share, self._reported = task, min(share, 1.0), monotonic()
        try:
            self._progress(task, self._share)
        except Exception as error:
            raise _Abandoned(error) from None

    def pulse(self) -> None:
        """After a silence, report the last task as a little further on."""
        is_due = monotonic() - self._reported >= _SECONDS_BETWEEN_PULSES
        if is_due and get_ident() == self._thread:  # The callback need not be safe for threads.
            self(self._task, self._share + (1 - self._share) / 20)

    def pulsing(self, items: Sequence[T]) -> Iterator[T]:
        for start in range(0, len(items), _ITEMS_BETWEEN_PULSES):
            self.pulse()
            yield from items[start : start + _ITEMS_BETWEEN_PULSES]


@contextmanager
def abandonable() -> Iterator[None]:
    """Encloses a read, so that its caller gets the very exception that its callback raised."""
    try:
        yield
    except _Abandoned as abandoned:
        raise abandoned.args[0] from None


class MeteredBytes(BytesIO):
    """Reports for a library that has no callback, by how much of the file it has read."""

    def __init__(self, content: bytes, task: str, meter: Meter) -> None:
        super().__init__(content)
        self._task, self._meter, self._size, self._done = task, meter, max(len(content), 1), 0

    def read(self, size: int | None = -1, /) -> bytes:
        self._meter(self._task, self._done / self._size)
        piece = super().read(size)
        self._done += len(piece)
        return piece
