"""Where computed things are kept.

Working values, such as distance matrices, are large and can be made again. Results are small and
took long. Each kind has a cache of its own, so neither pushes the other out, and results can go to
disk as well.
"""

import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TypeVar

from miml_core._runtime.cache import Cache
from miml_core._runtime.context import setting
from miml_core._runtime.files import data_dir
from miml_core._runtime.keys import code_key, key_of
from miml_core._runtime.results import (
    DISK_BUDGET_BYTES,
    Arrays,
    read_result,
    trim_results,
    write_result,
)

T = TypeVar("T")
PUBLIC = "public"
WORKING_BUDGET_BYTES = 600 * 2**20
RESULTS_BUDGET_BYTES = 200 * 2**20
# A stored result is outdated by an edit to these packages of ours, or an update of these libraries.
_RESULT_CODE = (
    ("datasets", "neighbors", "models", "evaluation", "explain", "labelling"),
    ("numpy", "scipy", "scikit-learn"),
)
_active: ContextVar["Workspace | None"] = ContextVar("workspace", default=None)
active_workspace = _active.get


class Memory:
    """The caches that workspaces share, so that the budgets hold for all of them together."""

    def __init__(self) -> None:
        self.working = Cache(WORKING_BUDGET_BYTES)
        self.results = Cache(RESULTS_BUDGET_BYTES)
        self.erased_scopes: set[str] = set()
        self.disk_fault = ""
        self.bytes_until_trim = 0


@dataclass(frozen=True)
class Workspace:
    """Keeps computed values under keys from `key_of`. Threads share them, so never change one.

    Parameters
    ----------
    scope : str
        Whose values these are. Scopes share nothing, and can be erased one by one.
    folder : Path, optional
        Where results outlive the process.
    memory : Memory
        The caches to use. By default the workspace has its own.
    """

    scope: str = PUBLIC
    folder: Path | None = None
    memory: Memory = field(default_factory=Memory)

    def __reduce__(self) -> tuple:
        # Sent to a worker, it uses that worker's memory, which the worker's tasks then share.
        return process_workspace, (self.scope, False)

    def active(self) -> AbstractContextManager:
        """Make estimators in this thread keep their distances here, within a `with` block."""
        return setting(_active, self)

    def cached(self, key: str, compute: Callable[[], T]) -> T:
        """Return a working value. Threads that ask at once wait for one computation."""
        return self._get(self.memory.working, key, compute)

    def is_cached(self, key: str) -> bool:
        return (self.scope, key) in self.memory.working

    def result(self, key: str, compute: Callable[[], Arrays]) -> Arrays:
        """Return a result from memory or from disk, or else compute and store it."""
        return self._get(
            self.memory.results, key, lambda: self._read(key) or self._write(key, compute())
        )

    def has_result(self, key: str) -> bool:
        """Tell whether a result is stored. One that is on disk is brought into memory."""
        if (self.scope, key) in self.memory.results:
            return True
        arrays = self._read(key)
        return arrays is not None and bool(self.result(key, lambda: arrays))

    @property
    def disk_fault(self) -> str:
        """The reason why results are in memory only, if the last one could not be written."""
        return self.memory.disk_fault if self.folder else ""

    def erase(self) -> None:
        """Forget the scope for good, including whatever is still being computed for it."""
        self.memory.erased_scopes.add(self.scope)
        self.memory.working.discard(self.scope)
        self.memory.results.discard(self.scope)
        if self.folder:
            shutil.rmtree(self.folder / self.scope, ignore_errors=True)

    def _get(self, values: Cache, key: str, compute: Callable[[], T]) -> T:
        value = values.get((self.scope, key), compute)
        if self.scope in self.memory.erased_scopes:
            self.erase()
        return value

    def _file_name(self, key: str) -> str:
        return f"{self.scope}/{key_of(code_key(*_RESULT_CODE), key)}.npz"

    def _read(self, key: str) -> Arrays | None:
        return read_result(self.folder / self._file_name(key)) if self.folder else None

    def _write(self, key: str, arrays: Arrays) -> Arrays:
        if self.folder is None:
            return arrays
        memory = self.memory
        try:
            write_result(self.folder / self._file_name(key), arrays)
            memory.disk_fault = ""
            memory.bytes_until_trim -= sum(array.nbytes for array in arrays.values())
            if memory.bytes_until_trim < 0:
                memory.bytes_until_trim = DISK_BUDGET_BYTES // 20
                trim_results(self.folder)
        except OSError as error:
            memory.disk_fault = (
                f"Results cannot be saved in {self.folder} ({error.strerror}), so they last only "
                "while this program runs. Set MIML_DATA_DIR to a folder that can be written."
            )
        return arrays


_process_memory = cache(Memory)


def process_workspace(scope: str = PUBLIC, on_disk: bool = True) -> Workspace:
    """Make a workspace on the memory that this whole process shares."""
    return Workspace(scope, data_dir() / "results" if on_disk else None, _process_memory())
