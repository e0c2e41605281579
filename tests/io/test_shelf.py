import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest

from miml_core import MIMLError
from miml_core._runtime.hosting import HOSTING
from miml_core.io import shelf as shelf_module
from miml_core.io.shelf import Shelf, delete_expired
from tests.brute_force import learnable

DATA = replace(learnable(), name="survey")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("MIML_DATA_DIR", str(tmp_path))
    monkeypatch.setattr(shelf_module, "_in_memory", {})
    return tmp_path


def files(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def compute(stored):
    stored.workspace.result("fold", lambda: {"scores": np.ones(2)})


def test_a_set_comes_back_in_another_process_for_its_owner_alone(folder):
    stored = Shelf("ann's secret").add(DATA, ["survey.csv"])
    script = (
        "import sys; from miml_core.io.shelf import Shelf;"
        "print([s.load().digest for s in Shelf(sys.argv[1]).sets().values()])"
    )
    found = subprocess.check_output([sys.executable, "-c", script, "ann's secret"], text=True)
    assert found.strip() == str([DATA.digest])
    assert Shelf("ann's secret").sets() == {stored.id: stored}
    assert Shelf("*").sets() == Shelf("bob's secret").sets() == {}
    assert not any(
        b"secret" in path.read_bytes() + bytes(path.name, "utf-8") for path in files(folder)
    )


def test_deleting_leaves_nothing(folder):
    stored = Shelf("ann").add(DATA, [])
    compute(stored)
    stored.delete()
    assert (
        not files(folder) and not Shelf("ann").sets() and not stored.workspace.is_cached("dataset")
    )


def test_the_quota_refuses_and_deletes_nothing(monkeypatch):
    size = Shelf("ann").add(DATA, []).size
    monkeypatch.setattr(HOSTING, "upload_quota_mb", 4.5 * size / 1e6)
    for _ in range(3):
        Shelf("ann").add(DATA, [])
    with pytest.raises(MIMLError, match="Delete one under Your sets"):
        Shelf("ann").add(DATA, [])
    assert len(Shelf("ann").sets()) == 4
    monkeypatch.setattr(shelf_module, "QUOTAS_A_SERVER", 1)
    with pytest.raises(MIMLError, match="server has no room"):
        Shelf("bob").add(DATA, [])


def test_a_set_expires_unless_it_is_used(folder, monkeypatch):
    used, unused = (Shelf(name).add(DATA, []) for name in ("ann", "bob"))
    compute(unused)
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now + 20 * 86_400)
    used.load()
    monkeypatch.setattr(time, "time", lambda: now + 31 * 86_400)
    delete_expired()
    assert {path.name.split(".")[1] for path in files(folder)} == {used.id}


def test_told_so_it_keeps_sets_and_results_off_the_disk(folder, monkeypatch):
    monkeypatch.setattr(HOSTING, "uploads_in_memory", True)
    compute(Shelf("ann").add(DATA, []))
    [stored] = Shelf("ann").sets().values()
    stored.workspace.memory.working.discard(lambda key: key[0] == stored.id)
    assert stored.load().digest == DATA.digest and not files(folder)


def test_a_disk_that_refuses_does_not_lose_the_upload(folder):
    (folder / "uploads").write_text("in the way")
    stored = Shelf("ann").add(DATA, [])
    assert not stored.on_disk and Shelf("ann").sets()[stored.id].load().digest == DATA.digest


def test_a_damaged_copy_says_what_to_do(folder):
    stored = Shelf("ann").add(DATA, [])
    stored.workspace.memory.working.discard(lambda key: key[0] == stored.id)
    next(folder.rglob("*.miml")).write_bytes(b"cut")
    with pytest.raises(MIMLError, match="survey is damaged"):
        stored.load()
