"""A user's distances and metric learners on the command line, and what-if."""

import io
import operator
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline

from miml_core import MIMLkNN, compare, scale_bags, smallest_change, sweep
from miml_core.evaluation import Experiment, entries
from tests.brute_force import learnable
from tests.own_code import Stretch, between_means

pytestmark = pytest.mark.usefixtures("own_file")
DATA = learnable()


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch):
    """Spare the seconds that a process takes to start. test_own_algorithms.py has real ones."""
    monkeypatch.setattr(entries, "stoppable", operator.call)


def precision(done):
    status, out, err = done
    assert status == 0, err
    return pytest.approx(pd.read_csv(io.StringIO(out))["average_precision"].sort_values().tolist())


def expected(rows):
    return rows["average_precision"].sort_values().tolist()


def test_a_distance_wherever_a_name_works(miml, file):
    own, flags = "mine.py:between_means", (file, "--folds", 3, "--csv")
    rows = expected(compare(DATA, ["miml-knn"], distance=between_means, folds=3))
    assert rows == precision(miml("compare", *flags, "--algorithms", "miml-knn", "--distance", own))
    assert rows == precision(miml("sweep", *flags, "--r", 6, "--c", 12, "--distance", own))
    svm = ("--algorithms", "mimlsvm", "--set", f"mimlsvm.distance={own}")
    rows = compare(DATA, ["mimlsvm"], parameters={"mimlsvm": {"distance": between_means}}, folds=3)
    assert expected(rows) == precision(miml("compare", *flags, *svm))
    _, out, _ = miml(
        "neighbors",
        file,
        "--sample=30",
        "--right=distance=mine.py:EarthMovers",
        "--save-atlas=a.csv",
    )
    assert pd.read_csv("a.csv")["view"].value_counts().to_dict() == dict.fromkeys(
        ["euclidean", "earthmovers"], 30
    )
    assert "EarthMovers" in out and "Euclidean, EarthMovers" not in out


def test_a_learner_is_a_suffix_and_a_side(miml, file):
    name, flags = "MIML-kNN+mine.py:Stretch", (file, "--folds", 3, "--csv")
    pipeline = make_pipeline(Stretch(7.0), MIMLkNN(r=6, c=12))
    rows = expected(compare(DATA, [pipeline], folds=3))
    factor = ("--set", "mine.py:Stretch.factor=7")
    assert rows == precision(miml("compare", *flags, "--algorithms", name, *factor))
    rows = expected(sweep(DATA, algorithm=pipeline, grid={"factor": [1, 7]}, folds=3))
    assert rows == precision(
        miml("sweep", *flags, "--algorithm", name, "--grid", "Stretch.factor=1,7")
    )
    _, out, _ = miml("neighbors", file, "--folds=2", "--right", "mine.py:Stretch")
    assert "“Stretch” against “Euclidean”" in out


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (
            "compare --algorithms miml-knn --distance mine.py:broken",
            r"broken failed from bag '\d+' to bag '\d+': Zero.*line 17",
        ),
        (
            "sweep --distance mine.py:nothing",
            "mine.py has no function or BagDistance named nothing",
        ),
        ("sweep --distance other.py:name", "There is no file other.py"),
        ("sweep --distance far", "Unknown bag distance 'far'. Choose from: average"),
        ("compare --algorithms mine.py:Stretch", r"miml-knn\+mine.py:Stretch"),
        (
            "compare --algorithms miml-knn+mine.py:Failing",
            r"KeyError: 'oops' \(.*mine.py, line",
        ),
        ("neighbors --right mine.py:Failing", r"KeyError: 'oops' \(.*mine.py, line"),
        ("neighbors --right mine.py:Nothing", "mine.py has no class Nothing"),
        ("predict --distance mine.py:between_means --save x.miml", "A set holds no code"),
        ("neighbors --without 1 --csv", "Name it with --bag"),
        ("neighbors --bag 1 --without 99", "no list of this bag's instances"),
        ("instances --bag 1 --flip nothing", "--flip: .*'nothing'"),
    ],
)
def test_faults_are_one_line(miml, file, words, said):
    command, *flags = words.split()
    status, _, err = miml(command, file, "--folds=2", *flags)
    assert status and re.search(f"^miml: error: .*{said}", err.splitlines()[-1])


def test_what_if(miml, file):
    split, bags = Experiment(DATA).splits[0], scale_bags(DATA.bags, "standard")
    model = MIMLkNN().fit([bags[one] for one in split.train], DATA.labels[split.train])
    bag, [removed] = next(
        (bag, found)
        for bag in split.test
        if len(found := smallest_change(model, bags[bag], 0) or ()) == 1
    )
    label, rest = DATA.label_names[0], np.delete(bags[bag], removed, axis=0)
    now = "; ".join(np.compress(model.predict([rest])[0], DATA.label_names)) or "no label"
    flags = "--bag", DATA.bag_ids[bag], "--flip", label.upper(), "--without", removed + 1
    for words in (("neighbors",), ("instances", "--algorithm", "miml-knn")):
        status, out, _ = miml(*words, file, *flags)
        assert status == 0 and f"without instance {removed + 1} it predicts {now}, and" in out
        assert re.search(f"label {label} is (lost|gained) without instance {removed + 1}\\.", out)
