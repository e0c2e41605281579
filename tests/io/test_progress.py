"""A read reports as it goes, can be stopped, parses a file once, and keeps only its result."""

import gc
import json
from collections import defaultdict
from itertools import count
from threading import get_ident

import numpy as np
import pytest
import python_calamine

from miml_core import Dataset
from miml_core.io import FORMATS, export_bytes, inspect_upload
from miml_core.io.formats import parquet
from miml_core.io.tables.cells import Cells
from tests.io.samples import read
from tests.io.test_damage import SAMPLES, sample
from tests.io.test_tables import CLEAN, SHEET, workbook


@pytest.fixture(autouse=True)
def every_check_reports(monkeypatch):
    monkeypatch.setattr("miml_core._runtime.progress._SECONDS_BETWEEN_CALLS", 0)


@pytest.mark.parametrize("key", ["arff", "mat", "csv"])
def test_the_share_moves_while_a_large_file_is_read(key):
    data = Dataset(np.random.default_rng(0).normal(size=(500, 40, 4)), np.ones((500, 2)))
    shares, threads = defaultdict(list), set()

    def progress(task, share):
        shares[task].append(share)
        threads.add(get_ident())

    files = [(f"d{FORMATS[key].suffix}", export_bytes(data, key))]
    assert inspect_upload(files, progress=progress).dataset.digest == data.digest
    reading = {share for task, own in shares.items() if task.startswith("Reading") for share in own}
    assert len(reading) > 4 and min(reading) < 0.1 and 0.5 < max(reading) <= 1
    assert threads == {get_ident()}


@pytest.mark.parametrize("kind", SAMPLES)
def test_what_progress_raises_is_never_taken_for_a_faulty_file(kind):
    files, calls = list(sample(kind).items()), []
    assert len(inspect_upload(files, progress=lambda *call: calls.append(call)).dataset) >= 3
    assert calls
    for last in {*range(0, len(calls), 1 + len(calls) // 4)}:
        stop, numbers = ValueError("enough"), count()

        def progress(task, share, stop=stop, numbers=numbers, last=last):
            if next(numbers) == last:
                raise stop

        with pytest.raises(ValueError) as caught:
            inspect_upload(files, progress=progress)
        assert caught.value is stop and next(numbers) == last + 1


@pytest.mark.parametrize("text", [CLEAN, CLEAN.replace("0.25", "oops")], ids=["whole", "faulty"])
def test_a_reading_does_not_keep_the_table(text):
    gc.collect()
    of_other_tests = [one for one in gc.get_objects() if type(one) is Cells]
    gc.disable()
    try:
        reading = inspect_upload([("t.csv", text.encode())])
        alive = [one for one in gc.get_objects() if type(one) is Cells]
    finally:
        gc.enable()
    assert (len(reading.preview), len(alive)) == (4, len(of_other_tests))


@pytest.mark.parametrize(
    ("files", "module", "parser"),
    [
        (lambda: sample("coco"), json, "loads"),
        (
            lambda: {"t.xlsx": workbook(notes=[["Read me"]], data=SHEET)},
            python_calamine.CalamineWorkbook,
            "from_filelike",
        ),
        (
            lambda: sample("parquet") | {"labels.csv": "bag,labels\na,oak\nb,elm\nc,oak"},
            parquet,
            "table_of_frame",
        ),
    ],
    ids=["coco", "excel", "parquet"],
)
def test_a_file_is_parsed_once(monkeypatch, files, module, parser):
    files, parse, calls = files(), getattr(module, parser), []

    def spy(source, **options):
        calls.extend([source] * (not str(source).startswith("[")))  # not a cell's list
        return parse(source, **options)

    monkeypatch.setattr(module, parser, spy)
    assert len(read(files)) == 3
    assert len(calls) == 1
