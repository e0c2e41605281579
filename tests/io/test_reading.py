import subprocess
import sys
import tempfile
import zipfile

import pytest

from miml_core._runtime.errors import MIMLError
from miml_core.io import reading
from miml_core.io.reading import inspect_upload, read_dataset
from tests.io.samples import choice, claiming_size, content, read, refusal, upload, zipped

TRAIN = "bag,x,y,labels\n1,2,3,cat\n2,4,5,dog\n"
TEST = "bag,Y,x,labels\n1,7,6,ant;Dog\n"
JOINED = {
    "train-1": ([[2, 3]], ["cat"]),
    "train-2": ([[4, 5]], ["dog"]),
    "test-1": ([[6, 7]], ["dog", "ant"]),
}


def test_a_pair_is_matched_by_name_and_keeps_its_split():
    files = {"pets_20test.csv": TEST, "pets_80train.csv": TRAIN}
    for data in (read(files), read({"pets.zip": zipped(files)})):
        assert (content(data), data.folds.tolist(), data.name) == (JOINED, [-1, -1, 0], "pets")


def test_two_files_that_do_not_say_which_is_the_test():
    files = {"latest.csv": TEST, "first.csv": TRAIN}
    assert "--test-file" in refusal(files)
    assert content(read(files, test_file="latest.csv")) == JOINED
    assert len(read(files, data_file="first.csv")) == 2
    assert "--data-file" in refusal(files | {"third.csv": TRAIN})


def test_a_pair_needs_the_same_features():
    message = refusal({"train.csv": TRAIN, "test.csv": TEST.replace("Y", "z")})
    assert "Only one of the two files has the features 'y', 'z'" in message


def test_notices_are_warnings_only_in_read_dataset(tmp_path, recwarn):
    path = tmp_path / "pets.csv"
    path.write_text("My pets\n" + TRAIN)
    (notice,) = inspect_upload([(path.name, path.read_bytes())]).notices
    assert not recwarn
    read_dataset(str(path))
    assert [str(warning.message) for warning in recwarn] == [notice]


def test_wrong_paths_and_options(tmp_path):
    with pytest.raises(MIMLError, match=r"^gone\.csv: There is no such file"):
        read_dataset(tmp_path / "gone.csv")
    with pytest.raises(MIMLError, match="no such file"):
        read_dataset("~$gone.xlsx")
    with pytest.raises(MIMLError, match="Found nothing to read"):
        read_dataset(tmp_path)
    with pytest.raises(MIMLError, match="Unknown reading option 'colour'"):
        read_dataset(tmp_path, colour="red")
    with pytest.raises(MIMLError, match="Unknown decimal 'dash'"):
        read_dataset(tmp_path, decimal="dash")


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({}, "Found nothing to read"),
        ({"a.pkl": "x"}, "a.pkl: 'a.pkl' is a pickle"),
        ({"a.xls": "x"}, "not a whole Excel"),
        ({"a.xml": "<labels/>"}, "or ARFF file with it"),
        ({"a.zip": zipped({"a.csv": TRAIN})[:-30]}, "a.zip: This is not a whole zip"),
        ({"a.zip": claiming_size(zipped({"a.csv": TRAIN}), 3 * 2**30)}, "limit of 2 GB"),
        ({"a.xlsx": claiming_size(zipped({"a.xml": TRAIN}), 3 * 2**30)}, "limit of 2 GB"),
        ({"a.zip": claiming_size(zipped({"a.csv": TRAIN}), 10)}, "a.csv: This is damaged"),
        ({"a.zip": zipped({"a.csv": TRAIN}, zipfile.ZIP_BZIP2)}, "unusual compression"),
        ({"some/folder\\a\n.miml": "x"}, "a .miml: This is not a whole .miml"),
    ],
)
def test_wrong_kinds_of_file(files, words):
    assert words in refusal(files)


def test_the_upload_limit_counts_all_files(monkeypatch):
    monkeypatch.setattr(reading, "MAX_UPLOAD_BYTES", len(TRAIN) + 1)
    assert "past the limit" in refusal({"train.csv": TRAIN, "test.csv": TEST})


def test_an_upload_leaves_nothing_on_disk(tmp_path, monkeypatch):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.chdir(scratch)
    assert read({"../a.zip": zipped({"../pets.csv": TRAIN})}).name == "pets"
    assert str(tmp_path) not in refusal({"a.miml": zipped({"manifest.npy": "x"})})
    assert list(tmp_path.rglob("*")) == [scratch]


@pytest.mark.parametrize(
    ("module", "heavy"),
    [("reading", "h5py openpyxl skimage sklearn"), ("options", "numpy PIL")],
)
def test_heavy_libraries_are_imported_only_when_needed(module, heavy):
    code = f"import sys, miml_core.io.{module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not set(heavy.split()) & set(loaded)


def test_a_corrected_upload_replaces_the_file_of_its_name():
    broken = TRAIN.replace("4,5", "4,")
    corrected = inspect_upload([("pets.csv", broken.encode()), ("pets.csv", TRAIN.encode())])
    assert (corrected.dataset.bag_ids, corrected.dataset.folds) == (["1", "2"], None)
    assert corrected.notices == [
        "pets.csv: A later file replaces the earlier one of its name.",
    ]
    pair = [("train.csv", broken), ("test.csv", TEST), ("train.csv", TRAIN)]
    assert content(inspect_upload([(n, text.encode()) for n, text in pair]).dataset) == JOINED


def test_a_path_given_twice_is_one_file(tmp_path):
    (tmp_path / "pets.csv").write_text(TRAIN)
    assert len(read_dataset(tmp_path / "pets.csv", tmp_path / "pets.csv")) == 2


@pytest.mark.parametrize(
    ("train", "test", "options"),
    [("train.csv", "test.csv", {}), ("b.csv", "a.csv", {"test_file": "a.csv"})],
)
def test_a_pair_is_announced_and_can_be_undone(train, test, options):
    files = {train: TRAIN, test: TEST}
    paired = upload(files, **options)
    [notice] = paired.notices
    assert f"from {train!r} and the test bags from {test!r}" in notice
    assert set(choice(paired, "data_file").candidates) == set(files)
    assert len(read(files, data_file=train, **options)) == 2
