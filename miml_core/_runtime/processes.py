"""Running foreign code, which never checks for a stop, in a process that can be ended."""

import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from pickle import loads
from time import sleep
from traceback import walk_tb
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from miml_core._runtime.progress import Stopped, check, current_watch

if TYPE_CHECKING:
    from joblib.externals.loky import ProcessPoolExecutor

T = TypeVar("T")
_POLL_SECONDS = 0.05
_SECONDS_TO_CLEAN_UP = 0.7
_IDLE_SECONDS = 60
_lock = threading.Lock()


class Processes:
    """Worker processes, each started when a thread needs one and then kept for the next call."""

    def __init__(self) -> None:
        self._idle: list[ProcessPoolExecutor] = []

    def run(self, pickled_work: bytes) -> Any:
        """Call the work in a worker, which is ended if the work is stopped or fails."""
        from joblib.externals.loky import ProcessPoolExecutor

        with _lock:
            idle = self._idle.pop() if self._idle else None
        worker = idle or ProcessPoolExecutor(
            1, timeout=_IDLE_SECONDS, initializer=_start_worker, initargs=(os.getpid(),)
        )
        pid = future = None
        try:
            pid = _wait_for(worker.submit(os.getpid))
            future = worker.submit(_run, pickled_work)
            result = _wait_for(future)
        except BaseException:
            if pid and future and not future.done():
                # Asked first, so that the code's `finally` blocks run.
                with suppress(OSError):
                    os.kill(pid, signal.SIGTERM)
                wait([future], _SECONDS_TO_CLEAN_UP)
            worker.shutdown(wait=False, kill_workers=True)
            raise
        self._idle.append(worker)
        return result

    def close(self) -> None:
        while self._idle:
            self._idle.pop().shutdown(wait=False, kill_workers=True)


def stoppable(work: Callable[[], T]) -> T:
    """Run `work` in a process if a watch might stop it. Otherwise, run it here.

    A watch's processes end with it, so that the next run imports the code afresh.
    """
    import cloudpickle

    watch = current_watch()
    if watch is None:
        return work()
    try:
        pickled = cloudpickle.dumps(work)
    except Exception:  # It holds a lock or an open file, so it stops only between folds.
        pickled = None
    if pickled is None:
        return work()
    with _lock:
        if watch.processes is None:
            watch.processes = Processes()
            watch.resources.callback(watch.processes.close)
    return watch.processes.run(pickled)


def places_of(error: BaseException) -> list[tuple[str, str, int]]:
    """List the module, file and line of each call that an error passed, in any process."""
    here = [
        # Code that was sent to a worker has lost its file's name, but its module has not.
        (frame.f_globals.get("__name__", ""), frame.f_globals.get("__file__", ""), line)
        for frame, line in walk_tb(error.__traceback__)
    ]
    return here + getattr(error, "places_in_worker", [])


def _wait_for(future: Future[T]) -> T:
    while not wait([future], _POLL_SECONDS).done:
        check()
        if watch := current_watch():
            watch.processor_seconds += _POLL_SECONDS  # the worker's, as far as we can tell
    return future.result()


def _start_worker(parent: int) -> None:
    def stop(*_: object) -> NoReturn:
        raise Stopped

    def end_with_the_parent() -> None:
        while os.getppid() == parent:
            sleep(1)
        os.kill(os.getpid(), signal.SIGKILL)

    signal.signal(signal.SIGTERM, stop)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to pass on
    if os.name == "posix":  # elsewhere, a parent's end does not change its number
        threading.Thread(target=end_with_the_parent, daemon=True).start()


def _run(pickled_work: bytes) -> object:
    try:
        return loads(pickled_work)()
    except BaseException as error:
        vars(error)["places_in_worker"] = places_of(error)
        raise
