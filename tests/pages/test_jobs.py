import threading
import time

import pytest

from miml_core import compare
from miml_core._runtime.limits import check_memory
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


def gated(key, gate, events, bytes_needed=0):
    def work(_):
        check_memory(bytes_needed, key)
        events.append(key)
        gate.wait(30)
        events.append(f"{key} ends")

    return Task(key, key, work)


def test_visitors_quick_jobs_run_in_the_order_of_their_arrival(board):
    gate, events, names = threading.Event(), [], ["ann", "bob", "cy", "di"]
    claimed = [board.claim(name, "tab", "sweep", [gated(name, gate, events)])[0] for name in names]
    assert list(map(board.ahead_of, claimed)) == [0, 1, 2, 3]
    gate.set()
    claimed[-1].future.result(30)
    assert events == [event for name in names for event in (name, f"{name} ends")]


def test_a_job_that_is_no_longer_young_holds_up_no_other(board, monkeypatch):
    monkeypatch.setattr(jobs, "_YOUNG_WALL_SECONDS", 0.1)
    [long] = board.claim("ann", "tab", "sweep", [endless("a")])
    [quick] = board.claim("bob", "tab", "sweep", [Task("b", "b", lambda _: "quick")])
    assert quick.future.result(30) == "quick" and not long.done


def test_a_job_waits_for_room_in_the_memory_budget_while_small_ones_pass(board, monkeypatch):
    monkeypatch.setenv("MIML_MEMORY_GB", "1")
    gate, events, large = threading.Event(), [], 0.6 * 2**30
    [first] = board.claim("ann", "tab", "first", [gated("first", gate, events, large)])
    while not events:
        time.sleep(0.01)
    [second] = board.claim("ann", "tab", "second", [gated("second", gate, events, large)])
    [small] = board.claim("bob", "tab", "sweep", [Task("c", "c", lambda _: check_memory(9, "c"))])
    monkeypatch.setattr(jobs, "_YOUNG_WALL_SECONDS", 0)
    small.future.result(30)
    assert goes_on(second) and second.lacks_room and not first.done
    gate.set()
    second.future.result(30)
    assert events == ["first", "first ends", "second", "second ends"]


def test_work_that_gets_no_processor_time_is_not_taken_for_long(board):
    def starved(_):
        for _ in steps(range(100), "Counting"):
            time.sleep(0.005)

    [job] = board.claim("ann", "tab", "sweep", [Task("a", "a", starved, patience=0.2)])
    assert job.future.exception(30) is None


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
            sum(range(100_000))

    task = Task("a", "a", work, patience=0.5)
    [job] = board.claim("ann", "tab", "compare", [task])
    assert has_ended(job)
    hold = board.hold_on("ann", task)
    assert not hold.was_stopped and hold.seconds_left > 5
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
