import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as reference

from miml_core import MIMLError, compare, evaluate, label_report, sweep
from miml_core.evaluation import precision_recall_curve, reliability_table
from miml_core.evaluation.protocol.folds import make_splits
from miml_core.models.measures import MEASURES, Measure
from tests.brute_force import learnable


@settings(max_examples=10)
@given(st.integers(0, 10**6), st.sampled_from([2, 4, 1000]))
def test_agrees_with_scikit_learn_ties_included(seed, levels):
    random = np.random.default_rng(seed)
    labels, predicted = random.random((2, 30, 4)) < 0.4
    scores = random.integers(levels, size=labels.shape)
    ranked = labels.any(axis=1) & ~labels.all(axis=1)
    truth, ranks = labels[ranked], scores[ranked]
    expected = {
        "hamming_loss": reference.hamming_loss(labels, predicted),
        "one_error": np.mean(
            [not y[s == s.max()].all() for y, s in zip(truth, ranks, strict=True)]
        ),
        "coverage": reference.coverage_error(truth, ranks) - 1,
        "ranking_loss": reference.label_ranking_loss(truth, ranks),
        "average_precision": reference.label_ranking_average_precision_score(truth, ranks),
        "subset_accuracy": reference.accuracy_score(labels, predicted),
        "micro_f1": reference.f1_score(labels, predicted, average="micro"),
        "macro_f1": reference.f1_score(labels, predicted, average="macro", zero_division=0),
        "macro_auc": reference.roc_auc_score(labels, scores, average="macro"),
        "micro_auc": reference.roc_auc_score(labels, scores, average="micro"),
        "unranked_bags": (~ranked).sum(),
    }
    assert evaluate(labels, scores, predicted) == pytest.approx(expected)
    order = random.permutation(4)
    assert evaluate(labels[:, order], scores[:, order], predicted[:, order]) == pytest.approx(
        expected
    )


def test_nothing_to_rank_is_not_a_number():
    found = evaluate([[0, 0], [1, 1]], [[1, -1], [1, 1]])
    assert np.isnan(found["average_precision"])
    assert (found["hamming_loss"], found["unranked_bags"]) == (0.25, 2)


def test_shapes_must_agree():
    with pytest.raises(MIMLError, match="one shape"):
        evaluate([[0, 1]], [[0.5, 0.1, 0.2]])


def test_precision_and_recall_by_label():
    assert label_report([[1], [0]], [[1], [1]], ["a"]).values.tolist() == [["a", 1, 0.5, 1.0]]
    report = label_report([[1, 1], [1, 0], [0, 0]], [[1, 0], [1, 0], [1, 0]], ["a", "b"])
    assert report.values.tolist() == [["a", 2, 2 / 3, 1.0], ["b", 1, 0.0, 0.0]]


def test_a_perfect_predictor_gets_full_marks_on_folds_that_lack_some_labels(downloaded):
    birds = downloaded("birds")
    tested = [birds.labels[split.test] for split in make_splits(birds, 10, 0)]
    assert not all(truth.any(axis=0).all() for truth in tested)
    assert {evaluate(truth, 2.0 * truth - 1)["macro_f1"] for truth in tested} == {1}


def test_macro_f1_counts_a_label_that_is_predicted_but_never_true():
    assert evaluate([[1, 0, 0]], [[1, 1, -1]])["macro_f1"] == 0.5


def test_macro_auc_leaves_out_labels_with_one_class():
    assert evaluate([[1, 1, 0], [0, 1, 0]], [[2, 0, 5], [2, 1, 3]])["macro_auc"] == 0.5
    assert np.isnan(evaluate([[1, 0]], [[1, 0]])["macro_auc"])


def test_a_labels_curves():
    truth, scores = [1, 0, 1, 1, 0, 0], [1.0, 0.9, 0.9, 0.3, 0.3, 0.0]
    precision, recall, thresholds = reference.precision_recall_curve(truth, scores)
    expected = np.column_stack([thresholds, precision[:-1], recall[:-1]])[::-1]
    np.testing.assert_allclose(precision_recall_curve(truth, scores), expected)
    np.testing.assert_allclose(
        reliability_table(truth, scores, 2), [[0, 0.5, 3, 0.2, 1 / 3], [0.5, 1, 3, 2.8 / 3, 2 / 3]]
    )
    assert precision_recall_curve([1, 0], [np.inf, 0])["precision"].tolist() == [1, 0.5]
    assert precision_recall_curve([0, 0], [1, 0]).empty
    with pytest.raises(MIMLError, match="not raw scores"):
        reliability_table([1, 0], [2.0, -1.0])


def test_a_new_measure_takes_one_entry(monkeypatch):
    worst = Measure("Worst bag", "", lambda answers: answers.mistakes.max(axis=1), False)
    monkeypatch.setitem(MEASURES, "worst_bag", worst)
    assert evaluate([[1, 0, 0], [1, 1, 0]], [[1, -1, -1], [-1, -1, -1]])["worst_bag"] == 2
    for rows in (compare(learnable(), "miml-knn", folds=2), sweep(learnable(), [2], [0], folds=2)):
        assert (rows["worst_bag"] >= 3 * rows["hamming_loss"]).all()
        assert (rows["worst_bag"] == 0).tolist() == (rows["subset_accuracy"] == 1).tolist()
