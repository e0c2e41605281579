import os
import threading
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
import psutil
import pytest

from miml_core import (
    LabelPrior,
    MIMLClassifier,
    bag_distances,
    compare,
    iter_sweep,
    predict,
    sweep,
)
from miml_core._runtime import progress as progress_module
from miml_core._runtime.parallel import in_threads
from miml_core._runtime.progress import Watch, current_step, only_once, steps, watching
from tests.brute_force import learnable


class Clock:
    now = 1.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(progress_module, "monotonic", clock)
    return clock


def test_the_time_left_follows_from_the_rate_of_nested_loops(clock):
    estimates, root = [], Watch()
    with root.step():
        for _ in steps(range(4), "Folds"):
            for _ in steps(range(5), "Rounds"):
                clock.now += 2
                estimates.append((root.look(), root.estimate()))
    assert [left for _, left in estimates] == pytest.approx(list(range(38, -1, -2)))
    assert {task for (task, _), _ in estimates} == {"Rounds"}
    assert all(0 < a < b < 1 for a, b in pairwise(share for (_, share), _ in estimates))


def test_work_done_once_is_not_expected_in_every_fold(clock):
    estimates, root = [], Watch()
    with root.step():
        for fold in steps(range(10), "Folds"):
            with only_once():
                for _ in steps(range(10 if fold == 0 else 0), "Distances"):
                    clock.now += 10
                    estimates.append(root.estimate())
            clock.now += 1
            estimates.append(root.estimate())
    assert estimates == pytest.approx([*range(90, -1, -10), *range(9, -1, -1)])


def test_a_queue_and_an_unmeasured_start_leave_most_of_the_bar(clock):
    shares, root = [0], Watch()
    clock.now += 600
    with root.step():
        for _ in range(30):
            clock.now += 0.1
            shares.append(root.look()[1])
    assert all(a < b < 0.1 for a, b in pairwise(shares))


class Enough(Exception):
    pass


def test_threads_give_results_in_order_whichever_ends_first():
    second_is_done = threading.Event()
    works = [lambda: second_is_done.wait() and "first", lambda: second_is_done.set() or "second"]
    assert in_threads(works, "Working", width=2) == ["first", "second"]


def test_an_error_in_one_thread_stops_the_others():
    def endless():
        while True:
            progress_module.check()

    with pytest.raises(ZeroDivisionError):
        in_threads([endless, lambda: 1 / 0, endless], "Working", width=2)


class Endless(MIMLClassifier):
    """Leaves a file named for its process in `folder`."""

    def __init__(self, folder="", is_stubborn=False):
        self.folder, self.is_stubborn = folder, is_stubborn

    def _fit(self, bags, labels):
        note = Path(self.folder, str(os.getpid()))
        try:
            note.write_text("begun")
            while True:
                np.ones(100).sum()
        finally:
            note.write_text("cleaned up")
            if self.is_stubborn:
                time.sleep(3600)

    def _scores(self, bags):
        raise NotImplementedError


RUNS = {
    "compare": (2, lambda model, **rest: compare(learnable(), [model], n_jobs=2, **rest)),
    "sweep": (
        1,
        lambda m, **rest: sweep(
            learnable(), algorithm=m, grid={"folder": [m.folder]}, n_jobs=1, **rest
        ),
    ),
    "predict": (1, lambda model, **rest: predict(learnable(), learnable(3), model, **rest)),
}


@pytest.mark.parametrize("name", RUNS)
@pytest.mark.slow
def test_progress_may_stop_a_users_own_loop_whose_finally_block_still_runs(name, tmp_path):
    callers, (n_at_once, run) = [], RUNS[name]

    def progress(task, share):
        callers.append(threading.get_ident())
        if len(list(tmp_path.iterdir())) == n_at_once:
            raise Enough

    with pytest.raises(Enough):
        run(Endless(str(tmp_path), is_stubborn=name == "predict"), progress=progress)
    assert set(callers) == {threading.get_ident()}
    processes = [int(file.name) for file in tmp_path.iterdir()]
    for _ in range(300):
        if any(map(psutil.pid_exists, processes)):
            time.sleep(0.1)
    assert not any(map(psutil.pid_exists, processes))
    assert [file.read_text() for file in tmp_path.iterdir()] == ["cleaned up"] * n_at_once


def test_code_that_cannot_be_sent_to_a_process_runs_here():
    lock = threading.Lock()

    class Locking(LabelPrior):
        def _fit(self, bags, labels):
            with lock:
                super()._fit(bags, labels)

    assert len(compare(learnable(), [Locking()], folds=2, progress=lambda *_: None)) == 2


def test_one_distance_matrix_reports_and_stops(monkeypatch):
    monkeypatch.setattr(progress_module, "_SECONDS_BETWEEN_CALLS", 0)
    tasks = []

    def progress(task, share):
        tasks.append(task)
        if tasks.count("Measuring distances") == 3:
            raise Enough

    with pytest.raises(Enough), watching(progress):
        bag_distances(np.random.default_rng(0).normal(size=(2000, 9, 15)))
    assert current_step() is None


def test_a_sweep_that_is_left_half_read_leaves_nothing_behind():
    shares, before = [], threading.active_count()
    folds = iter_sweep(
        learnable(), algorithm="mimlsvm", progress=lambda _, share: shares.append(share)
    )
    assert next(folds)["fold"][0] == 1 and current_step() is None
    folds.close()
    for _ in range(300):
        if threading.active_count() > before:
            time.sleep(0.1)
    assert threading.active_count() <= before and shares == sorted(shares) and shares[0] == 0
