"""Sweeping settings equals comparing once for each."""

from dataclasses import replace

import numpy as np
import pytest

from miml_core import BagNCA, CitationKNN, MIMLError, MIMLkNN, compare, sweep
from miml_core.evaluation import Comparison, Experiment, Sweep, make_entries, result_rows
from tests.brute_force import learnable

DATA, AP = learnable(), "average_precision"


def test_every_cell_is_the_comparison_at_that_setting():
    grid = {
        "scaling": ["unit"],
        "r": [2, 5],
        "distance": ["chamfer", "maximal"],
        "training_size": [30, 45],
        "label_noise": [0, 0.3],
    }
    rows = sweep(DATA, grid=grid, folds=2)
    assert list(rows.columns[:6]) == [*grid, "fold"] and len(rows) == 16 * 2
    for values, swept in rows.groupby(list(grid)):
        cell = dict(zip(grid, values, strict=True))
        r = cell.pop("r")
        experiment = Experiment(DATA, folds=2, **cell)
        entries = make_entries(experiment, "miml-knn", r=r)
        expected = result_rows(Comparison(experiment).complete(entries, 1), entries)
        assert swept[AP].tolist() == pytest.approx(expected[AP])


def test_a_learning_curve_keeps_the_counts_of_neighbors_wherever_they_fit():
    plan = Sweep.plan(Experiment(DATA, folds=3), grid={"training_size": [10, 13, 30, 60]})
    counts = [(entry.estimator.r, entry.estimator.c) for _, entry in plan.parts]
    assert counts == [(1, 2), (6, 12), (6, 12), (6, 12)]


def test_algorithms_and_metrics_are_axes_too():
    grid = {"metric": ["euclidean", "learned"], "distance": ["minimal"]}
    quick = {"metric": {"max_iter": 1}}
    rows = sweep(DATA, algorithm=["citation-knn", "mimlsvm"], grid=grid, folds=2, parameters=quick)
    names = ["citation-knn", "citation-knn+metric", "mimlsvm", "mimlsvm+metric"]
    own = quick | {"mimlsvm": {"distance": "minimal"}}
    expected = compare(DATA, names, folds=2, distance="minimal", parameters=own)
    assert rows["algorithm"][:4].tolist() == ["citation-knn"] * 2 + ["mimlsvm"] * 2
    assert rows[AP].tolist() == pytest.approx(expected.sort_values("fold", kind="stable")[AP])


def test_estimators_and_transformers_go_by_their_class():
    algorithms, grid = (
        [MIMLkNN(3), MIMLkNN(5), CitationKNN()],
        {"metric": ["none", BagNCA(max_iter=2)]},
    )
    rows = sweep(DATA, algorithm=algorithms, grid=grid, folds=2)
    assert rows["algorithm"].unique().tolist() == ["MIMLkNN (1)", "MIMLkNN (2)", "CitationKNN"]
    assert rows["metric"].unique().tolist() == ["none", "BagNCA"]
    assert rows[AP][0] == compare(DATA, MIMLkNN(3), folds=2)[AP][0] != rows[AP][1]


def test_training_sets_are_nested_and_cut_one_group_at_most_and_test_bags_never_change():
    data = replace(DATA, groups=np.arange(90) // 3)
    grid = {"training_size": [10, 31, 60], "label_noise": [0, 0.5]}
    plan = Sweep.plan(whole := Experiment(data, folds=3), grid=grid)
    for fold, split in enumerate(whole.splits):
        splits = [part.experiment.splits[fold] for part, _ in plan.parts]
        assert all((one.test == split.test).all() for one in splits)
        small, middle, large = (set(one.train) for one in splits[::2])
        assert small < middle < large == set(split.train) and (len(small), len(middle)) == (10, 31)
        assert np.bincount(np.bincount(np.array(list(middle)) // 3))[1:].tolist() == [1, 0, 10]
        noisy = splits[-1]
        assert (noisy.labelled_as != noisy.train).sum() == 30 and set(noisy.labelled_as) <= large


@pytest.mark.parametrize(
    ("algorithm", "grid", "words"),
    [
        ("miml-knn", {"training_size": [500]}, "only 60 training bags"),
        ("miml-knn", {"label_noise": [2]}, "share from 0 to 1"),
        ("miml-knn", {"metric": ["cosine"]}, "Unknown metric"),
        ("miml-knn+nca", {"metric": ["nca"]}, "has its metric"),
        ("pooled-forest", {"distance": ["average", "chamfer"]}, "no bag distance"),
    ],
)
def test_what_cannot_be_swept_is_refused(algorithm, grid, words):
    with pytest.raises(MIMLError, match=words):
        sweep(DATA, algorithm=algorithm, grid=grid, folds=3)
