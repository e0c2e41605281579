"""Progress on standard error."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

from tqdm import tqdm

from miml_core._runtime.progress import Progress, Watch, silent
from miml_core._runtime.wording import duration
from miml_core.cli import note

_ROUND_SECONDS, _QUIET_SECONDS, _SECONDS_BETWEEN_LINES = 0.2, 1.0, 10.0
_MEASURED_AFTER_SECONDS, _WORTH_A_NOTE_SECONDS = 2.0, 20.0


@contextmanager
def progress_bar(advice: str = "", check: Progress = silent) -> Iterator[None]:
    """Follow the work in the block: a bar on a terminal, and in a log a line now and then.

    `advice` is given once if the work turns out long. `check` is called now and then, and may
    raise to end it.
    """
    watch, is_over = Watch(check), threading.Event()
    ticker = threading.Thread(target=_show, args=(watch, is_over.wait, advice), daemon=True)
    ticker.start()
    try:
        with watch.step():
            yield
    finally:
        is_over.set()
        ticker.join()


def _show(watch: Watch, is_over: Callable[[float], bool], advice: str) -> None:
    start = monotonic()
    next_line = start + _QUIET_SECONDS
    layout = "{percentage:3.0f}%|{bar:20}| {elapsed} {desc}"
    with tqdm(total=1.0, bar_format=layout, leave=False, disable=None) as bar:
        while not is_over(_ROUND_SECONDS):
            (task, share), left = watch.look(), watch.estimate()
            is_measured = monotonic() - start > _MEASURED_AFTER_SECONDS and left > 1
            words = f"{task}, roughly {duration(left)} left" if is_measured else task
            if advice and is_measured and left > _WORTH_A_NOTE_SECONDS:
                bar.clear()
                note(f"this takes roughly {duration(left)}; {advice}")
                advice = ""
            if not bar.disable:
                bar.n = share
                bar.set_description_str(words)
            elif monotonic() > next_line:
                next_line = monotonic() + _SECONDS_BETWEEN_LINES
                print(f"{share:.0%} {words}...", file=sys.stderr)
