"""Small files and data sets for the tests of the readers."""

import csv
import zipfile
from io import BytesIO, StringIO
from pathlib import Path

import numpy as np
from PIL import Image

from miml_core.datasets.picture_files import encode_picture
from miml_core.io.options import ReadOptions
from miml_core.io.reading import inspect_upload


def upload(files, **options):
    pairs = [(name, as_bytes(content)) for name, content in files.items()]
    return inspect_upload(pairs, ReadOptions(**options))


def read(files, **options):
    reading = upload(files, **options)
    assert reading.error is None
    return reading.dataset


def refusal(files, **options):
    reading = upload(files, **options)
    assert reading.dataset is None
    assert "\n" not in reading.error
    return reading.error


def choice(reading, option):
    return reading.choices[option]


def content(data):
    """Each bag's instances and labels, by its id."""
    return {
        id_: (data.bags[index].tolist(), data.labels_of(index))
        for index, id_ in enumerate(data.bag_ids)
    }


def as_bytes(value):
    return value.encode() if isinstance(value, str) else value


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, value in files.items():
            archive.writestr(name, value)
    return buffer.getvalue()


def members(archive):
    with zipfile.ZipFile(BytesIO(archive)) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


def claiming_size(archive, size):
    """The zip with another unpacked size declared for its last member."""
    at = archive.rindex(b"PK\x01\x02") + 24
    return archive[:at] + size.to_bytes(4, "little") + archive[at + 4 :]


def photo(color, file_format="PNG", mode="RGB"):
    return encode_picture(Image.new("RGB", (16, 12), color).convert(mode), file_format)


def cells(*values):
    return np.fromiter(values, object, len(values)).reshape(-1, 1)


TOPICS = {
    "sea": "boats harbor waves sailors anchors tides fishing",
    "farm": "wheat tractors barns harvest cattle fences plough",
    "sky": "planets comets orbits telescopes stars eclipse moons",
}


def documents(count=40):
    """By id: a text with a headline and a 44-word paragraph for each label, and its labels."""
    random, made = np.random.default_rng(0), {}
    for number in range(count):
        labels = [list(TOPICS)[number % 3], *([list(TOPICS)[(number + 1) % 3]] * (number % 4 == 0))]
        paragraphs = [
            " ".join(random.choice([*TOPICS[label].split(), "the", "of", "we"], 44)) + "."
            for label in labels
        ]
        made[f"d{number}"] = "\n\n".join([f'<b>Note</b> {number}, "café"', *paragraphs]), labels
    return made


def document_table(header=("id", "text", "labels"), separator=",", rows=None):
    text = StringIO()
    rows = rows or [(id_, body, ";".join(labels)) for id_, (body, labels) in documents().items()]
    csv.writer(text, delimiter=separator).writerows([header, *rows])
    return text.getvalue()


EXPORTS = Path(__file__).parents[1] / "fixtures" / "exports"


def export(name):
    """The files of one of the labelling tools' exports, by their paths within it."""
    path = EXPORTS / name
    if path.is_file():
        return {name: path.read_bytes()}
    found = sorted(one for one in path.rglob("*") if one.is_file())
    return {one.relative_to(path).as_posix(): one.read_bytes() for one in found}


def unlabelled_notice(files, **options):
    """What is said of files that open without any label."""
    reading = upload(files, **options)
    assert not reading.dataset.n_labelled and not reading.dataset.named_labels
    return " ".join(reading.notices)
