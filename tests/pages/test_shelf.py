import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest

from miml_core import MIMLError
from pages.ui.server import shelf as shelf_module
from pages.ui.server.hosting import Server
from pages.ui.server.shelf import Shelf, delete_expired
from tests.brute_force import learnable

DATA = replace(learnable(), name="survey")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("MIML_DATA_DIR", str(tmp_path))
    return tmp_path


@pytest.fixture
def server():
    return Server()


def files(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def compute(stored):
    stored.workspace.result("fold", lambda: {"scores": np.ones(2)})


def test_a_set_comes_back_in_another_process_for_its_owner_alone(server, folder):
    stored = Shelf("ann's secret", server).add(DATA, ["survey.csv"])
    script = (
        "import sys; from pages.ui.server.shelf import Shelf;"
        "print([s.load().digest for s in Shelf(sys.argv[1]).sets().values()])"
    )
    found = subprocess.check_output([sys.executable, "-c", script, "ann's secret"], text=True)
    assert found.strip() == str([DATA.digest])
    assert Shelf("ann's secret", server).sets() == {stored.id: stored}
    assert Shelf("*", server).sets() == Shelf("bob's secret", server).sets() == {}
    assert not any(
        b"secret" in path.read_bytes() + bytes(path.name, "utf-8") for path in files(folder)
    )


def test_deleting_leaves_nothing(server, folder):
    stored = Shelf("ann", server).add(DATA, [])
    compute(stored)
    Shelf("ann", server).change_decisions(stored.id, lambda _: [{"skip": "1"}])
    stored.delete()
    assert (
        not files(folder)
        and not Shelf("ann", server).sets()
        and not stored.workspace.has_result("fold")
    )


def test_the_quota_refuses_and_deletes_nothing(server, monkeypatch):
    size = Shelf("ann", server).add(DATA, []).size
    server = Server(upload_quota_mb=4.5 * size / 1e6)
    for _ in range(3):
        Shelf("ann", server).add(DATA, [])
    with pytest.raises(MIMLError, match="Delete one under Your sets"):
        Shelf("ann", server).add(DATA, [])
    assert len(Shelf("ann", server).sets()) == 4
    monkeypatch.setattr(shelf_module, "QUOTAS_A_SERVER", 1)
    with pytest.raises(MIMLError, match="server has no room"):
        Shelf("bob", server).add(DATA, [])


def test_a_set_expires_unless_it_is_used(server, folder, monkeypatch):
    used, unused = (Shelf(name, server).add(DATA, []) for name in ("ann", "bob"))
    compute(unused)
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now + 20 * 86_400)
    used.load()
    monkeypatch.setattr(time, "time", lambda: now + 31 * 86_400)
    delete_expired(server)
    assert {path.name.split(".")[1] for path in files(folder)} == {used.id}


def test_told_so_it_keeps_sets_and_results_off_the_disk(folder):
    server = Server(uploads_in_memory=True)
    compute(Shelf("ann", server).add(DATA, []))
    [stored] = Shelf("ann", server).sets().values()
    stored.workspace.memory.working.discard(lambda key: key[0] == stored.id)
    assert stored.load().digest == DATA.digest and not files(folder)


def test_a_disk_that_refuses_does_not_lose_the_upload(server, folder):
    (folder / "uploads").write_text("in the way")
    stored = Shelf("ann", server).add(DATA, [])
    assert (
        not stored.on_disk and Shelf("ann", server).sets()[stored.id].load().digest == DATA.digest
    )


def test_a_damaged_copy_says_what_to_do(server, folder):
    stored = Shelf("ann", server).add(DATA, [])
    stored.workspace.memory.working.discard(lambda key: key[0] == stored.id)
    next(folder.rglob("*.miml")).write_bytes(b"cut")
    with pytest.raises(MIMLError, match="survey is damaged"):
        stored.load()


@pytest.mark.parametrize("damage", [b"", b'{"name": "sur', b"[]", b'{"name": null}', None])
def test_a_damaged_record_hides_nothing_and_the_set_still_counts(
    server, folder, damage, monkeypatch
):
    stored = Shelf("ann", server).add(DATA, ["survey.csv"])
    [record] = folder.rglob("*.json")
    record.unlink() if damage is None else record.write_bytes(damage)
    [found] = Shelf("ann", server).sets().values()
    assert (found.id, found.name, found.n_bags, found.size) == (
        stored.id,
        "survey",
        90,
        stored.size,
    )
    with pytest.raises(MIMLError, match="Delete one"):
        Shelf("ann", Server(upload_quota_mb=1.5 * stored.size / 1e6)).add(DATA, [])
    later = time.time() + 31 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    delete_expired(server)
    assert not files(folder)


def test_corrections_outlast_the_server_and_expire_unused(server, folder, monkeypatch):
    Shelf("ann", server).change_decisions("earth", lambda _: [("7", ["ice"])])  # as released
    assert Shelf("ann").decisions("earth") == [{"label": {"7": ["ice"]}}]
    assert Shelf("bob", server).decisions("earth") == [] and not Shelf("ann", server).sets()
    later = time.time() + 31 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    delete_expired(server)
    assert not files(folder)
