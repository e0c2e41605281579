"""Progress on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from miml_core._runtime.progress import Progress, Watch, silent
from miml_core._runtime.wording import duration
from miml_core.cli import note

_QUIET_SECONDS, _SECONDS_BETWEEN_LINES = 1.0, 10.0
_MEASURED_AFTER_SECONDS, _WORTH_A_NOTE_SECONDS = 2.0, 20.0
_LAYOUT = "{percentage:3.0f}%|{bar:20}| {elapsed} {desc}"


@contextmanager
def progress_bar(advice: str = "", check: Progress = silent) -> Iterator[None]:
    """Follow the work in the block: a bar on a terminal, and in a log a line now and then.

    `advice` is given once if the work turns out long. `check` is called now and then, and may
    raise to end it.
    """
    next_line = _QUIET_SECONDS

    def show(task: str, share: float) -> None:
        nonlocal advice, next_line
        check(task, share)
        left = watch.estimate() if watch.wall_seconds > _MEASURED_AFTER_SECONDS else 0
        words = f"{task}, roughly {duration(left)} left" if left > 1 else task
        if advice and left > _WORTH_A_NOTE_SECONDS:
            bar.clear()
            note(f"this takes roughly {duration(left)}; {advice}")
            advice = ""
        if not bar.disable:
            bar.n = share
            bar.set_description_str(words)
        elif watch.wall_seconds > next_line:
            next_line = watch.wall_seconds + _SECONDS_BETWEEN_LINES
            print(f"{share:.0%} {words}...", file=sys.stderr)

    watch = Watch(show)
    with tqdm(total=1.0, bar_format=_LAYOUT, leave=False, disable=None) as bar, watch.step():
        yield
