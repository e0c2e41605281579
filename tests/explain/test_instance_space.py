"""The nearest instances and the maps of a match, against brute force."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.preprocessing import FunctionTransformer

from miml_core import MIMLError, MIMLMetricLearner, nearest_instances, rebag, scale_bags
from miml_core.evaluation import Experiment
from miml_core.explain import DistanceSpec, SideBySide
from miml_core.media import patch_terms
from tests.brute_force import learnable, partly_labelled
from tests.own_code import Pool

DATA = learnable(40)


def by_brute_force(bags, bag, instance):
    rows = [
        (np.linalg.norm(row - bags[bag][instance]), DATA.bag_ids[other], number)
        for other, rows in enumerate(bags)
        for number, row in enumerate(rows)
        if other != bag
    ]
    return sorted(rows)


@pytest.mark.parametrize("side", ["euclidean", "learned"])
def test_the_nearest_instances_are_those_of_all_other_bags(side, monkeypatch):
    monkeypatch.setattr("miml_core.explain.instance_space._BAGS_AT_ONCE", 7)
    bags = scale_bags(DATA.bags, "minmax")
    if side == "learned":
        splits = Experiment(DATA, folds=3).splits
        train = next(split.train for split in splits if 4 in split.test)
        learner = MIMLMetricLearner().fit([bags[bag] for bag in train], DATA.labels[train])
        bags = learner.transform(bags)
    found = nearest_instances(DATA, DATA.bag_ids[4], 1, 999, side=f"{side},scaling=minmax", folds=3)
    distances, ids, instances = zip(*by_brute_force(bags, 4, 1), strict=True)
    assert (tuple(found["bag"]), tuple(found["instance"])) == (ids, instances)
    np.testing.assert_allclose(found["distance"], distances)


def test_the_search_needs_no_labels_and_sees_past_a_summary():
    expected = nearest_instances(DATA, 5, 1)
    summarized = replace(DATA, presets=replace(DATA.presets, summarize=1))
    assert len(expected) == 12
    for data in (partly_labelled(DATA, 0), summarized):
        assert nearest_instances(data, "#5", 1).equals(expected)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"bag": "nobody"}, "No bag"),
        ({"instance": 99}, "no instance 99"),
        ({"instance": -1}, "instance"),
        ({"k": 0}, "k"),
        ({"side": Pool()}, "other instances"),
    ],
)
def test_what_cannot_be_searched_is_refused(arguments, said):
    with pytest.raises(MIMLError, match=said):
        nearest_instances(DATA, **{"bag": "1", "instance": 0} | arguments)


def test_a_bag_opens_on_a_garment_and_not_on_an_empty_cell(outfits, outfits_sides):
    for side in outfits_sides.ends:
        for bag in range(15):
            assert outfits.instance_labels[bag][side.instances.most_telling(bag)].any()


@pytest.fixture(scope="module")
def regions(outfits):
    return rebag(outfits.subset(range(14)), "dinov2-regions")


@pytest.mark.parametrize(
    ("side", "dimensions"),
    [("euclidean", 0), ("learned", 0), ("nca,scaling=minmax", 0), ("learned,scaling=cosine", 6)],
)
def test_a_map_adds_up_to_every_match(regions, side, dimensions):
    experiment = Experiment(regions, folds=2, dimensions=dimensions)
    counts = {"miml-knn": {"r": 2, "c": 2}}
    fitted, _ = SideBySide(experiment, 0, "miml-knn", counts, [DistanceSpec.parse(side)]).ends
    terms, numbers = patch_terms(regions.pictures[1])
    maps = fitted.instances.match_maps(0, 1, terms, numbers)
    pairs = fitted.matching((0, 1)).pairs()
    assert len(pairs) > 1
    for pair in pairs:
        inside = maps[pair.first][numbers == pair.second]
        assert inside.mean() == pytest.approx(pair.distance**2, rel=1e-4) and inside.std() > 0
        if pair.arrow != "←":
            assert fitted.instances.partners(0, 1)[pair.first] == pair.second


def test_a_map_that_would_not_add_up_is_left_out(regions):
    sides = SideBySide(Experiment(regions, folds=2), 0, "miml-knn", {"miml-knn": {"r": 2, "c": 2}})
    space, (terms, numbers) = sides.ends[0].instances, patch_terms(regions.pictures[1])
    curved = FunctionTransformer(lambda bags: [np.exp(3 * bag) for bag in bags])
    assert replace(space, transformers=[curved]).match_maps(0, 1, terms, numbers) is None
    for other_terms in (terms[..., ::-1], terms[..., 1:]):
        assert space.match_maps(0, 1, other_terms, numbers) is None
