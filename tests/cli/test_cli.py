import io
import json
import subprocess
import sys
from typing import Annotated

import numpy as np
import pandas as pd
import pytest

from miml_core import MIMLSVM, Dataset, Tuned, compare, read_dataset, write_dataset
from miml_core._runtime.wording import fixed
from miml_core.evaluation import Entry
from miml_core.models import MEASURES, PAPER_MEASURES, registry
from miml_core.models.classifiers.label_prior import LabelPrior
from miml_core.models.parameters import Positive
from tests.brute_force import learnable

DATA = learnable()


def results(csv):
    return pd.read_csv(io.StringIO(csv))[["algorithm", "fold", *MEASURES]]


@pytest.mark.slow
def test_help_and_the_library_load_nothing_heavy_or_visual():
    script = """
import contextlib, pkgutil, sys, importlib, miml_core, miml_core.cli
with contextlib.suppress(SystemExit):
    miml_core.cli.main(["compare", "--help"])
assert not {"numpy", "pandas", "sklearn", "plotly"} & sys.modules.keys()
assert all(getattr(miml_core, name) for name in miml_core.__all__)
assert "plotly" not in sys.modules
for module in pkgutil.walk_packages(miml_core.__path__, "miml_core."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)
assert not {"streamlit", "torch"} & sys.modules.keys()
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_info(miml, outfits):
    facts = json.loads(miml("info", "Outfits", "--json")[1])
    assert (facts["bags"], facts["instances"], facts["features"]) == (1000, 4000, 36)
    assert facts["label_names"] == outfits.label_names
    assert facts["label_counts"] == outfits.labels.sum(axis=0).tolist()
    assert "Zalando" in miml("info", "outfits")[1]


def test_sweep_prints_a_row_a_fold_or_a_table(miml, file):
    words = "sweep", file, "--r", "2,4", "--c", "0,3", "--folds", "3"
    rows = pd.read_csv(io.StringIO(miml(*words, "--csv")[1]))
    assert list(rows.columns[:8]) == ["r", "c", "fold", *PAPER_MEASURES] and len(rows) == 12
    assert (
        f"with {rows.groupby(['r', 'c'])['average_precision'].mean().max():.3f}" in miml(*words)[1]
    )


def test_each_flag_reaches_the_experiment(miml, file):
    settings = {"scaling": "minmax", "distance": "maximal", "folds": 3, "seed": 4}
    names = ["citation-knn+metric", "mimlsvm"]
    parameters = {"mimlsvm": {"gamma": 0.5}, "metric": {"orthonormal": True}}
    flags = [f"--{name}={value}" for name, value in settings.items()]
    flags += ["--r=3", "--set=mimlsvm.gamma=0.5", "--set=metric.orthonormal=true"]
    rows = results(miml("compare", file, "--algorithms", ",".join(names), *flags, "--csv")[1])
    expected = compare(DATA, names, r=3, parameters=parameters, **settings)
    pd.testing.assert_frame_equal(rows, expected[rows.columns])


@pytest.mark.parametrize(
    "command", ["sweep --r 2,4 --c 0,3", "compare --algorithms ml-knn", "rank --algorithms ml-knn"]
)
def test_an_interrupted_run_goes_on_where_it_stopped(miml, file, restart, monkeypatch, command):
    name, *flags = command.split()
    words = name, file, *flags, "--folds", 3, "--jobs", 1, "--csv"
    started, run = [], Entry.run

    def interrupted_once(entry, *work):
        started.append((entry.name, work[-1]))
        if len(started) == 3:
            raise KeyboardInterrupt
        return run(entry, *work)

    monkeypatch.setattr(Entry, "run", interrupted_once)
    assert miml(*words)[:2] == (130, "")
    restart()
    status, out, _ = miml(*words)
    assert status == 0 and set(pd.read_csv(io.StringIO(out))["fold"]) == {1, 2, 3}
    assert len(started) > 3 and not set(started[:2]) & set(started[3:])
    restart()
    started.clear()
    assert miml(*words)[1] == out and not started


class Newcomer(LabelPrior):
    def __init__(self, lift: Annotated[float, Positive("Lift", "Added to all.", 0.1, 9.0)] = 0.1):
        self.lift = lift

    def _scores(self, bags):
        return super()._scores(bags) + self.lift


@pytest.mark.slow
def test_one_class_and_one_line_add_an_algorithm(miml, file, monkeypatch):
    monkeypatch.setattr(
        registry, "ALGORITHMS", {**registry.ALGORITHMS, "new": f"{__name__}:Newcomer"}
    )
    words = "compare", file, "--algorithms", "new+metric", "--folds", 2
    out = miml(*words, "--set", "new.lift=2")[1]
    assert f"Newcomer + metric  {1 - DATA.labels.mean():.3f}" in out and "lift = 2.0" in out
    assert "from 0.1 to 9" in miml(*words, "--set", "new.lift=10")[2]


def test_a_table_has_the_label_prior_and_says_who_does_no_better(miml, downloaded):
    out = miml("compare", "birds", "--algorithms", "miml-knn")[1]
    assert (
        "\nLabel prior " in out
        and "MIML-kNN is no better than the label prior on Hamming loss." in out
    )


@pytest.mark.parametrize("command", ["compare", "sweep"])
def test_a_subsample_is_named_as_one(miml, command):
    words = command, "outfits", "--algorithms=ml-knn", "--sample=60", "--seed=3", "--folds=2"
    name = "outfits (subsample of 60 of 1,000 bags, seed 3)"
    assert name in miml(*words)[1]
    assert name in miml(*words, "--csv")[2]


def test_convert_can_rebag(miml, tmp_path, outfits):
    [source] = write_dataset(outfits.sample(12), tmp_path / "small.miml")
    assert miml("convert", source, tmp_path / "blobs.arff", "--generator", "sbn")[0] == 0
    assert read_dataset(tmp_path / "blobs.arff").n_features == 15


def test_reading_options_and_notices(miml, tmp_path):
    table = tmp_path / "table.csv"
    table.write_text("My title\nbag,x,y,a,b\nk,1.5,2,1,0\nm,2.5,4,0,1\nk,3.5,1,1,0\n")
    status, out, err = miml(
        "info", table, "--json", "--label-columns", "a,b", "--ignore-columns", "y"
    )
    assert (status, json.loads(out)["features"]) == (0, 1)
    assert "miml: note: table.csv: Skipped the text above the header" in err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("info nowhere.csv", "no file, folder or catalog set"),
        ("fetch nothing", "Unknown data set 'nothing'"),
        ("sweep outfits --r two", "--r: 'two' is not a whole number"),
        ("sweep outfits --r 950", "r = 950 needs at least 951 training bags"),
        ("sweep outfits --algorithm mimlsvm --r 2", "Unknown parameter 'r'"),
        ("sweep outfits --grid r=", "not like C=1,10"),
        ("sweep outfits --grid metric.n_centers=1,2", "Is +metric missing?"),
        ("compare outfits --algorithms nowhere.py:Mine", "There is no file nowhere.py"),
        ("compare outfits --algorithms svm", "Unknown algorithm 'svm'"),
        ("compare outfits --algorithms miml-knn --r 950", "r = 950 needs at least"),
        ("compare outfits --algorithms miml-knn+metric+metric", "Unknown algorithm"),
        ("compare outfits --folds 1", "at least 2"),
        ("compare outfits --seed -1", "--seed: '-1'"),
        ("compare outfits --set mimlsvm.gamma=wide", "gamma must be a number"),
        ("compare outfits --jobs 0", "--jobs must be"),
        ("compare outfits --csv --latex", "not allowed with"),
        ("compare outfits --fold 3", "unrecognized arguments: --fold"),
        ("compare outfits --against ml-knn", "--against"),
        ("compare outfits --grid r=2,4", "add +tuned"),
        ("compare outfits --algorithms ml-knn+tuned --grid r=2,4", "names 'r'"),
        ("rank outfits --algorithms label-prior --against ml-knn", "--against"),
        ("compare outfits --separator tab", "applies to files"),
        ("predict outfits new.csv --sheet 1", "applies to files"),
        ("convert outfits out.pdf", "out.pdf"),
        ("reproduce --only nothing", "Unknown section"),
        ("app nowhere.mat", "no file, folder or catalog set"),
    ],
)
def test_a_users_error_is_one_line(miml, words, message):
    status, out, err = miml(*words.split())
    assert status in (1, 2) and not out
    assert len(err.splitlines()) == 1 and message in err


def test_reproduce(miml, downloaded):
    status, out, _ = miml("reproduce", "--only", "repair", "--markdown")
    assert status == 0
    assert "| 0.801 ± 0.014 | 0.787 ± 0.019 | 0.804" in out


def test_sweep_takes_any_grid_and_gives_the_nested_estimate(miml, file):
    words = "sweep", file, "--algorithm", "mimlsvm", "--grid", "C=10,1", "--grid", "gamma=0.1,scale"
    rows = pd.read_csv(io.StringIO(miml(*words, "--folds", 2, "--csv")[1]))
    assert rows[["C", "gamma", "fold"]][:3].values.tolist() == [
        [1, "scale", 1],
        [1, "scale", 2],
        [1, "0.1", 1],
    ]
    out = miml(*words, "--folds", 2, "--nested")[1]
    grid = {"C": [1.0, 10.0], "gamma": ["scale", 0.1]}
    nested = compare(DATA, [Tuned(MIMLSVM(), grid)], folds=2)["average_precision"].mean()
    assert "picked on the test folds" in out and f"Nested estimate: {fixed(nested)} ±" in out


def test_a_sweep_prints_a_dash_for_what_cannot_be_measured(miml, tmp_path):
    data = Dataset(learnable(30).bags, np.ones((30, 2), bool))
    [path] = write_dataset(data, tmp_path / "all.miml")
    status, out, _ = miml("sweep", path, "--r", 2, "--c", 0, "--folds", 2)
    assert status == 0 and "–" in out and "nan" not in out
