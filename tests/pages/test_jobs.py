import time

import pytest

from miml_core import compare
from miml_core._runtime.progress import Stopped, report, steps
from pages.server import jobs
from pages.server.jobs import QUICK, SLOW, JobBoard, Task
from tests.brute_force import learnable
from tests.runtime.test_progress import Endless


@pytest.fixture
def board(monkeypatch):
    monkeypatch.setattr(jobs, "_ROUND_SECONDS", 0.05)
    board = JobBoard()
    for visitor in ("ann", "bob"):
        board.open_tab(visitor, "tab")
    yield board
    board.close()


def endless(key, lane=QUICK, **options):
    def work(_):
        while True:
            report("Working", 0.5)
            time.sleep(0.01)

    return Task(key, key, work, lane, **options)


def has_ended(job):
    return isinstance(job.future.exception(30), Stopped)


def goes_on(job):
    time.sleep(3 * jobs._ROUND_SECONDS)
    return not (job.done or job.watch.is_stopped)


def test_equal_tasks_share_a_job_which_ends_with_the_last_who_wants_it(board):
    [job], [same] = (board.claim(name, "tab", "sweep", [endless("a")]) for name in ("ann", "bob"))
    assert job is same
    board.stop("ann")
    assert goes_on(job) and board.running("ann") == [] and board.running("bob") == [job]
    assert board.hold_on("ann", job.task).was_stopped and not board.hold_on("bob", job.task)
    board.stop("bob")
    assert has_ended(job)


def test_a_visitor_knows_how_many_others_wait_for_quick_work(board):
    board.claim("ann", "tab", "sweep", [endless("a")])
    board.claim("bob", "tab", "sweep", [endless("b", SLOW)])
    assert (board.others_waiting("ann"), board.others_waiting("bob")) == (0, 1)


def test_a_new_task_ends_the_old_one_of_the_same_purpose_only(board):
    [old] = board.claim("ann", "tab", "sweep", [endless("a")])
    [other] = board.claim("ann", "tab", "compare", [endless("b")])
    [new] = board.claim("ann", "tab", "sweep", [endless("c")])
    assert has_ended(old) and set(board.running("ann")) == {other, new}
    assert goes_on(board.claim("ann", "tab", "sweep", [endless("a")])[0])


def test_two_tabs_of_a_browser_do_not_end_each_others_work(board):
    board.open_tab("ann", "second")
    [first] = board.claim("ann", "tab", "sweep", [endless("a")])
    board.claim("ann", "second", "sweep", [endless("b")])
    assert goes_on(first)


def test_work_survives_a_reload_but_not_leaving(board, monkeypatch):
    [job] = board.claim("ann", "tab", "compare", [endless("a")])
    board.close_tab("ann", "tab")
    board.open_tab("ann", "reloaded")
    monkeypatch.setattr(jobs, "GRACE_SECONDS", 0)
    assert goes_on(job) and board.running("ann") == [job]
    board.close_tab("ann", "reloaded")
    assert has_ended(job)


def test_slow_jobs_queue_and_quick_ones_pass_them(board):
    [first] = board.claim("ann", "tab", "compare", [endless("a", SLOW)])
    [second] = board.claim("bob", "tab", "compare", [Task("b", "b", lambda _: "slow", SLOW)])
    [quick] = board.claim("bob", "tab", "sweep", [Task("c", "c", lambda _: "quick")])
    assert quick.future.result(30) == "quick" and not second.done
    board.stop("ann")
    assert has_ended(first) and second.future.result(30) == "slow"


def test_a_failure_is_kept_until_the_visitor_asks_again(board):
    tries = []
    task = Task("a", "a", lambda _: tries.append(1) or 1 / (len(tries) - 1))
    for _ in range(2):
        assert board.claim("ann", "tab", "get", [task])[0].future.exception(30)
    board.approve("ann", [task])
    assert board.claim("ann", "tab", "get", [task])[0].future.result(30) == 1


def test_abandoning_a_scope_ends_its_jobs_alone(board):
    mine, public = board.claim("ann", "tab", "sweep", [endless("a", scope="own"), endless("a")])
    board.abandon("own")
    assert has_ended(mine) and goes_on(public)


def test_a_claims_jobs_take_turns(board):
    first, second = board.claim(
        "ann", "tab", "compare", [endless("a"), Task("b", "b", lambda _: 1)]
    )
    assert goes_on(first) and not second.done
    board.claim("ann", "tab", "compare", [second.task])
    assert second.future.result(30) == 1


def test_work_that_proves_long_is_held_until_it_is_approved(board):
    def work(_):
        for _ in steps(range(100_000), "Counting"):
            time.sleep(0.01)

    task = Task("a", "a", work, patience=5)
    [job] = board.claim("ann", "tab", "compare", [task])
    assert has_ended(job)
    hold = board.hold_on("ann", task)
    assert not hold.was_stopped and hold.estimate.seconds > 900
    board.approve("ann", [task])
    [again] = board.claim("ann", "tab", "compare", [task])
    assert (
        again.lane == SLOW and goes_on(again) and goes_on(again) and not board.hold_on("ann", task)
    )


@pytest.mark.slow
def test_code_that_never_checks_is_stopped_too(board, tmp_path):
    def work(_):
        compare(learnable(), [Endless(str(tmp_path))], n_jobs=1)

    [job] = board.claim("ann", "tab", "compare", [Task("a", "a", work)])
    while not (job.done or any(tmp_path.iterdir())):
        time.sleep(0.05)
    assert goes_on(job)
    board.stop("ann")
    assert has_ended(job) and job.future.exception().__traceback__ is None
    assert [file.read_text() for file in tmp_path.iterdir()] == ["cleaned up"]
