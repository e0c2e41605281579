from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from miml_core import (
    BagScaler,
    Calibrated,
    Ensemble,
    MIMLError,
    MIMLkNN,
    SetKernelRidge,
    Tuned,
    instance_scores,
)
from miml_core.evaluation import Experiment, make_entry
from miml_core.explain import analyze_instances
from miml_core.models import ALGORITHMS
from tests.brute_force import learnable
from tests.evaluation.test_experiments import QUICK

DATA = learnable(50)
BAG = max(DATA.bags, key=len)


def fitted(model):
    return model.fit(DATA.bags, DATA.labels)


@pytest.mark.parametrize(
    "name",
    [
        *(name for name in ALGORITHMS if name != "ensemble"),
        "miml-knn+metric+tuned",
        "mimlrbf+calibrated",
    ],
)
def test_every_algorithm_scores_instances_in_any_order(name):
    model = fitted(
        make_entry(Experiment(DATA), name, QUICK | {"tuned": {"grid": {"r": [2, 4]}}}).estimator
    )
    scores = instance_scores(model, BAG)
    assert scores.shape == (len(BAG), DATA.n_labels) and np.isfinite(scores).all()
    np.testing.assert_allclose(instance_scores(model, BAG[::-1]), scores[::-1], atol=1e-5)


def test_a_model_without_its_own_scores_each_instance_alone():
    means = FunctionTransformer(lambda bags: np.array([np.mean(bag, axis=0) for bag in bags]))
    ours = fitted(make_pipeline(BagScaler("minmax"), MIMLkNN(3, 3)))
    foreign = fitted(make_pipeline(means, KNeighborsClassifier()))
    alone = [[instance] for instance in BAG]
    np.testing.assert_allclose(instance_scores(ours, BAG), ours.decision_function(alone))
    expected = np.column_stack([table[:, 1] for table in foreign.predict_proba(alone)])
    np.testing.assert_allclose(instance_scores(foreign, BAG), expected)


def test_own_scores_come_through_wrappers_and_add_up_to_the_bags():
    kernel = fitted(SetKernelRidge())
    own = instance_scores(kernel, BAG)
    np.testing.assert_allclose(own.mean(axis=0), kernel.decision_function([BAG])[0])
    for wrapper in (Calibrated(SetKernelRidge()), Tuned(SetKernelRidge(), {"gamma": ["auto"]})):
        np.testing.assert_allclose(instance_scores(fitted(wrapper), BAG), own, atol=1e-5)
    both = fitted(Ensemble([SetKernelRidge(), SetKernelRidge(gamma=0.5)]))
    np.testing.assert_allclose(
        instance_scores(both, BAG).mean(axis=0), both.decision_function([BAG])[0]
    )


def test_own_scores_of_the_wrong_shape_are_refused():
    class Careless(MIMLkNN):
        def instance_scores(self, bag):
            return np.zeros(3)

    with pytest.raises(MIMLError, match=r"Careless\.instance_scores must give"):
        instance_scores(fitted(Careless()), BAG)


@pytest.mark.parametrize("protocol", [{"folds": 3, "repeats": 2}, {"folds": "holdout"}])
def test_a_bag_is_scored_by_the_first_model_that_never_saw_it(protocol):
    experiment = Experiment(DATA, **protocol)
    entry, bags = make_entry(experiment, "set-kernel"), experiment.prepared().bags
    analysis = analyze_instances(experiment, entry)
    for split in experiment.splits[:3]:
        model = clone(entry.estimator).fit([bags[i] for i in split.train], DATA.labels[split.train])
        for bag in split.test:
            np.testing.assert_allclose(
                analysis.by_bag[bag], model.instance_scores(bags[bag]), atol=1e-4
            )
    tested = np.unique(np.concatenate([split.test for split in experiment.splits]))
    assert np.flatnonzero(analysis.tested).tolist() == tested.tolist()
    best = sorted(((analysis.by_bag[bag][:, 1].max(), bag) for bag in tested), reverse=True)[:4]
    assert [(score, bag) for bag, _, score in analysis.top(1, 4)] == best


@pytest.mark.parametrize(
    ("name", "trial", "chance"), [("outfits", 0.97, 0.39), ("msrc", 0.74, 0.34)]
)
def test_the_top_instance_carries_the_label(downloaded, name, trial, chance):
    experiment = Experiment(downloaded(name))
    network, prior = (
        analyze_instances(experiment, make_entry(experiment, one)).against_chance()
        for one in ("pooling-net", "label-prior")
    )
    assert network[0] > trial - 0.01 and network[1] == pytest.approx(chance, abs=0.01)
    assert prior[0] == pytest.approx(prior[1])


def test_a_bag_labelled_as_a_whole_is_no_test_of_its_instances(outfits):
    data = outfits.sample(60)
    unmarked = [own * (bag >= 30) for bag, own in enumerate(data.instance_labels)]

    def tested(data):
        experiment = Experiment(data, folds=2)
        return analyze_instances(experiment, make_entry(experiment, "set-kernel")).against_chance()

    def chance(truths):
        shares = np.concatenate([own.mean(axis=0) for own in truths])
        return pytest.approx(shares[(shares > 0) & (shares < 1)].mean())

    assert tested(data)[1] == chance(data.instance_labels)
    assert tested(replace(data, instance_labels=unmarked))[1] == chance(data.instance_labels[30:])
