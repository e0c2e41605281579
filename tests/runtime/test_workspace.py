import os

import numpy as np
from sklearn.pipeline import make_pipeline

from miml_core import MIMLkNN, MIMLMetricLearner
from miml_core._runtime import workspace as workspace_module
from miml_core._runtime.cache import Cache
from miml_core._runtime.keys import key_of
from miml_core._runtime.results import trim_results
from miml_core._runtime.workspace import Memory, Workspace


def result(value=1.0):
    return lambda: {"scores": np.full(3, value)}


def test_matrices_never_push_results_out():
    workspace = Workspace()
    workspace.memory.working = Cache(1000)
    workspace.result("fold", result())
    for number in range(5):
        workspace.cached(str(number), lambda: np.zeros(1000))
    assert workspace.has_result("fold") and not workspace.is_cached("0")


def test_results_survive_a_restart_but_not_a_change_of_code(tmp_path, monkeypatch):
    Workspace(folder=tmp_path).result("fold", result(1))
    assert Workspace(folder=tmp_path).result("fold", result(2))["scores"][0] == 1
    monkeypatch.setattr(workspace_module, "code_key", lambda *_: "edited")
    assert not Workspace(folder=tmp_path).has_result("fold")


def test_a_folder_that_cannot_be_written_costs_only_the_saving(tmp_path):
    (tmp_path / "results").write_text("in the way")
    workspace = Workspace(folder=tmp_path / "results")
    workspace.result("fold", result())
    assert workspace.has_result("fold") and "cannot be saved" in workspace.disk_fault


def test_erasing_takes_one_scope_and_what_it_is_still_computing(tmp_path):
    memory = Memory()
    mine, theirs = (Workspace(scope, tmp_path, memory) for scope in ("mine", "theirs"))
    for workspace in (mine, theirs):
        workspace.cached("thumbnail", lambda: b"picture")
        workspace.result("fold", result())
    mine.result("late", lambda: mine.erase() or result()())
    assert not (mine.is_cached("thumbnail") or mine.has_result("fold") or mine.has_result("late"))
    assert theirs.is_cached("thumbnail") and theirs.has_result("fold")
    assert [folder.name for folder in tmp_path.iterdir()] == ["theirs"]


def test_the_oldest_results_make_room_on_disk(tmp_path):
    for age, name in enumerate("abc"):
        (tmp_path / f"{name}.npz").write_bytes(b"x" * 100)
        os.utime(tmp_path / f"{name}.npz", (0, 1000 - age))
    trim_results(tmp_path, 250)
    assert sorted(file.stem for file in tmp_path.iterdir()) == ["a", "b"]


def test_different_things_get_different_keys_and_equal_things_one():
    large = np.zeros(10**6)
    changed = large.copy()
    changed[123_457] = 1
    things = [
        *(
            1,
            1.0,
            "1",
            True,
            b"1",
            None,
            [1],
            [[1]],
            [1, 1],
            {"a": 1},
            ["a", 1],
            ["ab", ""],
            ["a", "b"],
        ),
        *(large, changed, large.reshape(2, -1), MIMLkNN(), MIMLkNN(r=3), lambda: 1, lambda: 2),
        *(make_pipeline(MIMLMetricLearner(n), MIMLkNN()) for n in (1, 2)),
    ]
    assert len(set(map(key_of, things))) == len(things)
    assert key_of({"a": 1, "b": np.int64(2)}, MIMLkNN()) == key_of({"b": 2, "a": 1}, MIMLkNN())
