import io

import numpy as np
import pandas as pd
import pytest

from miml_core import compare_neighbors, nearest_instances, write_dataset
from miml_core._runtime.wording import fixed, percent
from miml_core.evaluation import Experiment, make_entry
from miml_core.explain import analyze_instances
from tests.brute_force import learnable, partly_labelled
from tests.io.samples import document_table


def test_neighbors_prints_what_the_library_finds(miml, file, tmp_path):
    rows = compare_neighbors(learnable(), right="distance=maximal", r=3)
    words = "neighbors", file, "--right", "distance=maximal", "--r", 3, "--fold", 2
    status, out, err = miml(*words, "--save-atlas", tmp_path / "atlas.csv")
    assert status == 0 and f"{percent(rows['shared'].mean())} of their references" in out
    by_fold = rows.groupby("fold")["right_average_precision"].mean()
    assert len(rows) == 90 and fixed(by_fold.mean()) in out and "true nearest" in err
    rows = rows[rows["fold"] == 2].reset_index(drop=True)
    cells = pd.read_csv(tmp_path / "atlas.csv")
    assert len(cells.drop_duplicates(["view", "column", "row"])) == 2 * len(learnable())

    table = pd.read_csv(io.StringIO(miml(*words, "--bag", rows["bag"][0], "--csv")[1]), dtype=str)
    references = table.dropna(subset="reference_rank")["neighbor"].tolist()
    assert references == rows["left"][0] + rows["right"][0]
    assert "Test bag" in miml(*words, "--bag", rows["bag"][0])[1]


@pytest.mark.parametrize("labelled", [90, 0])
def test_a_part_is_found_in_the_whole_set(miml, tmp_path, labelled):
    data = partly_labelled(learnable(), labelled)
    [file] = write_dataset(data, tmp_path / "set.miml")
    words = "neighbors", file, "--right", "euclidean", "--part", 2
    table = pd.read_csv(io.StringIO(miml(*words, "--bag", 7, "--csv")[1]), dtype={"bag": str})
    expected = nearest_instances(data, 7, 1)
    assert table["bag"].tolist() == expected["bag"].tolist()
    assert table["instance"].tolist() == (expected["instance"] + 1).tolist()
    assert f"{expected['distance'][11]:.4g}" in miml(*words, "--bag", 7)[1]
    assert "--bag" in miml(*words)[2] and "are 1 to" in miml(*words, "--bag", 7, "--part", 9)[2]


def test_instances_prints_what_the_library_finds(miml, file):
    experiment = Experiment(learnable(), folds=2)
    study = analyze_instances(experiment, make_entry(experiment, "mimlrbf"))
    words = "instances", file, "--algorithm", "mimlrbf", "--folds", 2
    table = pd.read_csv(io.StringIO(miml(*words, "--csv")[1]))
    np.testing.assert_allclose(table.filter(like="score:"), study.scores)
    assert fixed(study.top(0, 1)[0][2]) in miml(*words)[1]
    assert fixed(study.by_bag[2][0, 0]) in miml(*words, "--bag", "#3")[1]


def test_the_top_passages_of_own_documents_are_about_their_label(miml, tmp_path):
    (file := tmp_path / "notes.csv").write_text(document_table(), "utf-8")
    lines = miml("instances", file)[1].splitlines()
    about_farms = [line for line in lines if line.startswith("farm ")]
    assert len(about_farms) == 3 and not any("boats" in line for line in about_farms)


def test_an_unknown_bag_is_one_line(miml, file):
    for command in ("neighbors", "instances"):
        status, out, err = miml(command, file, "--bag", "nope")
        assert (status, out) == (1, "") and "--bag" in err and "'nope'" in err
