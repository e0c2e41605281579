from dataclasses import replace

import numpy as np
import pytest

from miml_core import MIMLError, compare, write_dataset
from miml_core.cli import main
from tests.brute_force import learnable

WHOLE = learnable(60)
KNOWN = np.arange(60) % 5 > 0
PARTLY = replace(WHOLE, labels=WHOLE.labels & KNOWN[:, None], labelled=KNOWN)


def test_experiments_leave_them_out_and_say_so():
    with pytest.warns(UserWarning, match="left out: 12"):
        found = compare(PARTLY, ["miml-knn"], folds=3)
    expected = compare(WHOLE.subset(np.flatnonzero(KNOWN)), ["miml-knn"], folds=3)
    assert found["average_precision"].tolist() == expected["average_precision"].tolist()


def test_the_command_says_so(tmp_path, capsys):
    [file] = write_dataset(PARTLY, tmp_path / "partly.miml")
    assert main(["compare", str(file), "--folds", "2", "--algorithms", "miml-knn"]) == 0
    assert capsys.readouterr().err.count("left out: 12") == 1


def test_an_unlabelled_bag_has_no_labels_and_some_bag_must_be_labelled():
    with pytest.raises(MIMLError, match="marked unlabelled, but has labels"):
        replace(WHOLE, labelled=KNOWN)
    with pytest.raises(MIMLError, match="no labelled bags"):
        compare(replace(WHOLE, labels=WHOLE.labels & False, labelled=np.zeros(60, bool)))
