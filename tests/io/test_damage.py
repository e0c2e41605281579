"""Whatever has happened to a file, reading it gives a message or a valid set."""

import csv
import json
import re
from functools import cache, partial
from io import BytesIO, StringIO

import h5py
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from miml_core import Dataset
from miml_core.io import export_bytes
from tests.io.samples import (
    as_bytes,
    cells,
    document_table,
    documents,
    export,
    members,
    photo,
    read,
    upload,
    zipped,
)
from tests.io.test_matlab import BAGS, LABELS, v5, v73
from tests.io.test_tables import CLEAN, EUROPEAN, NAMES, SHEET, workbook

DATA = Dataset(BAGS, LABELS, groups=["p", "q", "p"], folds=np.array([0, 1, 0]))
LABEL_TABLE = "file,labels\na,forest\nb,forest;sea\nc,sea\n"
PHOTOS = {"a.png": photo("red"), "b.jpg": photo("blue", "JPEG"), "c.tif": photo("tan", "TIFF")}
COCO = {
    "images": [{"id": number, "file_name": name} for number, name in enumerate(PHOTOS)],
    "categories": [{"id": 1, "name": "forest"}, {"id": 2, "name": "sea"}],
    "annotations": [{"image_id": number, "category_id": 1 + number % 2} for number in range(3)],
}


def saved(save, array):
    save(buffer := BytesIO(), array)
    return buffer.getvalue()


def save_h5(buffer, array):
    with h5py.File(buffer, "w") as file:
        file["features"] = array


def feature_files(suffix, save):
    files = {f"{id_}{suffix}": saved(save, bag) for id_, bag in zip("abc", BAGS, strict=True)}
    return files | {"labels.csv": LABEL_TABLE}


def document_files():
    texts = {f"{id_}.txt": text for id_, (text, _) in documents(12).items()}
    table = StringIO()
    rows = [(id_, ";".join(labels)) for id_, (_, labels) in documents(12).items()]
    csv.writer(table).writerows([("file", "labels"), *rows])
    return texts | {"labels.csv": table.getvalue()}


def first_four(name):
    """An export with the files of only four of its twelve bags."""
    files = export(name).items()
    return {path: content for path, content in files if not re.search(r"([4-9]|1[01])\.\w+$", path)}


SAMPLES = {
    "csv": lambda: {"t.csv": CLEAN},
    "csv with names": lambda: {"t.csv": NAMES.format('"sea, forest"')},
    "csv with decimal commas": lambda: {"t.csv": f"Survey\n{EUROPEAN}"},
    "two tables": lambda: {"t.csv": "bag,x\na,1.5\nb,2\nc,3\nc,4\n", "labels.csv": LABEL_TABLE},
    "excel": lambda: {"t.xlsx": workbook(data=SHEET)},
    "parquet": lambda: {"t.parquet": pd.read_csv(StringIO(CLEAN)).to_parquet()},
    "matlab 5": lambda: {"t.mat": v5(compress=False, bags=cells(*BAGS), targets=LABELS)},
    "matlab 7": lambda: {"t.mat": export_bytes(DATA, "mat")},
    "matlab 7.3": lambda: {"t.mat": v73(bags=cells(*BAGS), targets=LABELS)},
    "arff": lambda: members(export_bytes(DATA, "arff")),
    "miml": lambda: {"t.miml": export_bytes(DATA, "miml")},
    "miml with pictures": lambda: {"t.miml": export_bytes(read(sample("photos")), "miml")},
    "npy": lambda: feature_files(".npy", np.save),
    "npz": lambda: feature_files(".npz", np.savez),
    "h5": lambda: feature_files(".h5", save_h5),
    "photos": lambda: {"t.zip": zipped(PHOTOS | {"labels.csv": LABEL_TABLE})},
    "coco": lambda: PHOTOS | {"coco.json": json.dumps(COCO)},
    **{name: partial(first_four, name) for name in ("yolo", "voc", "twelve-bit-tiff")},
    **{
        name: partial(export, name)
        for name in ("table-per-bag", "doccano.jsonl", "meka.arff", "label-studio-text.csv")
    },
    "table of documents": lambda: {
        "t.csv": document_table(rows=[(i, t, own[0]) for i, (t, own) in documents(6).items()])
    },
    "files of documents": lambda: {"t.zip": zipped(document_files())},
}


@cache
def sample(kind):
    return {name: as_bytes(content) for name, content in SAMPLES[kind]().items()}


def damaged_bytes(content, random):
    start = random.randrange(len(content))
    end = start + random.choice([1, 2, 8, 64])
    flipped = bytes(byte ^ 1 << random.randrange(8) for byte in content[start:end])
    return random.choice(
        [
            content[:start],
            content[:start] + content[end:],
            content[:end] + content[start:],
            content[:start] + flipped + content[end:],
            content[:start] + flipped[:1] + content[start + 1 :],
        ]
    )


def damaged(files, random):
    """One file is dropped or harmed. Inside an archive, too, where no checksum then tells."""
    name = random.choice(list(files))
    if len(files) > 1 and random.random() < 0.1:
        return {other: content for other, content in files.items() if other != name}
    if files[name].startswith(b"PK") and random.random() < 0.7:
        return files | {name: zipped(damaged(members(files[name]), random))}
    return files | {name: damaged_bytes(files[name], random)}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", SAMPLES)
@settings(max_examples=8)
@given(st.randoms(use_true_random=True))
def test_a_damaged_file_gives_a_message_or_a_valid_set(kind, random):
    reading = upload(damaged(sample(kind), random))
    if reading.dataset is None:
        assert reading.error and "\n" not in reading.error
    else:
        again = read({"again.miml": export_bytes(reading.dataset, "miml")})
        assert (again.digest, again.bag_ids) == (reading.dataset.digest, reading.dataset.bag_ids)


def test_no_flipped_bit_in_a_parquet_footer_ends_the_process():
    whole = pd.DataFrame({"bag": ["a", "b"], "x": [3, 4], "labels": ["oak", "elm"]}).to_parquet()
    footer = len(whole) - 8 - int.from_bytes(whole[-8:-4], "little")
    readings = [
        upload({"t.parquet": whole[:at] + bytes([whole[at] ^ 2]) + whole[at + 1 :]})
        for at in range(footer, whole.index(b"pandas"))
    ]
    assert any("not a whole Parquet" in (reading.error or "") for reading in readings)
