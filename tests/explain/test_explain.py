import re

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

from miml_core import (
    CitationKNN,
    Dataset,
    MIMLkNN,
    MIMLMetricLearner,
    bag_distances,
    explain_prediction,
    match_instances,
    scale_bags,
)
from miml_core.evaluation.experiment import Experiment
from miml_core.explain import learned_metric
from miml_core.explain.cases import find_cases
from miml_core.explain.distance_spec import EUCLIDEAN, LEARNED
from miml_core.explain.side_by_side import SideBySide
from tests import brute_force
from tests.brute_force import CASES, KINDS, awkward_bags, learnable, some_labels

DATA = learnable(45)


def sides_of(data, algorithm="miml-knn", **settings):
    experiment = Experiment(data, folds=3, **settings)
    return SideBySide(
        experiment, 1, algorithm, {algorithm: {"r": 4, "c": 6}, "metric": {"max_iter": 2}}
    )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("case", CASES)
def test_matches_add_up_to_the_bag_distance(case, kind):
    bags = awkward_bags(case, 6)
    for (i, j), expected in np.ndenumerate(bag_distances(bags, kind=kind)):
        matching = match_instances(bags[i], bags[j], kind)
        gaps = [
            np.linalg.norm(bags[i][m.first] - bags[j][m.second])
            for m in matching.matches
            if m.counts
        ]
        weights = [m.weight for m in matching.matches if m.counts]
        assert np.dot(gaps, weights) == pytest.approx(expected) == matching.distance
        assert float(matching.arithmetic().split("= ")[1]) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    ("algorithm", "estimator", "kind"),
    [("citation-knn", CitationKNN, "average"), *(("miml-knn", MIMLkNN, kind) for kind in KINDS)],
)
def test_what_is_shown_is_what_a_fresh_classifier_does(algorithm, estimator, kind):
    both = sides_of(DATA, algorithm, distance=kind)
    bags = scale_bags(DATA.bags, "standard")
    learner = MIMLMetricLearner(distance=kind, max_iter=2).fit(
        [bags[i] for i in both.train], DATA.labels[both.train]
    )
    for side, seen in {EUCLIDEAN: bags, LEARNED: learner.transform(bags)}.items():
        train, test = [seen[i] for i in both.train], [seen[i] for i in both.test[:4]]
        scores = estimator(4, 6, kind).fit(train, DATA.labels[both.train]).decision_function(test)
        expected = (
            brute_force.neighbors(train, test, 4, 6, kind)
            + brute_force.neighbors(train, None, 4, 6, kind)[:2]
        )
        for number, bag in enumerate([*both.test[:4], *both.train[:2]]):
            found = both.explain(side, bag)
            rows, (references, citers) = found.neighbors, expected[number]
            assert rows["bag"][:4].tolist() == both.train[references].tolist()
            assert sorted(rows["bag"][rows["citer_rank"].notna()]) == both.train[citers].tolist()
            assert (rows["votes"].to_numpy() @ DATA.labels[rows["bag"]] == found.counts).all()
            assert both.ranks(side, bag)[references].tolist() == [1, 2, 3, 4]
            assert both.sides[side].matching((bag, rows["bag"][0])).distance == pytest.approx(
                rows["distance"][0]
            )
            if number < 4:
                np.testing.assert_allclose(found.scores, scores[number], atol=1e-9)
                assert [other for other, _ in both.references(side, bag)] == rows["bag"][
                    :4
                ].tolist()


def test_other_rank_is_the_place_under_the_other_distance():
    both = sides_of(DATA)
    bag, learned = both.test[0], both.sides[LEARNED].space.bags
    order = both.train[
        np.argsort(bag_distances([learned[bag]], [learned[i] for i in both.train])[0])
    ].tolist()
    rows = both.explain(EUCLIDEAN, bag).neighbors
    assert rows["other_rank"].tolist() == [order.index(other) + 1 for other in rows["bag"]]


def test_a_pipeline_is_explained_by_its_own_weights():
    model = make_pipeline(MIMLMetricLearner(), MIMLkNN(3, 5)).fit(DATA.bags[1:], DATA.labels[1:])
    found = explain_prediction(model, DATA.bags[0])
    np.testing.assert_allclose(found.scores, model.decision_function(DATA.bags[:1])[0])
    np.testing.assert_allclose(found.counts @ found.weights, found.scores)


def test_cases_are_the_ones_asked_for():
    both = sides_of(Dataset(DATA.bags, some_labels(45)))
    truth, learned = both.data.labels[both.test], both.sides[LEARNED]
    assert sorted(find_cases(both)) == both.test.tolist()
    assert find_cases(both).tolist() != find_cases(both, shuffle=1).tolist()
    assert set(find_cases(both, label=2)) == set(both.test[truth[:, 2]])
    before = both.sides[EUCLIDEAN]
    fewer = (before.predicted != truth).sum(axis=1) - (learned.predicted != truth).sum(axis=1)
    ranking = (learned.average_precision - before.average_precision).round(12)
    gain = dict(zip(both.test, zip(fewer, np.nan_to_num(ranking), strict=True), strict=True))
    helped, harmed = ([gain[bag] for bag in find_cases(both, o)] for o in ("helped", "harmed"))
    assert helped == sorted((g for g in gain.values() if g > (0, 0)), reverse=True)
    assert harmed == sorted(g for g in gain.values() if g < (0, 0))
    assert harmed[0][0] < 0


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("size", [2, 9, 30])
def test_the_written_arithmetic_is_true_as_written(kind, size):
    for first, second in np.random.default_rng(size).lognormal(size=(8, 2, size, 3)):
        left, result = match_instances(first, second, kind).arithmetic().split(" = ")
        left = re.sub(r" for the other \d+|…, ", "", left)
        assert f"{eval(left):.4g}" == result


@pytest.mark.parametrize("kind", KINDS)
def test_the_pairs_shares_make_up_the_bag_distance(kind):
    first, second = np.random.default_rng(0).normal(size=(2, 7, 3))
    matching = match_instances(first, second, kind)
    pairs = matching.pairs()
    counted = sum(match.counts for match in matching.matches)
    for pair in filter(lambda pair: pair.share, pairs):
        times = 2 if pair.arrow == "↔" and kind in ("average", "chamfer") else 1
        assert pair.share * matching.distance == pytest.approx(times * pair.distance / counted)
    shares = [pair.share for pair in pairs]
    assert sum(shares) == pytest.approx(1) and shares == sorted(shares, reverse=True)


def test_features_share_a_pairs_distance_and_equal_ones_have_none_of_it():
    bags = [np.column_stack([bag, np.full(len(bag), n % 2)]) for n, bag in enumerate(DATA.bags)]
    both = sides_of(Dataset(bags, DATA.labels), scaling="none")
    pair = both.sides[EUCLIDEAN].matching((0, 2)).pairs()[0]
    squares = (bags[0][pair.first] - bags[2][pair.second]) ** 2
    plain, learned = (side.feature_shares((0, 2), pair) for side in both.ends)
    np.testing.assert_allclose(plain * pair.distance**2, squares, atol=1e-12)
    assert learned[-1] == 0 and learned.sum() == pytest.approx(1) and learned.min() >= 0


def test_with_one_label_there_is_only_the_euclidean_side():
    both = sides_of(Dataset(DATA.bags, DATA.labels[:, :1]))
    assert list(both.sides) == [EUCLIDEAN] and "two labels" in both.fault


def test_a_sets_own_picture_as_a_new_photo_finds_its_own_bag(outfits):
    both = sides_of(outfits.sample(45))
    bag = both.train[5]
    for found in both.explain_source(both.data.pictures[bag]).values():
        assert found.neighbors["bag"][0] == bag
        assert found.neighbors["distance"][0] < 0.05 * found.neighbors["distance"][1]


def test_on_outfits_the_metric_prefers_shape_and_finds_the_garments(outfits):
    bags = scale_bags(outfits.bags, "standard")
    learner = MIMLMetricLearner("labels").fit(bags, outfits.labels)
    picks = learned_metric.responsible_instances(learner, bags, 1)
    assert sorted(bag for bag, _ in picks) == np.flatnonzero(outfits.labels[:, 1]).tolist()
    right = [outfits.instance_labels[bag][instance, 1] for bag, instance in picks]
    chance = [outfits.instance_labels[bag][:, 1].mean() for bag, _ in picks]
    assert np.mean(right) > np.mean(chance) + 0.2
    stretch = learned_metric.stretches(*map(np.concatenate, (bags, learner.transform(bags))))
    is_shape = np.array(["gradient" in name for name in outfits.feature_names])
    assert stretch[is_shape].mean() > stretch[~is_shape].mean()
    assert len(learned_metric.projection_frames(learner, bags)) == 11
