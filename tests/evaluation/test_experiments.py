from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn.pipeline import make_pipeline

from miml_core import (
    MIMLError,
    MIMLMetricLearner,
    compare,
    evaluate,
    iter_sweep,
    scale_bags,
    sweep,
)
from miml_core._runtime.workspace import Workspace
from miml_core.datasets.dataset import Presets
from miml_core.evaluation import comparison as comparison_module
from miml_core.evaluation.comparison import Comparison
from miml_core.evaluation.entries import make_entries
from miml_core.evaluation.experiment import Experiment
from miml_core.evaluation.fold_results import Failure
from miml_core.evaluation.protocol.folds import make_splits
from miml_core.evaluation.statistics.significance import significance_tests
from miml_core.models.measures import MEASURES
from miml_core.models.registry import ALGORITHMS, estimator_class
from miml_core.neighbors import sharing as space
from miml_core.views.blocks import Table
from miml_core.views.tables import quality_table
from miml_core.views.writers.latex import latex_table
from tests.brute_force import learnable

DATA = learnable()
# The ensemble has no quick setting, and each of its members is tried.
EVERY = [name + suffix for name in ALGORITHMS if name != "ensemble" for suffix in ("", "+metric")]
QUICK = {
    "mimlboost": {"rounds": 3, "landmarks": 30},
    "mimlfast": {"draws": 1000},
    "pooling-net": {"steps": 50},
    "pooled-forest": {"trees": 10},
    "metric": {"n_centers": 2, "max_iter": 2},
}


def outcomes_of(data, names, **settings):
    experiment = Experiment(data, **settings)
    return list(Comparison(experiment).run(make_entries(experiment, names, QUICK), 1))


@pytest.fixture(scope="module")
def held_out():
    return outcomes_of(DATA, EVERY, folds="holdout")


@pytest.mark.parametrize(("folds", "sizes"), [(4, [23, 23, 22, 22]), ("holdout", [22])])
def test_folds_are_seeded_and_disjoint(folds, sizes):
    splits = make_splits(DATA, folds, 1)
    assert [len(split.test) for split in splits] == sizes
    assert len(set(np.concatenate([split.test for split in splits]))) == sum(sizes)
    assert all(sorted([*split.train, *split.test]) == list(range(90)) for split in splits)
    assert (splits[0].test == make_splits(DATA, folds, 1)[0].test).all()
    assert (splits[0].test != make_splits(DATA, folds, 2)[0].test).any()


@pytest.mark.parametrize(
    ("folds", "message"),
    [(91, "90 bags, too few for 91 folds"), ("published", "no published folds"), (1, "at least 2")],
)
def test_impossible_folds_say_why(folds, message):
    with pytest.raises(MIMLError, match=message):
        make_splits(DATA, folds, 0)


def test_presets_apply_under_the_sets_own_scaling_only():
    data = replace(DATA, presets=Presets("minmax", parameters={"mimlsvm": {"gamma": 0.2}}))
    assert Experiment(data).values("mimlsvm")["gamma"] == 0.2
    assert Experiment(data, "none").values("mimlsvm")["gamma"] == "scale"


def test_shared_distances_give_what_the_estimators_give_alone(held_out):
    bags, [split] = scale_bags(DATA.bags, "standard"), make_splits(DATA, "holdout", 0)
    for outcome in held_out:
        entry = outcome.entry
        base = entry.name.partition("+")[0]
        model = estimator_class(base)(**entry.values[base])
        if entry.name != base:
            model = make_pipeline(MIMLMetricLearner(**QUICK["metric"]), model)
        model.fit([bags[i] for i in split.train], DATA.labels[split.train])
        alone = model.decision_function([bags[i] for i in split.test])
        np.testing.assert_allclose(outcome.scores, alone, atol=1e-3, err_msg=entry.name)


@pytest.mark.parametrize("algorithm", ["miml-knn", "citation-knn", "miml-knn+metric"])
def test_a_sweep_equals_one_fit_a_setting(algorithm):
    rows = sweep(DATA, [5, 1], [0, 7], algorithm=algorithm, folds=2, parameters=QUICK)
    assert len(rows) == 8 and (rows["seconds"] > 0).all()
    for (r, c), cell in rows.groupby(["r", "c"]):
        fitted = compare(DATA, [algorithm], r=r, c=c, folds=2, parameters=QUICK)
        np.testing.assert_allclose(cell[list(MEASURES)], fitted[list(MEASURES)])


def test_a_sweep_measures_once_and_yields_fold_by_fold(monkeypatch):
    calls, measure = [], space.bag_distances
    monkeypatch.setattr(space, "bag_distances", lambda *a, **k: calls.append(1) or measure(*a, **k))
    folds = iter_sweep(DATA, folds=3)
    assert set(next(folds)["fold"]) == {1}
    assert len(list(folds)) == 2
    assert len(calls) == 1


def test_changing_test_labels_changes_no_score(held_out):
    [split] = make_splits(DATA, "holdout", 0)
    flipped = DATA.labels.copy()
    flipped[split.test] ^= True
    after = outcomes_of(replace(DATA, labels=flipped), EVERY, folds="holdout")
    for one, other in zip(held_out, after, strict=True):
        np.testing.assert_array_equal(one.scores, other.scores)
        assert (one.labels != other.labels).all()


@pytest.mark.slow
def test_the_result_does_not_depend_on_the_workers():
    def run(n_jobs):
        return compare(DATA, EVERY, parameters=QUICK, folds=2, seed=5, n_jobs=n_jobs)[
            ["algorithm", "fold", *MEASURES]
        ]

    expected = run(1)
    pd.testing.assert_frame_equal(run(4), expected, check_exact=True)
    with parallel_config(backend="loky"):
        pd.testing.assert_frame_equal(run(2), expected, check_exact=True)


def test_one_failure_leaves_the_other_algorithms_their_results():
    experiment = Experiment(DATA, folds=2)
    entries = make_entries(experiment, ["miml-knn", "label-prior"], r=80)
    results = list(Comparison(experiment).run(entries))
    found = [(r.entry.name, isinstance(r, Failure)) for r in results]
    assert found == [("miml-knn", True), ("label-prior", False), ("label-prior", False)]


def test_cached_distances_still_count_as_time():
    experiment = Experiment(DATA, folds=2)
    matrix = space.bag_distances(experiment.space().bags)
    key = space.distances_key(experiment.space_key, "average")
    experiment.workspace.cached(key, lambda: (matrix, 1000.0))
    for entry in make_entries(experiment, ["miml-knn", "mimlrbf"]):
        outcome = Comparison(experiment).outcome(entry, 0)
        assert outcome.train_seconds == pytest.approx(250, abs=20)
        assert outcome.test_seconds > 20


def test_sets_that_differ_in_one_value_share_nothing():
    bags = [bag.copy() for bag in DATA.bags]
    bags[45][0, 0] += 1
    workspace = Workspace()
    first, second = (
        Experiment(data, workspace=workspace).space().matrix("average")[0]
        for data in (DATA, replace(DATA, bags=bags))
    )
    assert not np.array_equal(first, second)


def test_stored_results_resume_and_damaged_ones_are_rebuilt(tmp_path, monkeypatch):
    fitted, fit = [], comparison_module.fit_and_score
    monkeypatch.setattr(
        comparison_module, "fit_and_score", lambda *a: fitted.append(a[2]) or fit(*a)
    )

    def fresh():
        comparison = Comparison(Experiment(DATA, folds=3, workspace=Workspace(folder=tmp_path)))
        return comparison, make_entries(comparison.experiment, ["miml-knn"])

    comparison, [entry] = fresh()
    expected = comparison.outcome(entry, 0).scores
    comparison, entries = fresh()
    assert len(list(comparison.run(entries, 1))) == 3
    assert fitted == [0, 1, 2]
    assert fresh()[0].missing_folds(entry) == []

    for file in tmp_path.rglob("*.npz"):
        file.write_bytes(file.read_bytes()[:200])
    comparison, entries = fresh()
    assert comparison.missing_folds(entry) == [0, 1, 2]
    np.testing.assert_array_equal(comparison.outcome(entry, 0).scores, expected)
    assert fresh()[0].missing_folds(entry) == [1, 2]


def test_settings_that_cannot_work_are_refused_before_any_work(monkeypatch):
    monkeypatch.setattr(MIMLMetricLearner, "_stages", lambda *a, **k: pytest.fail("work began"))
    experiment, too_many = Experiment(DATA, folds=3), {"miml-knn": {"c": 500}}
    entries = make_entries(experiment, ["mimlsvm", "miml-knn+metric"], too_many)
    assert "c = 500 needs" in next(Comparison(experiment).run(entries)).message
    only_inner = {"miml-knn": {"c": experiment.fewest_training_bags - 2}}
    with pytest.raises(MIMLError, match="needs at least"):
        compare(DATA, ["miml-knn+metric+calibrated"], folds=3, parameters=only_inner, n_jobs=1)


@pytest.mark.parametrize("measure", ["average_precision", "hamming_loss", "micro_f1"])
def test_a_single_split_tells_a_real_difference_from_none(measure):
    good, poor = outcomes_of(learnable(200), ["pooled-logistic", "label-prior"], folds="holdout")
    baselines = {"pooled-logistic": "label-prior", "label-prior": "label-prior"}
    real, none = significance_tests([good, poor], baselines, measure, 200).to_dict("records")
    gap = evaluate(good.labels, good.scores)[measure] - evaluate(poor.labels, poor.scores)[measure]
    assert real["low"] < gap < real["high"] and real["jackknife_p"] < 0.01
    assert none["jackknife_p"] == 1


@pytest.mark.parametrize(
    ("folds", "verdict"),
    [(5, "Significantly worse"), ("holdout", "Significantly worse")],
)
@pytest.mark.parametrize("measure", ["average_precision", "ranking_loss"])
def test_verdicts_respect_the_measures_direction(folds, verdict, measure):
    outcomes = outcomes_of(DATA, ["pooled-logistic", "label-prior"], folds=folds)
    assert significance_tests(outcomes, {"label-prior": "pooled-logistic"}, measure, len(DATA))[
        "verdict"
    ].tolist() == [verdict]


def test_tables_mark_the_best_and_keep_text_as_text():
    rows = pd.DataFrame(
        {"algorithm": ["mimlsvm"] * 2 + ["miml-knn"] * 2, "coverage": [1.0, 3.0, 4.0, 4.0]}
    )
    table = quality_table(rows, ["coverage"])
    assert table.values.tolist() == [["MIMLSVM", "2.000 ± 1.414 ★"], ["MIML-kNN", "4.000 ± 0.000"]]
    latex = latex_table(Table(table, "Quality"), r"50% \input{x}")
    assert r"MIMLSVM & \textbf{2.000 $\pm$ 1.414} \\" in latex
    assert r"50\%" in latex and r"\input" not in latex
    assert quality_table(rows[1:], ["coverage"], 2).values[0].tolist() == [
        "MIMLSVM",
        "1 of 2",
        "3.000",
    ]
