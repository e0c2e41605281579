import csv
from io import StringIO

import numpy as np
import pandas as pd
import pytest

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.dataset import Dataset
from miml_core.io.reading import read_dataset
from miml_core.io.writing.exports import FORMATS, export_bytes, write_dataset
from miml_core.io.writing.spreadsheet import restored_text, spreadsheet_csv
from miml_core.views.writers.latex import latex_text
from tests.io.samples import content, read

AWKWARD = [
    *("![x](y)", "<b>", "=1+1", "'=1", "-1", "@a", "a,b;c|d", 'say "hi"', "it's", "forêt 🌲"),
    *("a\\n%{}", "two\nlines", "?", "NA", "007", "7", "bag", "id", "fold", "label:x", "labels"),
    *("feature:x", "index", "column 1", "split", "x_id", "a", "A"),
]
RANDOM = np.random.default_rng(0)
N = len(AWKWARD)
SETS = {
    "awkward and square": Dataset(
        bags=RANDOM.normal(size=(N, N, N)) * 10.0 ** RANDOM.integers(-300, 90, (N, N, N)),
        labels=RANDOM.random((N, N)) < 0.5,
        label_names=AWKWARD,
        feature_names=AWKWARD,
        bag_ids=AWKWARD,
        name="../it's",
        folds=np.arange(N) % 3,
    ),
    "binary features and a split": Dataset(
        bags=[[[0, 1]], [[1, 1]], [[1, 0]]],
        labels=np.array([[0, 1], [0, 0], [0, 1]]),
        feature_names=["wet", "dry"],
        folds=np.array([-1, 0, -1]),
    ),
    "smallest": Dataset(bags=[[[1.234]]], labels=np.array([[1]]), bag_ids=["Total"]),
    "one feature": Dataset(bags=[[[1], [2]], [[3], [4]]], labels=np.array([[0], [1]])),
}


def essence(data):
    folds = None if data.folds is None else data.folds.tolist()
    return list(content(data).items()), data.label_names, data.feature_names, folds


@pytest.mark.parametrize("key", FORMATS)
@pytest.mark.parametrize("name", SETS)
def test_downloads_read_back_unchanged(name, key):
    data = SETS[name]
    assert essence(read({f"d{FORMATS[key].suffix}": export_bytes(data, key)})) == essence(data)


@pytest.mark.parametrize("suffix", [".miml", ".arff", ".mat", ".CSV", ".zip"])
def test_files_read_back_unchanged(tmp_path, suffix, recwarn):
    data = SETS["binary features and a split"]
    written = write_dataset(data, tmp_path / f"d{suffix}")
    assert written == sorted(tmp_path.iterdir())
    assert len(written) == (2 if suffix == ".arff" else 1)
    assert essence(read_dataset(written[0])) == essence(data)
    assert not recwarn


def test_matlab_keeps_instance_labels():
    truth = [np.array([[True, False], [False, False]])]
    data = Dataset(bags=[[[1], [2]]], labels=np.array([[1, 0]]), instance_labels=truth)
    assert np.array_equal(read({"d.mat": export_bytes(data, "mat")}).instance_labels, truth)


def test_a_failed_write_leaves_nothing(tmp_path):
    with pytest.raises(MIMLError, match=r"d\.json: The suffix names no format"):
        write_dataset(SETS["smallest"], tmp_path / "d.json")
    (tmp_path / "d.arff").mkdir()
    with pytest.raises(MIMLError, match=r"d\.arff: This cannot be written"):
        write_dataset(SETS["smallest"], tmp_path / "d.arff")
    assert [path.name for path in tmp_path.iterdir()] == ["d.arff"]


def test_formulas_are_defused_and_numbers_untouched():
    texts = ["=1+1", " +1", "@a", "\tx", "'-1", "'plain"]
    frame = pd.DataFrame(
        {"=name": texts, "n": -1.5, "mixed": [-1, "-x"] * 3, 3: pd.Categorical(texts)}
    )
    header, *rows = csv.reader(StringIO(spreadsheet_csv(frame)))
    assert header == ["'=name", "n", "mixed", "3"]
    assert rows[:2] == [["'=1+1", "-1.5", "-1", "'=1+1"], ["' +1", "-1.5", "'-x", "' +1"]]
    assert [row[0] for row in rows[2:]] == ["'@a", "'\tx", "''-1", "'plain"]
    assert [restored_text(row[0]) for row in rows] == texts


def test_latex_prints_text_as_written():
    expected = r"{[}a\_b{]} \& 5\% \textbackslash{}x\{\textless{}\}"
    assert latex_text("[a_b] &\n\n5% \\x{<}") == expected
