from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from operator import call

import numpy as np
import pandas as pd
import pytest

from miml_core import MIMLError, MIMLkNN, Tuned, compare, sweep
from miml_core._runtime.parallel import Workers
from miml_core._runtime.workspace import Workspace
from miml_core.evaluation import (
    Comparison,
    Experiment,
    Sweep,
    best_cell,
    make_entries,
    owner_of,
    result_rows,
    summarize_sweep,
)
from miml_core.models import MEASURES
from tests.brute_force import learnable, some_labels

DATA = learnable(60)


@pytest.mark.parametrize(
    ("algorithm", "grid"),
    [
        ("mimlsvm", {"C": [10, 0.1], "gamma": [0.5, "scale"]}),
        ("miml-knn", {"count_twice": [False, True]}),
        ("miml-knn+metric", {"metric.n_components": [1, "all"], "metric.max_iter": [2]}),
        ("mimlrbf+calibrated", {"distance": ["average", "minimal"]}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_any_sweep_equals_one_comparison_per_setting(algorithm, grid):
    rows = sweep(DATA, algorithm=algorithm, grid=grid, folds=2)
    assert list(rows)[: len(grid) + 1] == [*grid, "fold"]
    assert len(rows) == 2 * np.prod([len(values) for values in grid.values()])
    for _, cell in rows.groupby(list(grid), sort=False):
        parameters = defaultdict(dict)
        for swept, value in cell.to_dict("records")[0].items():
            if swept in grid:
                owner, name = owner_of(swept, algorithm)
                parameters[owner][name] = value
        expected = compare(DATA, [algorithm], parameters=parameters, folds=2)
        np.testing.assert_allclose(cell[list(MEASURES)], expected[list(MEASURES)])


def test_without_a_grid_an_algorithm_gets_its_own_and_r_joins_a_given_one():
    assert list(sweep(DATA, algorithm="mimlrbf", folds=2))[:3] == ["medoid_share", "width", "fold"]
    assert list(sweep(DATA, r=[3], folds=2))[:3] == ["r", "c", "fold"]
    assert list(sweep(DATA, r=[3], grid={"count_twice": [True]}, folds=2))[:3] == [
        "count_twice",
        "r",
        "fold",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"grid": {"depth": [1]}}, "Unknown parameter 'depth'. Choose from: c, count_twice"),
        ({"grid": {"r": []}}, "at least one value of r"),
        ({"grid": {"r": [0]}}, "r must be a whole number"),
        ({"algorithm": "label-prior"}, "no usual grid"),
        ({"algorithm": "mimlsvm", "r": [2]}, "Unknown parameter 'r'"),
        ({"algorithm": "miml-knn+tuned"}, "would undo a sweep"),
    ],
)
def test_a_sweep_that_cannot_be_says_why(options, message):
    with pytest.raises(MIMLError, match=message):
        sweep(DATA, **options)


@pytest.mark.slow
def test_on_noise_the_best_cell_flatters_and_the_nested_estimate_does_not():
    gaps = []
    for seed in range(4):
        data = replace(learnable(90), labels=some_labels(90, 3, seed))
        plan = Sweep.plan(Experiment(data, folds=3))
        best = best_cell(summarize_sweep(pd.concat(plan.folds())), "average_precision")
        nested = result_rows(Comparison(plan.experiment).complete([plan.nested()]), [plan.nested()])
        same = compare(data, [Tuned(MIMLkNN(), plan.grid)], folds=3)
        assert nested["average_precision"].tolist() == same["average_precision"].tolist()
        gaps.append(best["average_precision"] - nested["average_precision"].mean())
    assert min(gaps) > 0.01


def test_a_wider_grid_and_a_comparison_run_only_the_settings_that_are_new():
    experiment = Experiment(DATA, folds=2)
    list(Sweep.plan(experiment, "ml-knn", {"k": [2, 4]}).folds())
    wider = Sweep.plan(experiment, "ml-knn", {"k": [4, 6]})
    assert [run.missing_folds(entry) for run, entry in wider.parts] == [[], [0, 1]]
    [entry] = make_entries(experiment, "ml-knn", {"ml-knn": {"k": 2}})
    assert not Comparison(experiment).missing_folds(entry)


def test_the_summary_so_far_follows_the_folds_and_is_shared():
    experiment, grid = Experiment(DATA, folds=2), {"r": [2, 4]}
    plan = Sweep.plan(experiment, grid=grid)
    assert plan.so_far()[1].empty
    first = next(plan.folds(1))
    pd.testing.assert_frame_equal(plan.so_far()[1], summarize_sweep(first, 2))
    assert not plan.so_far()[1]["finished"].any()
    rows = pd.concat(plan.folds())
    pd.testing.assert_frame_equal(plan.so_far()[1], summarize_sweep(rows))
    assert plan.so_far()[1]["finished"].all()
    assert Sweep.plan(experiment, grid=grid).so_far() is plan.so_far()


def test_a_sweep_resumes_from_disk_and_runs_the_rest_in_another_process(tmp_path, monkeypatch):
    grid, sent = {"r": [2, 4], "scaling": ["none", "unit"]}, []

    def planned():
        experiment = Experiment(DATA, folds=3, workspace=Workspace(folder=tmp_path))
        return Sweep.plan(experiment, grid=grid)

    def elsewhere(tasks):
        sent.extend(tasks)
        with ProcessPoolExecutor(1) as pool:
            yield from pool.map(call, sent[::-1])

    expected = sweep(DATA, grid=grid, folds=3)[[*grid, "fold", *MEASURES]]
    next(planned().folds(1))  # every fold of the first scaling, and one of the second
    assert planned().missing_folds() == [1, 2]
    fits, fit = [], MIMLkNN.fit_graph
    monkeypatch.setattr(MIMLkNN, "fit_graph", lambda *given: fits.append(fit(*given)))
    rows = pd.concat(planned().folds(Workers(1, elsewhere)), ignore_index=True)
    pd.testing.assert_frame_equal(rows[list(expected)], expected)
    assert len(sent) == 2 and not fits and planned().missing_folds() == []


@pytest.mark.parametrize("function", [sweep, compare])
def test_a_misspelled_argument_is_named(function):
    with pytest.raises(TypeError, match=rf"^{function.__name__}\(\) .* argument 'fold'"):
        function(DATA, fold=3)


def test_an_own_parameter_may_be_called_algorithm():
    class Searcher(MIMLkNN):
        def __init__(self, algorithm="brute", r=3, c=3, distance="average", count_twice=False):
            super().__init__(r, c, distance, count_twice)
            self.algorithm = algorithm

    rows = sweep(DATA, algorithm=Searcher(), grid={"algorithm_": ["brute", "tree"]}, folds=2)
    assert rows["algorithm_"].value_counts().to_dict() == {"brute": 2, "tree": 2}
