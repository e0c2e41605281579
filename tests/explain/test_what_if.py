"""Switching instances off, the smallest change, and any learner as a side."""

import warnings
from itertools import combinations

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

from miml_core import (
    BagNCA,
    BagScaler,
    MIMLClassifier,
    MIMLError,
    MIMLkNN,
    PooledLogistic,
    SetKernelRidge,
    compare_neighbors,
    explain_prediction,
    scale_bags,
    smallest_change,
)
from miml_core.evaluation import Experiment
from miml_core.explain import DistanceSpec, SideBySide
from tests.brute_force import learnable
from tests.own_code import Failing, Pool, Stretch

DATA = learnable()


class AnyAbove(MIMLClassifier):
    """The first label needs an instance above 0, and the second is always there."""

    def _fit(self, bags, labels):
        pass

    def _scores(self, bags):
        return [[np.sign(bag.max()), 1] for bag in bags]


@pytest.mark.parametrize(
    "model", [make_pipeline(BagScaler(), MIMLkNN(3, 3)), SetKernelRidge(), PooledLogistic()]
)
def test_it_is_the_smallest_by_brute_force(model):
    model.fit(DATA.bags[:60], DATA.labels[:60])
    sizes = set()
    for first in range(60, 66):
        bag = np.vstack(DATA.bags[first : first + 2])[:6]
        removals = [
            list(one) for n in range(1, len(bag)) for one in combinations(range(len(bag)), n)
        ]
        answers = model.predict([bag, *(np.delete(bag, one, axis=0) for one in removals)])
        for label in range(DATA.n_labels):
            flipping = [
                r
                for r, a in zip(removals, answers[1:], strict=True)
                if a[label] != answers[0, label]
            ]
            found = smallest_change(model, bag, label)
            assert (
                found in flipping and len(found) == len(flipping[0]) if flipping else found is None
            )
            sizes.add(len(found or ()))
    assert {0, 1, 2} <= sizes


def test_twelve_instances_are_exact_and_more_say_when_they_are_not():
    model = AnyAbove().fit([[[0]]], [[1, 1]])
    with warnings.catch_warnings(action="error"):
        assert smallest_change(model, np.r_[-1, np.ones(11)][:, None], 0) == list(range(1, 12))
        assert smallest_change(model, np.ones((12, 1)), 1) is None
        assert smallest_change(model, [[1]], 0) is None
        assert smallest_change(model, np.r_[-np.ones(39), 1][:, None], 0) == [39]
    for size in (30, 300):
        bag = np.random.default_rng(0).normal(size=(size, 1))
        with pytest.warns(UserWarning, match="greedily, so a smaller change may exist"):
            assert smallest_change(model, bag, 0) == np.flatnonzero(bag > 0).tolist()
        with pytest.warns(UserWarning, match="greedily, so a change may exist"):
            assert smallest_change(model, bag, 1) is None
    for label in (2, -1, "sea"):
        with pytest.raises(MIMLError, match="label"):
            smallest_change(model, [[1], [2]], label)


@pytest.mark.parametrize("kind", ["average", "minmax"])
def test_a_bag_without_instances_is_answered_as_a_fresh_model_would(kind):
    experiment = Experiment(DATA, folds=3, distance=kind)
    specs = DistanceSpec(), DistanceSpec(Stretch())
    both = SideBySide(experiment, 0, parameters={"miml-knn": {"r": 4, "c": 6}}, specs=specs)
    bags, side = scale_bags(DATA.bags, "standard"), both.sides["Stretch"]
    model = make_pipeline(Stretch(), MIMLkNN(4, 6, kind))
    model.fit([bags[one] for one in both.train], DATA.labels[both.train])
    for bag in both.test[DATA.sizes[both.test] > 2][:4]:
        found, expected = (
            both.explain("Stretch", bag, [1]),
            explain_prediction(model, np.delete(bags[bag], 1, axis=0)),
        )
        np.testing.assert_allclose(found.scores, expected.scores)
        assert found.neighbors["bag"].tolist() == both.train[expected.neighbors["bag"]].tolist()
        matching = side.matching((bag, found.neighbors["bag"][0]), ([1], []))
        assert matching.distance == pytest.approx(found.neighbors["distance"][0])
        assert {pair.first for pair in matching.pairs()} == set(range(DATA.sizes[bag])) - {1}
    for bag in both.train[:5]:  # left out of its own neighbors, changed or not
        whole = side.answer(bag, [DATA.bags[bag]])[0][0]
        np.testing.assert_allclose(whole, both.explain("Stretch", bag).scores)


def test_a_side_is_a_name_or_a_transformer():
    quick = {"nca": {"max_iter": 2}}
    rows = compare_neighbors(DATA, "nca", BagNCA(max_iter=2), fold=1, parameters=quick)
    assert rows["shared"].min() == 1
    assert compare_neighbors(DATA, "euclidean", Stretch(1.0), folds=3)["shared"].min() == 1
    assert compare_neighbors(DATA, Stretch(1.0), Stretch(9.0), folds=3)["shared"].mean() < 0.9
    both = SideBySide(Experiment(DATA, folds=3), 0, specs=(DistanceSpec(), DistanceSpec(Pool())))
    pooled = both.sides["Pool"]
    assert pooled.transformers[0].n_bags_ == len(both.train)
    assert not pooled.matching((0, 1)).pairs() and pooled.matching((0, 1)).distance > 0
    for wrong, said in (
        (Failing(), r"KeyError: 'oops' \(.*own_code.py, line"),
        (Pool, r"Pool\(\)"),
        (3, "no scikit-learn transformer"),
    ):
        with pytest.raises(MIMLError, match=said):
            compare_neighbors(DATA, right=wrong, folds=3)


def test_a_match_opens_on_a_garment_that_both_have(outfits, outfits_sides):
    both = outfits_sides
    side, known, shared, heaviest = both.sides["Learned"], outfits.instance_labels, [], []
    for bag in both.test.tolist():
        other = both.references("Learned", bag)[0][0]
        pairs = side.matching((bag, other)).pairs()
        for pair, tally in (
            (side.instances.telling_pair((bag, other), pairs), shared),
            (pairs[0], heaviest),
        ):
            tally.append((known[bag][pair.first] & known[other][pair.second]).any())
    assert np.mean(shared) > 0.8 and np.mean(heaviest) < 0.65


@pytest.mark.parametrize("title", ["Euclidean", "Learned"])
def test_no_match_opens_on_two_empty_cells(outfits, outfits_sides, title):
    side, known = outfits_sides.sides[title], outfits.instance_labels
    for bag in outfits_sides.test.tolist():
        other = outfits_sides.references(title, bag)[0][0]
        pair = side.instances.telling_pair((bag, other), side.matching((bag, other)).pairs())
        assert known[bag][pair.first].any() or known[other][pair.second].any()
