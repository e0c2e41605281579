"""mine.py:Class and package.module:Class, wherever a name works."""

import io
import re
import subprocess
import sys

import joblib
import pandas as pd
import pytest

from miml_core import LabelPrior, compare
from tests.brute_force import learnable

MINE = """\
from __future__ import annotations

import numpy as np

from miml_core import MIMLClassifier


class Mine(MIMLClassifier):
    def __init__(self, lift: float = 0.0, flip: bool = False):
        self.lift, self.flip = lift, flip

    def _fit(self, bags, labels):
        self.scores_ = labels.mean(axis=0) - 0.5

    def _scores(self, bags):
        return np.tile(self.scores_ + self.lift, (len(bags), 1))
"""


@pytest.fixture(autouse=True)
def mine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "mine.py").write_text(MINE)
    return tmp_path / "mine.py"


def losses(csv):
    return pd.read_csv(io.StringIO(csv)).groupby("algorithm", sort=False)["hamming_loss"].mean()


@pytest.mark.slow
def test_it_runs_with_suffixes_and_parameters(miml, file):
    names = "mine.py:Mine,mine.py:Mine+Metric+calibrated,label-prior"
    words = "compare", file, "--algorithms", names, "--folds=2", "--jobs=1"
    found = losses(miml(*words, "--csv")[1])
    assert list(found.index) == names.replace("Metric", "metric").split(",")
    assert found["mine.py:Mine"] == found["label-prior"]
    out = miml(*words, "--set", "mine.py:Mine.lift=9")[1]
    assert re.search(rf"\nMine +{1 - learnable().labels.mean():.3f}", out) and "lift = 9.0" in out
    swept = miml(
        "sweep", file, "--algorithm", "mine.py:Mine", "--grid", "lift=0,9", "--folds=2", "--jobs=1"
    )[1]
    assert f"9.0   {1 - learnable().labels.mean():.3f}" in swept


@pytest.mark.slow
def test_a_package_in_the_working_folder_is_found(miml, file, tmp_path):
    (tmp_path / "lab_methods").mkdir()
    (tmp_path / "lab_methods" / "simple.py").write_text(MINE)
    out = miml(
        "compare", file, "--algorithms", "lab_methods.simple:Mine", "--folds=2", "--jobs=1", "--csv"
    )[1]
    assert losses(out).item() == pytest.approx(
        compare(learnable(), [LabelPrior()], folds=2)["hamming_loss"].mean()
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "labels.mean(axis=0)",
            "labels.mean(axis=5)",
            "out of bounds for array of dimension 2 (mine.py, line 13)",
        ),
        ("import numpy as np", "import nowhere", "No module named 'nowhere' (mine.py, line 3)"),
        (
            "def _fit(self, bags, labels):",
            "def _fit(self, bags, labels)",
            "expected ':' (mine.py, line 12)",
        ),
        (
            "self.scores_ = labels",
            "raise SystemExit(3); labels",
            "SystemExit: 3 (mine.py, line 13)",
        ),
        ("(len(bags), 1)", "(1, 1)", "Mine._scores gave the shape (1, 3)"),
        ("class Mine", "class Other", "mine.py has no class Mine"),
    ],
)
@pytest.mark.slow
def test_its_failure_is_one_line_with_its_place_and_the_others_finish(
    miml, file, mine, old, new, message
):
    mine.write_text(MINE.replace(old, new))
    status, out, err = miml(
        "compare", file, "--algorithms", "mine.py:Mine,miml-knn", "--folds=2", "--jobs=1", "--csv"
    )
    # On a busy machine there are also lines of progress, and advice on long work.
    [line] = [line for line in err.splitlines() if not re.search(r"\.\.\.$|this takes", line)]
    assert status == 1 and message in line and list(losses(out).index) == ["miml-knn"]
    assert (
        message
        in miml("sweep", file, "--algorithm", "mine.py:Mine", "--grid", "lift=0,1", "--jobs=1")[2]
    )


@pytest.mark.slow
def test_an_edit_to_anything_that_it_imports_shows_in_the_next_run(file, mine, tmp_path):
    (tmp_path / "first.py").write_text("from second import LIFT")
    (tmp_path / "second.py").write_text("LIFT = -9")
    mine.write_text(MINE.replace("- 0.5", "+ __import__('first').LIFT"))
    words = [sys.executable, "-m", "miml_core", "rank", file, "--folds=2", "--jobs=1", "--csv"]

    def loss():
        out = subprocess.check_output([*words, "--algorithms", "mine.py:Mine"], text=True)
        return losses(out).item()

    before = loss()
    (tmp_path / "second.py").write_text("LIFT = 999")
    assert [before, 1 - loss()] == pytest.approx([learnable().labels.mean()] * 2)


@pytest.mark.slow
def test_it_reaches_workers_that_do_not_have_the_file(miml, file):
    words = "compare", file, "--algorithms", "mine.py:Mine+metric", "--folds=2", "--csv"
    expected = losses(miml(*words)[1])
    with joblib.parallel_config(backend="loky"):
        pd.testing.assert_series_equal(losses(miml(*words)[1]), expected)
