"""Running folds on a Dask cluster, and noticing when it fails."""

import logging
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from time import monotonic
from typing import Any

from joblib import parallel_config

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.progress import Progress, silent

_CONNECT_SECONDS = 10
# Long enough for a nanny to restart its worker.
_SECONDS_WITHOUT_WORKERS = 10


class ClusterLost(MIMLError):
    """What has been finished by then is still good."""


class _Connection:
    def __init__(self, client: Any, address: str) -> None:
        self.client, self.address, self._last_seen = client, address, monotonic()

    def has_workers(self) -> bool:
        try:
            if self.client.status == "running":
                return bool(self.client.nthreads(callback_timeout=_CONNECT_SECONDS))
        except (OSError, CancelledError):
            pass
        raise ClusterLost(f"The Dask scheduler at {self.address} has stopped answering.")

    def check(self, *_: object) -> None:
        if self.has_workers():
            self._last_seen = monotonic()
        elif monotonic() - self._last_seen > _SECONDS_WITHOUT_WORKERS:
            raise ClusterLost(f"The Dask cluster at {self.address} has lost all its workers.")


@contextmanager
def cluster(address: str | None) -> Iterator[Progress]:
    """Within the block, folds run on the cluster at this address, if there is one.

    It gives a check to call now and then, which raises `ClusterLost` if need be.
    """
    if not address:
        yield silent
        return
    connection = _Connection(_client(address), address)
    try:
        if not connection.has_workers():
            raise MIMLError(
                f"The Dask cluster at {address} has no workers. Start one with: dask worker "
                f"{address}"
            )
        with parallel_config(backend=_backend()):
            yield connection.check
    except MIMLError:
        raise
    except Exception as error:  # Dask reports a lost scheduler or worker as any of several types.
        connection.has_workers()
        raise ClusterLost(f"The Dask cluster at {address} gave up on a fold: {error}") from error
    finally:
        with suppress(OSError):
            connection.client.close(timeout=1)


def _client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise MIMLError(
            'Dask is an optional extra. In the project folder, run: pip install ".[dask]"'
        ) from error
    # Whatever goes wrong is said in one line of ours.
    for name in ("distributed", "tornado", "asyncio"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    try:
        return Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise MIMLError(f"No Dask scheduler answers at {address}: {error}") from error


def _backend() -> Any:
    from joblib._dask import DaskDistributedBackend

    class Remote(DaskDistributedBackend):
        def effective_n_jobs(self, n_jobs: int) -> int:
            """Given one thread, joblib would run the folds here and not on the cluster."""
            return max(2, super().effective_n_jobs(n_jobs))

    return Remote()
