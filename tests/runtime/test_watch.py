import threading
import time
from itertools import pairwise

import numpy as np
import pytest

from miml_core import MIMLClassifier, bag_distances, compare, iter_sweep
from miml_core._runtime import loops, watch
from miml_core._runtime.loops import only_once, steps
from miml_core._runtime.watch import Watch, watching
from tests.brute_force import learnable


class Clock:
    now = 1.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    for module in (loops, watch):
        monkeypatch.setattr(module, "monotonic", clock)
    return clock


def test_the_time_left_follows_from_the_rate_of_nested_loops(clock):
    found, root = [], Watch()
    with root.step():
        for _ in steps(range(4), "Folds"):
            for _ in steps(range(5), "Rounds"):
                clock.now += 2
                found.append((root.look(), root.estimate().seconds))
    assert [left for _, left in found] == pytest.approx(list(range(38, -1, -2)))
    assert {task for (task, _), _ in found} == {"Rounds"}
    assert all(0 < a < b < 1 for a, b in pairwise(share for (_, share), _ in found))


def test_work_done_once_is_not_expected_in_every_fold(clock):
    found, root = [], Watch()
    with root.step():
        for fold in steps(range(10), "Folds"):
            with only_once():
                for _ in steps(range(10 * (fold == 0)), "Distances"):
                    clock.now += 10
                    found.append(root.estimate().seconds)
            clock.now += 1
            found.append(root.estimate().seconds)
    assert found == pytest.approx([*range(90, -1, -10), *range(9, -1, -1)])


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


class Endless(MIMLClassifier):
    threads = []  # noqa: RUF012

    def _fit(self, bags, labels):
        self.threads.append(threading.current_thread())
        while True:
            np.ones(100).sum()

    def _scores(self, bags):
        raise NotImplementedError


def test_progress_comes_in_the_callers_thread_and_may_stop_a_users_own_loop():
    callers = []

    def progress(task, share):
        callers.append(threading.get_ident())
        if len(Endless.threads) == 2:
            raise Enough

    with pytest.raises(Enough):
        compare(learnable(), [Endless()], n_jobs=2, progress=progress)
    assert set(callers) == {threading.get_ident()} and len(Endless.threads) == 2
    for thread in Endless.threads:
        thread.join(30)
        assert not thread.is_alive()


def test_one_distance_matrix_reports_and_stops(monkeypatch):
    monkeypatch.setattr(watch, "_SECONDS_BETWEEN_CALLS", 0)
    tasks = []

    def progress(task, share):
        tasks.append(task)
        if tasks.count("Measuring distances") == 3:
            raise Enough

    with pytest.raises(Enough), watching(progress):
        bag_distances(np.random.default_rng(0).normal(size=(2000, 9, 15)))
    assert loops.current_step() is None


def test_a_sweep_that_is_left_half_read_leaves_nothing_behind():
    shares, before = [], threading.active_count()
    folds = iter_sweep(
        learnable(), algorithm="mimlsvm", progress=lambda _, share: shares.append(share)
    )
    assert next(folds)["fold"][0] == 1 and loops.current_step() is None
    folds.close()
    for _ in range(300):
        time.sleep(0.1 * (threading.active_count() > before))
    assert threading.active_count() <= before and shares == sorted(shares) and shares[0] == 0
