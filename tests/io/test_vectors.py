"""Vectors from a model of one's own, in each usual layout."""

import tracemalloc
from io import BytesIO

import numpy as np
import pandas as pd
import pytest

from miml_core import Dataset, MIMLError, predict, read_dataset, write_dataset
from miml_core.io import FORMATS, export_bytes, inspect_upload
from tests.io.samples import photo, read, refusal, upload, zipped

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
GRID = np.random.default_rng(0).normal(size=(10, 2, 3, 12)).astype(np.float32)
BAGS = GRID.reshape(10, 6, 12)
IDS = [f"p{n}" for n in (3, 10, 1, 2, 9, 4, 8, 5, 7, 6)]
NAMES = ["oak", "elm", "elm;oak"] * 3 + ["oak"]
FLAGS = np.array([["elm" in own, "oak" in own] for own in NAMES])
TABLE = pd.DataFrame({"file": [f"{id_}.png" for id_ in IDS], "labels": NAMES}).to_csv(index=False)
PHOTOS = {f"photos/{id_}.png": photo((20 * n, 0, 0)) for n, id_ in enumerate(IDS)}


def npy(values):
    np.save(file := BytesIO(), values)
    return file.getvalue()


def npz(**arrays):
    np.savez(file := BytesIO(), **arrays)
    return file.getvalue()


def in_cells(spell):
    rows = [
        (f"{id_}.png", spell(one), 640, own)
        for id_, bag, own in zip(IDS, BAGS, NAMES, strict=True)
        for one in bag
    ]
    return pd.DataFrame(rows, columns=["file", "embedding", "width", "labels"]).to_csv(index=False)


ROWS = pd.DataFrame({"file": np.repeat(IDS, 6), "labels": np.repeat(NAMES, 6)}).to_csv(index=False)
LAYOUTS = {
    "stack": {"v.npy": npy(BAGS), "l.csv": TABLE},
    "grid": {"v.npy": npy(GRID), "l.csv": TABLE},
    "half precision": {"v.npy": npy(BAGS.astype(np.float16)), "l.csv": TABLE},
    "keyed": {
        "v.npz": npz(**{f"{i}.png": bag for i, bag in zip(IDS, GRID, strict=True)}),
        "l.csv": TABLE,
    },
    "with labels": {"v.npz": npz(X=BAGS, Y=FLAGS, ids=IDS, label_names=["elm", "oak"])},
    "with ids": {"v.npz": npz(embeddings=BAGS[::-1], filenames=IDS[::-1]), "l.csv": TABLE},
    "matrix": {"v.npy": npy(BAGS.reshape(60, 12)), "rows.csv": ROWS},
    "matrix and two tables": {
        "v.npy": npy(BAGS.reshape(60, 12)),
        "rows.csv": pd.DataFrame({"file": np.repeat(IDS, 6), "start": np.arange(60)}).to_csv(
            index=False
        ),
        "l.csv": TABLE.replace(".png", ""),
    },
    "a file each": {f"vectors/{i}.npy": npy(bag) for i, bag in zip(IDS, GRID, strict=True)}
    | {"l.csv": TABLE},
    "list in a cell": {"t.csv": in_cells(lambda one: one.tolist())},
    "printed array": {"t.csv": in_cells(str)},
    "bare numbers": {"t.csv": in_cells(lambda one: " ".join(map(str, one)))},
}


@pytest.mark.parametrize("with_photos", [False, True])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_bag_gets_its_own_vectors_labels_and_photo(layout, with_photos):
    data = read({"z.zip": zipped(LAYOUTS[layout] | (PHOTOS if with_photos else {}))})
    order = [IDS.index(id_.removesuffix(".png")) for id_ in data.bag_ids]
    np.testing.assert_allclose(data.bags, BAGS[order], atol=2e-3)
    assert data.label_names == ["elm", "oak"] and (data.labels == FLAGS[order]).all()
    assert data.generator is None and bool(data.pictures) == with_photos
    if with_photos:
        assert list(data.pictures) == [PHOTOS[f"photos/{IDS[n]}.png"] for n in order]
        if layout in ("grid", "keyed", "a file each"):
            np.testing.assert_allclose(data.regions[0].boxes[4], [1 / 3, 0.5, 2 / 3, 1])
        else:
            assert data.regions is None


def test_three_paths_and_a_square_count_of_instances(tmp_path):
    for name, content in (PHOTOS | {"v.npy": npy(BAGS[:, :4]), "l.csv": TABLE.encode()}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    data = read_dataset(tmp_path / "v.npy", tmp_path / "l.csv", tmp_path / "photos")
    assert data.regions[0].boxes[1].tolist() == [0.5, 0, 1, 0.5]
    assert read_dataset(tmp_path, generator="grid-2").n_features == 36
    [path] = write_dataset(data, tmp_path / "d.miml")
    assert np.load(path)["instances"].dtype == np.float32
    assert read_dataset(path).digest == data.digest

    paths = [tmp_path / "photos" / id_ for id_ in data.bag_ids]
    plain = Dataset(data.bags, data.labels, pictures=paths, regions=[data.regions[0].boxes] * 10)
    assert plain.pictures == data.pictures and plain.regions[9].boxes.shape == (4, 4)
    with pytest.raises(MIMLError, match="between 0 and 1"):
        Dataset(data.bags, data.labels, pictures=paths, regions=[224 * data.regions[0].boxes] * 10)
    with pytest.raises(MIMLError, match=r"gone\.png: No such file"):
        Dataset(data.bags[:1], data.labels[:1], pictures=[tmp_path / "gone.png"])


def test_one_vector_a_bag_and_arrays_of_labels():
    flat = BAGS[:, 0]
    assert read({"v.npy": npy(flat)}).sizes.tolist() == [1] * 10
    assert read({"v.npy": npy(flat), "l.csv": TABLE}).labels_of(2) == ["elm", "oak"]
    assert (read({"X.npy": npy(BAGS), "y.npy": npy(FLAGS)}).labels == FLAGS).all()
    classes = read({"v.npz": npz(X=flat, y=np.arange(10) % 3, classes=["a", "b", "c"])})
    assert [classes.labels_of(bag) for bag in (0, 4)] == [["a"], ["b"]]
    tensors = "\n".join("\t".join(map(str, row)) for row in flat)
    assert read({"tensors.tsv": tensors, "metadata.tsv": "\n".join(NAMES)}).labels_of(0) == ["oak"]


def test_the_photos_subfolders_label_their_vectors():
    files = {f"{'ab'[n % 2]}/{id_}.png": photo((n, 0, 0)) for n, id_ in enumerate(IDS)}
    data = read({"z.zip": zipped(files | {"v.npz": npz(**dict(zip(IDS, BAGS, strict=True)))})})
    assert data.n_features == 12 and data.labels_of(data.find("p10")) == ["b"]


def test_numbered_bags_are_never_shown_with_numbered_photos():
    photos = {f"{n}.png": photo((n, 0, 0)) for n in range(11)}
    assert read({"z.zip": zipped(photos | {"v.npy": npy(BAGS)})}).pictures is None


def test_a_missing_photo_is_named():
    files = LAYOUTS["stack"] | dict(list(PHOTOS.items())[1:])
    assert "'p3.png'" in " ".join(upload({"z.zip": zipped(files)}).notices)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"v.npy": npy(BAGS[:9]), "l.csv": TABLE}, "has 9 rows, and 'l.csv' has 10"),
        ({"v.npz": npz(X=BAGS, Y=FLAGS[:7])}, "10 rows of vectors, but 'Y' has 7"),
        ({"v.npy": npy(np.ones((10, 12, 3, 3))), "l.csv": TABLE}, "features last"),
        ({"t.csv": in_cells(lambda one: np.array2string(one, threshold=5))}, "shortened"),
    ],
)
def test_what_does_not_fit_is_refused(files, words):
    assert words in refusal(files)


SINGLE_FRAME = pd.DataFrame(BAGS.reshape(60, 12)).add_prefix("e").assign(bag=np.repeat(IDS, 6))


@pytest.mark.parametrize(
    "files",
    [
        *(LAYOUTS[name] for name in ("grid", "half precision", "keyed", "matrix", "a file each")),
        {"t.parquet": SINGLE_FRAME.to_parquet()},
        {"t.parquet": SINGLE_FRAME[["bag"]].assign(e=[*BAGS.reshape(60, 12)]).to_parquet()},
    ],
)
def test_single_precision_stays_so_and_exports_keep_its_values(files):
    data = read({"z.zip": zipped(files)})
    assert {bag.dtype for bag in data.bags} == {np.dtype("f4")}
    for key, precision in (("miml", "f4"), ("mat", "f4"), ("csv", "f8"), ("arff", "f8")):
        back = read({f"d{FORMATS[key].suffix}": export_bytes(data, key)})
        assert back.bags[0].dtype == precision and np.array_equal(back.bags, data.bags)


def test_double_precision_stays_so_even_if_single_would_hold_it():
    data = Dataset(BAGS.astype(float), FLAGS)
    assert read({"d.miml": export_bytes(data, "miml")}).digest == data.digest


def test_an_array_on_disk_is_read_without_a_copy(tmp_path):
    values = np.random.default_rng(0).random((100, 32, 384), np.float32)
    np.save(tmp_path / "v.npy", values)
    tracemalloc.start()
    read_dataset(tmp_path / "v.npy")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * values.nbytes


def test_new_vectors_are_labelled():
    data = read(LAYOUTS["stack"])
    for values, count in ((BAGS[:3], 3), (BAGS[0], 1)):
        new = inspect_upload([("new.npy", npy(values))], like=data).dataset
        assert len(predict(data, new, "citation-knn")) == count
