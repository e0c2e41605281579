import numpy as np
import pytest

from miml_core import CitationKNN, MIMLError, MIMLkNN
from miml_core._runtime.workspace import Workspace
from miml_core.datasets.bags import as_bags
from miml_core.neighbors import search as nearest
from miml_core.neighbors import sharing as space
from miml_core.neighbors.references import NeighborSearch
from miml_core.neighbors.sharing import BagSpace
from tests import brute_force
from tests.brute_force import CASES, awkward_bags, some_labels


@pytest.fixture(autouse=True)
def sharing():
    with Workspace().active():
        yield


def found_in(graph, r, c):
    return [
        (
            references[:r].tolist(),
            sorted(graph.citers[(graph.cited == q) & (graph.citation_ranks <= c)]),
        )
        for q, references in enumerate(graph.references.indices)
    ]


# The search knows a distance only by whether it is symmetric, and by the ties that it gives.
SOME_KINDS = ("average", "minimal", "minmax")


@pytest.mark.parametrize("kind", SOME_KINDS)
@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("route", ["plain", "blocks", "shared matrix", "shared lists"])
def test_every_route_finds_the_defined_neighbors(case, kind, route, monkeypatch):
    if route != "plain":
        monkeypatch.setattr(nearest, "BLOCK_BAGS", 11)
    if route == "shared lists":
        monkeypatch.setattr(space, "MOST_BAGS_IN_A_MATRIX", 0)
    whole = BagSpace(as_bags(awkward_bags(case)), "key")
    train, test = (
        whole.select(np.setdiff1d(range(40), range(0, 40, 4))),
        whole.select(range(0, 40, 4)),
    )
    if not route.startswith("shared"):
        train, test = as_bags(list(train)), as_bags(list(test))
    search = NeighborSearch(train, 4, 6, kind)
    for r, c in [(4, 6), (2, 3), (1, 0)]:
        assert found_in(search.training_graph(), r, c) == brute_force.neighbors(
            train, None, r, c, kind
        )
        assert found_in(search.graph(test), r, c) == brute_force.neighbors(train, test, r, c, kind)


@pytest.mark.parametrize("kind", ["average", "minmax"])
def test_shared_lists_crowded_by_test_bags_still_give_exact_neighbors(kind):
    random = np.random.default_rng(0)
    train = [random.normal(size=(1, 2)) * 50 for _ in range(200)]
    crowd = [train[7] + random.normal(size=(1, 2)) * 0.01 for _ in range(140)]
    whole = BagSpace(as_bags(train + crowd), "key")
    assert whole.lists(kind, 3, 200)[0].indices.shape[1] < len(crowd)
    search = NeighborSearch(whole.select(range(200)), 3, 3, kind)
    assert found_in(search.training_graph(), 3, 3) == brute_force.neighbors(train, None, 3, 3, kind)
    graph = search.graph(whole.select(range(200, 340)))
    assert found_in(graph, 3, 3) == brute_force.neighbors(train, crowd, 3, 3, kind)


@pytest.mark.parametrize("kind", SOME_KINDS)
@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize(("r", "c"), [(1, 0), (3, 5), (6, 2)])
def test_both_classifiers_equal_their_definitions(case, kind, r, c):
    bags, labels = awkward_bags(case), some_labels(30)
    train, test = bags[:30], bags[30:]
    for twice in (False, True):
        scores = MIMLkNN(r, c, kind, twice).fit(train, labels).decision_function(test)
        expected = brute_force.miml_knn(train, labels, test, r, c, kind, twice)
        np.testing.assert_allclose(scores, expected, atol=1e-9)
    voter = CitationKNN(r, c, kind).fit(train, labels)
    expected = brute_force.citation_knn(train, labels, test, r, c, kind)
    np.testing.assert_allclose(voter.decision_function(test), expected, atol=1e-8)
    assert (voter.predict(test) == (expected > 0)).all()


@pytest.mark.parametrize("kind", ["maxsim", "mean", "cosine"])
def test_pooled_and_angular_distances_find_the_defined_voters(kind):
    bags, labels = awkward_bags("duplicates"), some_labels(30)
    scores = MIMLkNN(3, 5, kind).fit(bags[:30], labels).decision_function(bags[30:])
    expected = brute_force.miml_knn(bags[:30], labels, bags[30:], 3, 5, kind)
    np.testing.assert_allclose(scores, expected, atol=1e-9)


def test_equal_votes_rank_by_training_frequency_and_half_is_not_a_majority():
    bags = [[[0.0]], [[1.0]], [[50.0]]]
    model = CitationKNN(r=2, c=0).fit(bags, [[1, 0], [0, 1], [0, 1]])
    [scores] = model.decision_function([[[0.4]]])
    assert scores[0] < scores[1] <= 0


def test_test_bags_never_affect_each_other():
    bags = awkward_bags("duplicates")
    model = MIMLkNN(3, 4).fit(bags[:30], some_labels(30))
    alone = [model.decision_function([bag])[0] for bag in bags[30:]]
    np.testing.assert_allclose(model.decision_function(bags[30:]), alone, atol=1e-12)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (MIMLkNN(5, 0), "r = 5 needs at least 6 training bags, and there are 5"),
        (CitationKNN(6, 0), "r = 6 needs at least 6"),
        (CitationKNN(1, 5), "c = 5 needs at least 6"),
        (MIMLkNN(0, 1), "r must be a whole number of at least 1, not 0"),
        (MIMLkNN(1, 1.5), "c must be a whole number"),
        (MIMLkNN(1, 1, "far"), "Unknown bag distance 'far'"),
    ],
)
def test_impossible_settings_say_why(model, message):
    with pytest.raises(MIMLError, match=message):
        model.fit(awkward_bags("ragged", 5), some_labels(5))
