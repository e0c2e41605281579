import hashlib
import io
import os
import subprocess
import sys
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from miml_core import Dataset, MIMLError, load_dataset
from miml_core._runtime.files import project_root
from miml_core.datasets.catalog import corel
from miml_core.datasets.catalog.download import Download, members_digest
from miml_core.datasets.generators import get_generator, make_bags

CONTENT = b"bags" * 1000
SOURCE = Download(
    "set one.mat", "http://127.0.0.1/unused", len(CONTENT), hashlib.sha256(CONTENT).hexdigest()
)


@pytest.fixture
def data_dir(tmp_path, monkeypatch):
    monkeypatch.setenv("MIML_DATA_DIR", str(tmp_path / "data"))
    return tmp_path / "data"


@pytest.fixture
def reply(monkeypatch):
    """What a mirror on loopback answers; tests change it."""
    answer = {"status": 200, "body": CONTENT, "length": len(CONTENT)}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            answer["path"] = self.path
            self.send_response(answer["status"])
            self.send_header("Content-Length", str(answer["length"]))
            self.end_headers()
            self.wfile.write(answer["body"])

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("MIML_MIRROR", f"http://127.0.0.1:{server.server_port}/mirror/")
        yield answer
        server.shutdown()


def test_a_download_is_verified_and_reports_progress(reply, data_dir):
    shares = []
    SOURCE.fetch(lambda task, share: shares.append(share))
    assert reply["path"] == "/mirror/set%20one.mat"
    assert SOURCE.read() == {"set one.mat": CONTENT}
    assert shares[-1] == 1


@pytest.mark.parametrize(
    "fault",
    [{"status": 404}, {"body": CONTENT[:100]}, {"body": CONTENT[::-1]}],
    ids=["missing", "cut off", "corrupt"],
)
def test_a_bad_download_leaves_nothing_and_says_what_to_do(reply, data_dir, fault):
    reply.update(fault)
    with pytest.raises(MIMLError, match=r"MIML_MIRROR.*by hand as .*set one\.mat"):
        SOURCE.fetch()
    assert not list(data_dir.iterdir())


def test_what_a_killed_download_left_is_ignored_and_cleared(reply, data_dir):
    dies_midway = (
        "import os; from miml_core.datasets.catalog.download import Download; "
        f"{SOURCE!r}.fetch(lambda *_: os._exit(9))"
    )
    assert subprocess.run([sys.executable, "-c", dies_midway]).returncode == 9
    [leftover] = data_dir.iterdir()
    os.utime(leftover, (0, 0))
    assert not SOURCE.is_intact()
    SOURCE.fetch()
    assert list(data_dir.iterdir()) == [SOURCE.path]


def test_an_archive_is_judged_by_the_members_that_we_use(reply, data_dir):
    def serve(members):
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        reply.update(body=buffer.getvalue(), length=len(buffer.getvalue()))

    used = {"images/1.jpg": b"one"}
    source = replace(SOURCE, sha256=members_digest(used), members=r"images/\d+\.jpg")
    serve({"any-top/images/1.jpg": b"two"})
    with pytest.raises(MIMLError, match="cut off or changed"):
        source.fetch()
    serve({"any-top/README": b"extra", "any-top/images/1.jpg": b"one"})
    source.fetch()
    assert source.read() == used


def test_nothing_is_downloaded_unasked_and_a_damaged_file_is_replaced(downloaded, data_dir):
    with pytest.raises(MIMLError, match="miml fetch msrc"):
        load_dataset("msrc", download=False)
    load_dataset("msrc")
    (data_dir / "MSRC_MIML.mat").write_bytes(b"damaged")
    with pytest.raises(MIMLError, match="is damaged"):
        load_dataset("msrc", download=False)
    assert len(load_dataset("msrc")) == 591


@pytest.mark.parametrize(
    ("name", "shape"), [("outfits", (1000, 4000, 36, 8)), ("earth", (1057, 9513, 36, 8))]
)
def test_bundled_sets_match_their_pictures_and_instance_labels(name, shape):
    data = load_dataset(name)
    assert (len(data), data.n_instances, data.n_features, data.n_labels) == shape
    assert data.credit and data.terms
    assert (np.array([own.any(axis=0) for own in data.instance_labels]) == data.labels).all()
    remade, _ = make_bags(data.pictures[:3], get_generator(data.generator))
    np.testing.assert_allclose(remade, data.bags[:3], rtol=0.02, atol=0.02)


def test_bundled_sets_stay_small():
    assert sum(file.stat().st_size for file in (project_root() / "data").glob("*.miml")) <= 8e6


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("reuters", (2000, 7119, 243, 7)),
        ("birds", (257, 2062, 38, 19)),
        ("msrc", (591, 1758, 48, 23)),
    ],
)
def test_downloaded_sets_have_their_counts(downloaded, name, shape):
    data = downloaded(name)
    assert (len(data), data.n_instances, data.n_features, data.n_labels) == shape


def test_scene_shows_each_bags_true_picture(downloaded):
    scene, repaired = downloaded("scene"), downloaded("scene-repaired")
    remade, _ = make_bags(scene.pictures[::10], get_generator("sbn"))
    errors = abs(np.array(remade)[:, None] - np.array(scene.bags)).mean(axis=(2, 3))
    assert np.median(errors[range(200), range(0, 2000, 10)]) < 2
    assert (errors.argmin(axis=1) == range(0, 2000, 10)).sum() >= 198
    assert np.flatnonzero((scene.labels != repaired.labels).any(axis=1)).tolist() == list(
        scene.bag_notes
    )
    assert len(scene.bag_notes) == 217


def test_corels_regions_are_computed_once_and_again_when_damaged(data_dir, monkeypatch, outfits):
    members = {f"images/0/{n}.jpeg": outfits.pictures[n] for n in range(3)}
    members |= {
        "labels/words": b"sky\nsea\n",
        "labels/training_label": b"0 1 2 2\n1 2\n",
        "labels/test_label": b"2 1\n2 1\n",
    }
    monkeypatch.setattr(Download, "read", lambda _: members)
    tasks = []

    def load():
        tasks.clear()
        return corel.load_corel(lambda task, _: tasks.append(task))

    first = load()
    assert (
        tasks and first.bag_ids == ["0", "1", "2", "2 (2)"] and first.label_names == ["sea", "sky"]
    )
    assert load().digest == first.digest and not tasks
    corel.regions_path().write_bytes(corel.regions_path().read_bytes()[:500])
    assert load().digest == first.digest and tasks


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"labels": [[1, 0]]}, r"expected \(2, labels\)"),
        ({"labels": [[2, 0], [0, 1]]}, "all 0/1"),
        ({"label_names": ["a", "a"]}, "'a' is used 2 times"),
        ({"bag_ids": ["x", "y"], "bags": [[[1]], [[np.inf]]]}, "Bag 'y', instance 1, feature 1"),
        ({"pictures": [b""]}, "2 bags but 1 pictures"),
        ({"folds": [0, 2]}, "without gaps"),
        ({"instance_labels": [[[1]], [[1]]]}, "needs instance labels"),
    ],
)
def test_a_dataset_is_checked_on_the_way_in(fault, message):
    with pytest.raises(MIMLError, match=message):
        Dataset(**{"bags": [[[1]], [[2]]], "labels": [[1, 0], [0, 1]]} | fault)


def test_a_subsample_keeps_each_bag_with_its_own_things(outfits):
    some = outfits.sample(20, seed=3)
    originals = [outfits.find(bag_id) for bag_id in some.bag_ids]
    assert len(some) == 20 and some.digest == outfits.sample(20, seed=3).digest
    assert list(some.pictures) == [outfits.pictures[bag] for bag in originals]
    assert (some.labels == outfits.labels[originals]).all()
