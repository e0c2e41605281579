"""Running folds on a Dask cluster, and noticing when it fails."""

import logging
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from itertools import islice
from pickle import loads
from time import monotonic
from typing import TYPE_CHECKING, TypeVar

import cloudpickle

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.parallel import Workers

if TYPE_CHECKING:
    from distributed import Client

T = TypeVar("T")
_CONNECT_SECONDS = 10
# Long enough for a nanny to restart its worker.
_SECONDS_WITHOUT_WORKERS = 10


class ClusterLost(MIMLError):
    """The cluster has failed. The folds that were finished by then are still good."""


def _run_pickled(task: bytes) -> object:
    return loads(task)()


class Cluster:
    """A connected Dask cluster, whose `workers` run folds."""

    def __init__(self, client: "Client", address: str) -> None:
        self._client, self._address, self._last_seen = client, address, monotonic()
        if not (threads := self._threads()):
            raise MIMLError(
                f"The Dask cluster at {address} has no workers. Start one with: dask worker "
                f"{address}"
            )
        self.workers = Workers(threads, self._run)

    def _threads(self) -> int:
        with suppress(OSError, CancelledError):
            if self._client.status == "running":
                return sum(self._client.nthreads(callback_timeout=_CONNECT_SECONDS).values())
        raise ClusterLost(f"The Dask scheduler at {self._address} has stopped answering.")

    def check(self, *_: object) -> None:
        """Raise ClusterLost if the cluster is gone, since Dask would wait for it without end."""
        if self._threads():
            self._last_seen = monotonic()
        elif monotonic() - self._last_seen > _SECONDS_WITHOUT_WORKERS:
            raise ClusterLost(f"The Dask cluster at {self._address} has lost all its workers.")

    def _run(self, tasks: Iterable[Callable[[], T]]) -> Iterator[T]:
        from distributed import as_completed

        # As bytes, so that the scheduler does not open them and load the user's code.
        futures = (
            self._client.submit(_run_pickled, cloudpickle.dumps(task), pure=False) for task in tasks
        )
        try:
            # Each task carries the bags, so only a few are sent ahead.
            for future in (running := as_completed(islice(futures, 2 * self.workers.width))):
                yield future.result()
                running.update(list(islice(futures, 1)))
        except (Exception, CancelledError) as error:
            self._threads()
            raise ClusterLost(
                f"The Dask cluster at {self._address} gave up on a fold: {error}"
            ) from error


@contextmanager
def cluster_at(address: str | None) -> Iterator[Cluster | None]:
    """Connect to the Dask scheduler at an address, if one is given."""
    if not address:
        yield None
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise MIMLError(
            'Dask is an optional extra. In the project folder, run: pip install ".[dask]"'
        ) from error
    # Whatever goes wrong is said in one line of ours.
    for name in list(logging.root.manager.loggerDict):
        if name.partition(".")[0] in ("distributed", "tornado", "asyncio"):
            logging.getLogger(name).disabled = True
    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise MIMLError(f"No Dask scheduler answers at {address}: {error}") from error
    try:
        yield Cluster(client, address)
    finally:
        with suppress(OSError):
            client.close(timeout=1)
