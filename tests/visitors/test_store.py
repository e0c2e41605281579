import errno
import os
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from miml_core import MIMLError, read_dataset
from miml_core.cli import main
from miml_core.labelling import with_decisions
from miml_core.visitors import Storage, VisitorStore, delete_expired
from miml_core.visitors import store as store_module
from tests.brute_force import learnable

DATA = replace(learnable(), name="survey")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("MIML_DATA_DIR", str(tmp_path))
    return tmp_path


@pytest.fixture
def storage():
    return Storage(days=30)


def files(folder):
    return [path for path in folder.rglob("*") if path.is_file() and path.name != ".lock"]


def compute(stored):
    stored.workspace.result("fold", lambda: {"scores": np.ones(2)})


def test_a_set_comes_back_in_another_process_for_its_owner_alone(storage, folder):
    stored = VisitorStore.of("ann's secret", storage).add(DATA, ["survey.csv"])
    script = (
        "import sys; from miml_core.visitors import *;"
        "print([s.load().digest for s in VisitorStore.of(sys.argv[1], Storage()).sets().values()])"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, "ann's secret"], text=True)
    assert printed.strip() == str([DATA.digest])
    assert VisitorStore.of("ann's secret", storage).sets().keys() == {stored.id}
    assert (
        VisitorStore.of("*", storage).sets()
        == VisitorStore.of("bob's secret", storage).sets()
        == {}
    )
    assert not any(
        b"secret" in path.read_bytes() + bytes(path.name, "utf-8") for path in files(folder)
    )


def test_deleting_leaves_nothing(storage, folder):
    stored = VisitorStore.of("ann", storage).add(DATA, [])
    compute(stored)
    VisitorStore.of("ann", storage).decide(stored.id, {"skip": "1"})
    stored.delete()
    assert (
        not files(folder)
        and not VisitorStore.of("ann", storage).sets()
        and not stored.workspace.has_result("fold")
    )


def test_the_quota_refuses_and_deletes_nothing(storage, monkeypatch):
    size = VisitorStore.of("ann", storage).add(DATA, []).size
    storage = Storage(quota_mb=4.5 * size / 1e6)
    for _ in range(3):
        VisitorStore.of("ann", storage).add(DATA, [])
    with pytest.raises(MIMLError, match="Delete one under Your sets"):
        VisitorStore.of("ann", storage).add(DATA, [])
    assert len(VisitorStore.of("ann", storage).sets()) == 4
    monkeypatch.setattr(store_module, "QUOTAS_A_SERVER", 1)
    with pytest.raises(MIMLError, match="server has no room"):
        VisitorStore.of("bob", storage).add(DATA, [])


def test_a_set_expires_unless_it_is_used(storage, folder, monkeypatch):
    used, unused = (VisitorStore.of(name, storage).add(DATA, []) for name in ("ann", "bob"))
    compute(unused)
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now + 20 * 86_400)
    used.load()
    monkeypatch.setattr(time, "time", lambda: now + 31 * 86_400)
    delete_expired(storage)
    assert {path.name.split(".")[1] for path in files(folder)} == {used.id}


def test_told_so_it_keeps_sets_and_results_off_the_disk(folder):
    storage = Storage(in_memory=True)
    compute(VisitorStore.of("ann", storage).add(DATA, []))
    [stored] = VisitorStore.of("ann", storage).sets().values()
    stored.workspace.memory.working.discard(stored.id)
    assert stored.load().digest == DATA.digest and not files(folder)


def test_a_damaged_copy_says_what_to_do(storage, folder):
    stored = VisitorStore.of("ann", storage).add(DATA, [])
    stored.workspace.memory.working.discard(stored.id)
    next(folder.rglob("*.miml")).write_bytes(b"cut")
    with pytest.raises(MIMLError, match="survey is damaged"):
        stored.load()


@pytest.mark.parametrize("damage", [b"", b'{"name": "sur', b"[]", b'{"name": null}', None])
def test_a_damaged_record_hides_nothing_and_the_set_still_counts(
    storage, folder, damage, monkeypatch
):
    stored = VisitorStore.of("ann", storage).add(DATA, ["survey.csv"])
    [record] = folder.rglob("*.json")
    record.unlink() if damage is None else record.write_bytes(damage)
    [listed] = VisitorStore.of("ann", storage).sets().values()
    assert (listed.id, listed.name, listed.n_bags, listed.size) == (
        stored.id,
        "survey",
        90,
        stored.size,
    )
    with pytest.raises(MIMLError, match="Delete one"):
        VisitorStore.of("ann", Storage(quota_mb=1.5 * stored.size / 1e6)).add(DATA, [])
    later = time.time() + 31 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    delete_expired(storage)
    assert not files(folder)


def test_nothing_expires_unless_days_are_given(folder, monkeypatch):
    ann = VisitorStore.of("ann", Storage())
    ann.add(DATA, [])
    ann.decide("earth", {"label": {"7": ["ice"]}})
    ann.change_study(lambda study: study.update(title="Mine"))
    before, later = files(folder), time.time() + 10_000 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    delete_expired(ann.storage)
    assert files(folder) == before and len(before) == 4
    delete_expired(Storage(days=30))
    assert not files(folder)


def labelled(store, set_id="earth"):
    return [bag for decision in store.decisions(set_id).standing for bag in decision["label"]]


def label(store, bags):
    for bag in bags:
        store.decide("earth", {"label": {bag: ["ice", "water"]}})


def test_what_a_full_disk_refuses_is_not_called_saved_and_is_written_later(storage, monkeypatch):
    def refuse(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    ann, restarted = VisitorStore.of("ann", storage), VisitorStore.of("ann", Storage())
    label(ann, "a")
    with monkeypatch.context() as full:
        full.setattr(os, "fsync", refuse)
        label(ann, "bc")
        stored = ann.add(DATA, [])
        ann.change_study(lambda study: study.update(title="Mine"))
        assert not ann.is_saved and "No space" in storage.fault
        assert VisitorStore.of("bob", storage).is_saved
        assert labelled(ann) == list("abc") and list(ann.sets()) == [stored.id]
        assert labelled(restarted) == ["a"] and not restarted.sets()
    storage.flush()
    assert ann.is_saved and labelled(restarted) == list("abc")
    assert restarted.sets()[stored.id].read().digest == DATA.digest
    assert restarted.study()["title"] == "Mine" and not restarted.decisions("earth").is_damaged


def test_a_folder_that_cannot_be_made_loses_nothing(storage, folder):
    (folder / "uploads").write_text("in the way")
    label(ann := VisitorStore.of("ann", storage), "a")
    assert not ann.is_saved and labelled(ann) == ["a"]
    (folder / "uploads").unlink()
    storage.flush()
    assert labelled(VisitorStore.of("ann", Storage())) == ["a"]


@pytest.mark.parametrize("suffix", ["corrections", "decisions"])
def test_a_cut_file_gives_whole_decisions_only_and_is_never_overwritten(storage, folder, suffix):
    label(ann := VisitorStore.of("ann", storage), "abc")
    [file] = files(folder)
    whole = file.read_bytes()
    if suffix == "corrections":
        whole = b"[" + b", ".join(whole.split(b"\n")[1::2]) + b"]"
        file = file.rename(file.with_suffix(".corrections"))
    for cut in range(1, 40):
        file.write_bytes(whole[:-cut])
        assert labelled(ann) == list("abc" if cut <= 3 else "ab")
        assert all(
            [*decision["label"].values()] == [["ice", "water"]]
            for decision in ann.decisions("earth").standing
        )
    label(ann, "d")
    assert labelled(ann) == list("abd") and ann.decisions("earth").is_damaged
    assert file.read_bytes().startswith(whole[:-cut])


def test_a_damaged_study_keeps_its_pins_and_a_copy(storage, folder):
    ann = VisitorStore.of("ann", storage)
    pins = [
        {
            "file": f"pin-{n}",
            "title": "T",
            "note": "N",
            "command": [],
            "page": "sweep",
            "choices": {"r": "3"},
        }
        for n in range(3)
    ]
    ann.change_study(lambda study: study["pins"].extend(pins[:2]))
    [file] = files(folder)
    file.write_bytes(cut := file.read_bytes()[:-3])
    ann.change_study(lambda study: study["pins"].append(pins[2]))
    assert ann.study()["pins"] == pins and cut in map(Path.read_bytes, files(folder))


def test_a_file_that_cannot_be_read_is_not_replaced(storage, folder):
    ann = VisitorStore.of("ann", storage)
    (folder / "uploads" / f"{ann.owner}.study.kept").mkdir(parents=True)
    with pytest.raises(MIMLError, match="cannot be read"):
        ann.change_study(lambda study: study.update(title="New"))
    assert ann.is_saved


def test_two_processes_keep_every_decision_and_pin(storage):
    script = (
        "import sys; from miml_core.visitors import *; store = VisitorStore.of('ann', Storage())\n"
        "print(flush=True); input()\n"
        "for n in range(60):\n"
        "    store.decide('earth', {'label': {f'{sys.argv[1]}{n}': []}})\n"
        "    store.change_study(lambda study: study['pins'].append(n))"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    both = [subprocess.Popen([sys.executable, "-c", script, name], **pipes) for name in "ab"]
    for process in both:
        process.stdout.readline()
    for process in both:
        process.stdin.write(b"\n")
        process.stdin.close()
    assert [process.wait() for process in both] == [0, 0]
    ann = VisitorStore.of("ann", storage)
    assert len(set(labelled(ann))) == len(ann.study()["pins"]) == 120


RELEASED = Path(__file__).parents[1] / "released" / "7ec52f9" / "uploads"


@pytest.mark.skipif(sys.platform != "linux", reason="the folders are set by XDG variables")
def test_what_the_release_stored_in_the_cache_moves_to_the_data_folder(folder, monkeypatch):
    monkeypatch.delenv("MIML_DATA_DIR")
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
    monkeypatch.setenv("XDG_DATA_HOME", str(folder / "data"))
    shutil.copytree(RELEASED, folder / "cache" / "miml-explorer" / "uploads")
    store = VisitorStore.of("0" * 64, Storage())
    for step in (
        lambda: None,
        store.storage.move_from_cache,
        lambda: shutil.rmtree(folder / "cache"),
    ):
        step()
        [stored] = store.sets().values()
        data = with_decisions(stored.read(), store.decisions(stored.id).standing)
        # The last of these was ticked under the label's old name, which that release then lost.
        assert [data.labels_of(bag) for bag in (2, 4)] == [["label1", "ash"], ["ash"]]
        assert labelled(store, "outfits") == ["7"] and store.study()["pins"][0]["note"] == "My note"
    assert len(files(folder / "data")) == len(list(RELEASED.iterdir()))
    assert not VisitorStore.of("1" * 64, store.storage).sets()


def test_the_command_lists_and_exports_for_whoever_has_no_cookie(folder, capsys):
    shutil.copytree(RELEASED, folder / "uploads")
    VisitorStore.of("bob", Storage()).decide("corel", {"label": {"1001": ["NA"]}})
    assert not main(["stored", "--export", str(folder / "out")])
    listed = capsys.readouterr().out
    assert all(word in listed for word in ("survey", "8 bags, 2 bags labelled here", "Thesis"))
    [survey], [study] = (folder.glob(f"out/*/{name}") for name in ("survey-*.miml", "study.html"))
    assert read_dataset(survey).labels_of(2) == ["label1", "ash"]
    assert "My note" in study.read_text() and "A pinned finding." in study.read_text()
    assert "7,coat,person" in (study.parent / "outfits-labels.csv").read_text()
    [others] = folder.glob("out/*/corel-labels.csv")
    assert others.parent != study.parent and '1001,"[""NA""]",person' in others.read_text()
