import numpy as np
import pytest

from miml_core import MIMLError, bag_distances, compare_neighbors, rebag, scale_bags
from miml_core.evaluation import Experiment
from miml_core.explain import DistanceSpec, SideBySide, find_cases, shared_words
from tests.brute_force import learnable
from tests.io.samples import document_table, read


def nearest(data, split, scaling, kind):
    bags = scale_bags(data.bags, scaling)
    distances = bag_distances([bags[i] for i in split.test], [bags[i] for i in split.train], kind)
    return np.array(data.bag_ids)[split.train[distances.argsort(kind="stable")[:, :4]]].tolist()


def test_each_side_measures_in_its_own_way_on_the_same_fold(outfits):
    data = outfits.sample(30)
    split = Experiment(data, folds=3).splits[1]
    rows = compare_neighbors(
        data, "distance=maximal", " Euclidean, generator=grid-3, scaling=unit", fold=2, r=4, folds=3
    )
    left = nearest(data, split, "standard", "maximal")
    right = nearest(rebag(data, "grid-3"), split, "unit", "average")
    assert rows["left"].tolist() == left and rows["right"].tolist() == right
    assert rows["shared"].tolist() == [
        len({*a} & {*b}) / 4 for a, b in zip(left, right, strict=True)
    ]


def test_a_side_is_written_as_it_is_read_and_named_by_what_differs():
    spec = DistanceSpec.parse("Learned,distance=minmax,scaling=standard")
    assert DistanceSpec.parse(str(spec)) == spec
    assert spec.within(Experiment(learnable())).title == "Learned, min-max distance"


def test_equal_specs_make_one_side():
    both = SideBySide(
        Experiment(learnable()), 0, specs=[DistanceSpec(), DistanceSpec(distance="average")]
    )
    assert list(both.sides) == ["Euclidean"] and not both.fault
    assert not len(find_cases(both, "different"))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"right": "dinov2"}, "no part of a side"),
        ({"right": "distance=far"}, "average"),
        ({"right": "generator=sbn"}, "no pictures"),
        ({"fold": 0}, "from 1 to 10"),
        ({"algorithm": "mimlsvm"}, "citation-knn"),
    ],
)
def test_faults_are_named(arguments, words):
    with pytest.raises(MIMLError, match=words):
        compare_neighbors(learnable(), **arguments)


def test_shared_words_are_the_counted_terms_of_both_passages():
    texts = ["The Boat sank near the harbor.", "Two boats left the farm."]
    data = read({"t.csv": document_table(rows=[("a", texts[0], "x"), ("b", texts[1], "y")])})
    found = shared_words(data, (0, 0), (1, 0))
    assert [[t[a:b] for a, b in own] for t, own in zip(texts, found, strict=True)] == [
        ["Boat"],
        ["boats"],
    ]
