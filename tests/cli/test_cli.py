import io
import json
import subprocess
import sys
from functools import cache
from typing import Annotated

import numpy as np
import pandas as pd
import pytest
from miml_core.reporting.commands import compare_command

from miml_core import MIMLSVM, Dataset, Tuned, compare, read_dataset, write_dataset
from miml_core._runtime import workspace
from miml_core._runtime.wording import fixed
from miml_core.cli import main
from miml_core.evaluation.entries import make_entries
from miml_core.evaluation.experiment import Experiment
from miml_core.models import registry
from miml_core.models.classifiers.label_prior import LabelPrior
from miml_core.models.measures import MEASURES, PAPER_MEASURES
from miml_core.models.parameters import Positive
from tests.brute_force import learnable

DATA = learnable()


def results(csv):
    return pd.read_csv(io.StringIO(csv))[["algorithm", "fold", *MEASURES]]


@pytest.mark.slow
def test_help_and_the_library_load_nothing_heavy_or_visual():
    script = """
import pkgutil, sys, importlib, miml_core, miml_core.cli
miml_core.cli.build_parser()
assert not {"numpy", "pandas", "sklearn"} & sys.modules.keys()
for module in pkgutil.walk_packages(miml_core.__path__, "miml_core."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)
assert all(getattr(miml_core, name) for name in miml_core.__all__)
assert not {"streamlit", "plotly", "torch"} & sys.modules.keys()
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
        f"{rows.groupby(['r', 'c'])['average_precision'].mean().max():.3f} at r" in miml(*words)[1]
    )


def test_the_offered_command_repeats_the_run(miml, file):
    settings = {"scaling": "minmax", "distance": "maximal", "folds": 3, "seed": 4}
    names = ["citation-knn+metric", "mimlsvm"]
    parameters = {
        "citation-knn": {"r": 3},
        "mimlsvm": {"gamma": 0.5},
        "metric": {"orthonormal": True},
    }
    experiment = Experiment(DATA, **settings)
    command = compare_command([str(file)], experiment, make_entries(experiment, names, parameters))
    found = results(miml(*command[1:], "--csv")[1])
    pd.testing.assert_frame_equal(
        found, compare(DATA, names, parameters=parameters, **settings)[found.columns]
    )


class Newcomer(LabelPrior):
    def __init__(self, lift: Annotated[float, Positive("Lift", "Added to all.", 0.1, 9.0)] = 0.1):
        self.lift = lift

    def _scores(self, bags):
        return super()._scores(bags) + self.lift


@pytest.mark.slow
def test_one_class_and_one_line_add_an_algorithm(miml, file, monkeypatch):
    monkeypatch.setitem(registry.ALGORITHMS, "new", f"{__name__}:Newcomer")
    words = "compare", file, "--algorithms", "new+metric", "--folds", 2
    out = miml(*words, "--set", "new.lift=2")[1]
    assert f"Newcomer + metric  {1 - DATA.labels.mean():.3f}" in out and "lift = 2.0" in out
    assert "from 0.1 to 9" in miml(*words, "--set", "new.lift=10")[2]


def test_a_table_has_the_label_prior_and_says_who_does_no_better(miml, downloaded):
    out = miml("compare", "birds", "--algorithms", "miml-knn")[1]
    assert "\nLabel prior " in out and "ignores the bags: MIML-kNN on Hamming loss." in out


@pytest.mark.parametrize("command", ["compare", "sweep"])
def test_a_subsample_is_named_as_one(miml, command):
    words = command, "outfits", "--sample", 60, "--seed", 3, "--folds", 2
    name = "outfits (subsample of 60 of 1,000 bags, seed 3)"
    assert name in miml(*words)[1].splitlines()[0]
    assert name in miml(*words, "--csv")[2]


def test_reproduce_works_without_a_results_folder(miml, downloaded, tmp_path, monkeypatch):
    monkeypatch.setenv("MIML_DATA_DIR", str(tmp_path))
    monkeypatch.setattr(workspace, "_process_memory", cache(workspace.Memory))
    (tmp_path / "results").write_text("in the way")
    status, out, err = miml("reproduce", "--only", "repair")
    assert status == 0 and "0.787 ± 0.019" in out and "Results cannot be saved" in err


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
        ("sweep outfits --r two", "not a list like 2,4,6"),
        ("sweep outfits --r 950", "r = 950 needs at least 951 training bags"),
        ("sweep outfits --algorithm mimlsvm --r 2", "Unknown parameter 'r'"),
        ("sweep outfits --grid r", "not like C=1,10"),
        ("sweep outfits --grid metric.n_centers=1,2", "Is +metric missing?"),
        ("compare outfits --algorithms nowhere.py:Mine", "There is no file nowhere.py"),
        ("compare outfits --algorithms svm", "Unknown algorithm 'svm'"),
        ("compare outfits --r 950", "r = 950 needs at least"),
        ("compare outfits --algorithms miml-knn+metric+metric", "Unknown algorithm"),
        ("compare outfits --folds 1", "at least 2"),
        ("compare outfits --seed -1", "seed must be"),
        ("compare outfits --set mimlsvm.gamma=wide", "gamma must be a number"),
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


@pytest.mark.slow
def test_a_dask_cluster_gives_the_same_numbers(file):
    distributed = pytest.importorskip("distributed", reason="needs the dask extra")
    names = ",".join([*registry.ALGORITHMS, "miml-knn+metric"])
    command = [
        sys.executable,
        "-m",
        "miml_core",
        "compare",
        file,
        "--algorithms",
        names,
        "--folds",
        "3",
        "--csv",
    ]

    def run(*more):
        return results(
            subprocess.run([*command, *more], capture_output=True, text=True, check=True).stdout
        )

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **options) as cluster:
        remote = run("--scheduler", cluster.scheduler_address)
        assert cluster.scheduler.n_tasks > 0
    pd.testing.assert_frame_equal(remote, run(), check_exact=True)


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


@pytest.mark.parametrize(
    "words", ["compare --save-folds", "neighbors --save-atlas", "audit --output"]
)
def test_no_command_writes_over_its_input(tmp_path, capsys, words):
    [path] = write_dataset(learnable(), tmp_path / "mine.csv")
    before, (command, flag) = path.read_bytes(), words.split()
    assert main([command, str(path), flag, str(path)]) == 1
    assert "is being read" in capsys.readouterr().err and path.read_bytes() == before


def test_a_sweep_prints_a_dash_for_what_cannot_be_measured(tmp_path, capsys):
    data = Dataset(learnable(30).bags, np.ones((30, 2), bool))
    [path] = write_dataset(data, tmp_path / "all.miml")
    assert main(["sweep", str(path), "--r", "2", "--c", "0", "--folds", "2"]) == 0
    out = capsys.readouterr().out
    assert "–" in out and "nan" not in out
