"""Folds from a table, as we write it and as people do."""

import pytest

from miml_core import Dataset, MIMLError
from miml_core.evaluation import Experiment, fold_table
from tests.brute_force import learnable, partly_labelled

SMALL = Dataset([[[x]] for x in range(4)], [[1], [0], [1], [0]], bag_ids=["a", "b", "c", "007"])
TWO_FOLDS, ONE_SPLIT = [([2, 3], [0, 1]), ([0, 1], [2, 3])], [([0, 1, 3], [2])]


def pairs(experiment):
    return [(one.train.tolist(), one.test.tolist()) for one in experiment.splits]


@pytest.mark.parametrize(
    "settings", [{"folds": 12}, {"folds": "holdout", "repeats": 3}, {"folds": 3, "repeats": 2}]
)
def test_saved_folds_come_back(tmp_path, settings):
    data = partly_labelled(learnable(), 70)
    saved = Experiment(data, seed=4, **settings)
    fold_table(saved).to_csv(file := tmp_path / "folds.csv", index=False)
    assert Experiment(data, folds=file).changed(seed=1).key == saved.key


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ID;Fold\nc;10\nA;2\n\nb;2,0\n007;10", TWO_FOLDS),
        ("My folds\n\npicture\tfold\na\t0\nb\t0\nc\t1\n007\t1", TWO_FOLDS),
        ("bag,split\na,Train\nb,training\nc,TEST\n007,train", ONE_SPLIT),
        ("bag,fold\na,train\nb,train\nc,test\n007,train", ONE_SPLIT),
        ("bag,fold\na,-1\nb,\nc,1\n007,NA", ONE_SPLIT),
        ("Train,Test\na,c\nb,\n007,", ONE_SPLIT),
        (
            "bag,fold,set\na,1,train\nb,1,test\na,2,train\nb,2,train\nc,2,test\n007,2,test",
            [([0], [1]), ([0, 1], [2, 3])],
        ),
        ("bag,fold,dataset\nx,1,other\na,1,data\nb,1,data\nc,2,data\n007,2,data", TWO_FOLDS),
    ],
)
def test_tables_as_people_write_them(tmp_path, text, expected):
    (file := tmp_path / "mine.csv").write_text(text)
    assert pairs(Experiment(SMALL, folds=str(file))) == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("bag,fold\na,1\nb,1\nc,2\n007,2\nzebra,1", "mine.csv.*Ids.*zebra"),
        ("bag,fold\na,1\nb,2", "missing.*c.*007"),
        ("bag,fold\na,1\nb,1\nc,2\n007,2\na,2", "two places.*a"),
        ("bag,split\na,train\nb,val\nc,test\n007,test", "val.*neither train nor test"),
        ("bag,fold\na,1\nb,1\nc,1\n007,1", "bags to train on"),
        ("train,test\na,c\nb,a\n007,", "two places.*a"),
        ("bag,fold\na,1\nb,1\nc,2\n007,2?", "Row 5.*no whole number"),
        ("x,y,z\n1,2,3", "column bag"),
    ],
)
def test_faults_are_named(tmp_path, text, words):
    (file := tmp_path / "mine.csv").write_text(text)
    with pytest.raises(MIMLError, match=words):
        Experiment(SMALL, folds=file)
