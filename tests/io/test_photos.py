import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from miml_core.datasets.picture_files import open_picture
from miml_core.io.reading import inspect_upload, read_dataset
from tests.io.samples import choice, photo, read, refusal, unlabelled_notice, upload, zipped

ODD_EXIF = Path(__file__).parents[1] / "fixtures" / "cases" / "photos-odd-exif"
RED, GREEN, BLUE = photo("red"), photo("green", "JPEG", "CMYK"), photo("blue", "WEBP")
PHOTOS = {"trip/img/1.png": RED, "trip/img/2.JPG": GREEN, "trip/img/10.webp": BLUE}
CLUTTER = {"__MACOSX/trip/._1.png": "x", "trip/img/._1.png": "x", "trip/Thumbs.db": "x"}
FLAGS = "file,cat,dog\n1.png,1,0\n2.JPG,1,1\n10.webp,0,0\n"
NAMES = "image,labels\n10.webp,\n1.png,cat\n2.JPG,dog;cat\n"
EXPECTED = {"1.png": ["cat"], "2.JPG": ["cat", "dog"], "10.webp": []}


def in_a_zip(files):
    return {"trip.zip": zipped(files)}


def labels(data):
    return {id_: data.labels_of(index) for index, id_ in enumerate(data.bag_ids)}


@pytest.mark.parametrize(
    "table",
    [
        FLAGS,
        NAMES,
        "\ufeffMy trip\r\n" + FLAGS.replace(",", ";").replace("JPG", "jpg"),
        "id,cat,dog\n1,1,0\n2,1,1\n10,0,0\n",
        "n,Foto,cat,dog\n1,img/1.png,1,0\n2,./img/2.jpg,1,1\n10,C:\\Photos\\10.webp,0,0\n",
    ],
)
def test_a_table_labels_the_photos(table):
    data = read(in_a_zip(PHOTOS | CLUTTER | {"trip/labels.csv": table}), generator="sbn")
    assert list(labels(data).items()) == list(EXPECTED.items())
    assert data.pictures == (RED, GREEN, BLUE)
    assert (data.name, data.generator, data.n_features) == ("trip", "sbn", 15)


def test_a_folder_with_a_table_elsewhere(tmp_path):
    (tmp_path / "trip/img").mkdir(parents=True)
    for name, picture in PHOTOS.items():
        (tmp_path / name).write_bytes(picture)
    (tmp_path / "trip/old.csv").write_text(FLAGS.replace("cat", "cow"))
    (tmp_path / "new.csv").write_text(NAMES)
    data = read_dataset(tmp_path / "trip", label_file=tmp_path / "new.csv")
    assert (labels(data), data.generator) == (EXPECTED, "dinov2-regions")


def test_loose_photos_and_gaps_on_both_sides():
    files = {"1.png": RED, "2.JPG": GREEN, "3.png": RED, "4.heic": "x", "labels.csv": FLAGS}
    reading = upload(files, generator="sbn")
    assert reading.dataset.bag_ids == ["1.png", "2.JPG", "3.png"]
    assert reading.dataset.labelled.tolist() == [True, True, False]
    notices = " ".join(reading.notices)
    assert "labels without a photo: '10.webp'" in notices
    assert "cannot be read: '4.heic'" in notices


def test_two_tables_must_agree():
    assert labels(read(in_a_zip(PHOTOS | {"a.csv": FLAGS, "b.csv": NAMES}))) == EXPECTED
    files = in_a_zip(PHOTOS | {"a.csv": FLAGS, "b.csv": NAMES.replace("dog", "cow")})
    assert "--label-file" in refusal(files)
    assert choice(upload(files), "label_file").candidates == ["a.csv", "b.csv"]
    assert labels(read(files, label_file="a.csv")) == EXPECTED


def test_train_and_test_tables_give_a_split():
    tables = {"train.csv": FLAGS.replace("1.png,1,0\n", ""), "test.csv": "file,tags\n1.png,cat"}
    reading = upload(in_a_zip(PHOTOS | tables))
    assert (labels(reading.dataset), reading.dataset.folds.tolist()) == (EXPECTED, [0, -1, -1])
    assert "the test bags from 'test.csv'" in reading.notices[0]


def test_subfolders_are_labels_and_copies_are_one_photo():
    files = {"p/chat/a.png": RED, "p/chat/b.jpg": GREEN, "p/île/b.jpg": GREEN, "p/cover.png": RED}
    reading = upload(in_a_zip(files | {"p/île/a.png": BLUE, "p/readme.txt": "Hello"}))
    expected = {"chat/a.png": ["chat"], "chat/b.jpg": ["chat", "île"], "île/a.png": ["île"]}
    assert labels(reading.dataset.only_labelled()) == expected and len(reading.dataset) == 4


def test_train_and_test_folders_give_a_split():
    data = read(
        in_a_zip({"train/cat/a.png": RED, "train/dog/b.jpg": GREEN, "test/cat/c.webp": BLUE})
    )
    assert (data.label_names, data.folds.tolist()) == (["cat", "dog"], [0, -1, -1])


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (PHOTOS | {"t.csv": "file,labels\nx.png,cat"}, "No column of 't.csv' names a photo"),
        (PHOTOS | {"t.csv": "1.png,cat\n2.JPG,dog"}, "t.csv: The first row names a photo"),
        (PHOTOS | {"t.csv": FLAGS + "1.png,0,1"}, "disagrees within bag '1.png'"),
        ({"1.png": RED[:50], "2.JPG": "", "t.csv": FLAGS}, "No photo can be read. A pic"),
        (PHOTOS | {"t.txt": FLAGS + "1.png,0"}, "t.txt: The header has 3 cells"),
        ({"a/1.png": RED, "b/1.png": RED, "t.csv": FLAGS}, "could be any of 'a/1.png', 'b/1.png'"),
    ],
)
def test_faults_are_named(files, words):
    assert words in refusal(in_a_zip(files))


def test_a_row_never_labels_a_namesake_in_another_folder():
    table = "file,labels\ncats/1.png,cat\ndogs/2.png,dog\ncats/3.png,cat"
    files = {"dogs/1.png": RED, "dogs/2.png": RED, "cats/3.png": RED, "t.csv": table}
    assert read(in_a_zip(files)).only_labelled().bag_ids == ["cats/3.png", "dogs/2.png"]


def test_an_upload_cannot_name_a_file_on_the_server(tmp_path):
    (tmp_path / "outside.png").write_bytes(RED)
    (tmp_path / "outside.csv").write_text(NAMES)
    files = in_a_zip(PHOTOS | {"t.csv": f"{FLAGS}{tmp_path}/outside.png,1,1"})
    assert labels(read(files)) == EXPECTED
    assert "There is no" in refusal(files, label_file=str(tmp_path / "outside.csv"))


def test_progress_may_abandon_the_work():
    class Abandoned(BaseException):
        pass

    def progress(task, share):
        raise Abandoned

    with pytest.raises(Abandoned):
        inspect_upload([("trip.zip", zipped(PHOTOS | {"t.csv": FLAGS}))], progress=progress)


def test_a_malformed_exif_tag_costs_neither_the_photo_nor_its_rotation():
    data = read_dataset(ODD_EXIF)
    counts = dict(zip(data.label_names, data.labels.sum(axis=0), strict=True))
    assert (len(data), counts) == (12, {"oak": 7, "elm": 5, "ash": 4})
    with Image.open(ODD_EXIF / "plot03.jpg") as sideways:
        assert np.array_equal(open_picture(data.pictures[2]), np.rot90(sideways, -1))


@pytest.mark.parametrize("bad", [b"", b"<html>", RED[:50], GREEN[:-40]], ids=len)
def test_an_unreadable_photo_is_left_out_by_name(bad):
    by_table = upload(in_a_zip(PHOTOS | {"trip/img/1.png": bad, "t.csv": FLAGS}), generator="sbn")
    assert labels(by_table.dataset) == {"2.JPG": ["cat", "dog"], "10.webp": []}
    assert by_table.dataset.pictures == (GREEN, BLUE)
    assert "Left out files that cannot be read: '1.png'" in by_table.notices[0]
    by_folder = upload(
        in_a_zip({"a/1.png": bad, "a/2.png": RED, "b/3.webp": BLUE}), generator="sbn"
    )
    assert labels(by_folder.dataset) == {"a/2.png": ["a"], "b/3.webp": ["b"]}
    assert "cannot be read: 'a/1.png'" in by_folder.notices[0]


def test_a_photo_damaged_inside_its_zip_is_left_out():
    archive = zipped(PHOTOS | {"t.csv": FLAGS}, zipfile.ZIP_STORED).replace(RED, RED[::-1])
    reading = upload({"trip.zip": archive}, generator="sbn")
    assert reading.dataset.bag_ids == ["2.JPG", "10.webp"]
    assert "'1.png'. This is damaged inside its zip" in reading.notices[0]


def test_a_txt_is_the_label_table_only_if_it_lists_the_photos():
    photos = {"x/1.png": RED, "y/2.JPG": GREEN, "y/10.webp": BLUE}
    texts = {"readme.txt": "Our trip.\nThe best is, I think, 1.png\nEnjoy!", "old.txt": b"\xff"}
    assert read(in_a_zip(photos | texts), generator="sbn").label_names == ["x", "y"]
    data = read(in_a_zip(photos | texts | {"Tags.TXT": NAMES}), generator="sbn")
    assert data.label_names == ["cat", "dog"]
    files = in_a_zip(photos | {"a.csv": FLAGS, "b.txt": NAMES.replace("dog", "cow")})
    assert read(files, label_file="b.txt", generator="sbn").label_names == ["cat", "cow"]


def test_photos_without_labels_open_unlabelled():
    assert "No labels were found" in unlabelled_notice(in_a_zip(PHOTOS))
    assert "'t.txt'" in unlabelled_notice(in_a_zip(PHOTOS | {"t.txt": "file,cat"}))
