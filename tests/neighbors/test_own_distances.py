"""A function of two bags, or a BagDistance, wherever a distance's name works."""

import pickle
import re
import time
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import wasserstein_distance_nd
from sklearn.pipeline import make_pipeline

from miml_core import (
    MIMLSVM,
    BagDistance,
    BagScaler,
    CitationKNN,
    MIMLError,
    MIMLkNN,
    MLkNN,
    bag_distances,
    compare,
    compare_neighbors,
    match_instances,
    predict,
    scale_bags,
    sweep,
)
from miml_core._runtime.workspace import Workspace
from miml_core.evaluation import Comparison, Experiment, make_entry
from miml_core.explain import SideBySide
from miml_core.neighbors import as_distance
from tests import brute_force
from tests.brute_force import KINDS, awkward_bags, learnable
from tests.explain.test_atlas import atlas_of
from tests.own_code import EarthMovers, between_means

DATA = learnable().sample(45)
DATA = replace(DATA, bag_ids=[f"b{number}" for number in range(len(DATA))])
N = len(DATA)


class Counting:
    def __init__(self):
        self.calls = 0

    def __call__(self, first, second):
        self.calls += 1
        return between_means(first, second)


class CountingBothWays(Counting, BagDistance):
    symmetric = True


class ManyAtOnce(BagDistance):
    symmetric = True

    def matrix(self, first, second):
        means = [np.array([bag.mean(axis=0) for bag in bags]) for bags in (first, second)]
        return np.linalg.norm(means[0][:, None] - means[1], axis=2)


@pytest.mark.parametrize("kind", ["average", "minmax"])
@pytest.mark.parametrize("model", [MIMLkNN(3, 4), CitationKNN(3, 4), MLkNN(3), MIMLSVM()])
def test_a_function_gives_what_its_name_gives(model, kind):
    def scores(distance):
        fitted = model.set_params(distance=distance).fit(DATA.bags[:35], DATA.labels[:35])
        return pickle.loads(pickle.dumps(fitted)).decision_function(DATA.bags[35:])

    np.testing.assert_allclose(scores(partial(brute_force.distance, kind=kind)), scores(kind))


@pytest.mark.parametrize("kind", [*KINDS, "maxsim"])
def test_ours_are_objects_that_name_their_pairs(kind):
    first, second = awkward_bags("ragged", 9)[2:4]
    ours, expected = as_distance(kind), brute_force.distance(first, second, kind)
    assert isinstance(ours, BagDistance) and (ours.name, ours.symmetric) == (
        kind,
        kind not in ("minmax", "maxsim"),
    )
    assert sum(
        m.weight * m.distance for m in ours.matches(first, second) if m.counts
    ) == pytest.approx(expected)
    assert ours(first, second) == bag_distances([first], [second], ours) == pytest.approx(expected)


def test_experiments_agree_with_the_name():
    def distance(first, second):
        gaps = cdist(first, second)
        return (gaps.min(axis=0).mean() + gaps.min(axis=1).mean()) / 2

    settings = {"folds": 3}
    for run in (
        lambda kind: compare(DATA, ["miml-knn", "ml-knn"], distance=kind, **settings),
        lambda kind: compare(DATA, [MIMLkNN(3, 3, kind)], **settings),
        lambda kind: sweep(DATA, [2, 4], [0, 3], distance=kind, **settings),
    ):
        np.testing.assert_allclose(
            *(run(kind)["average_precision"] for kind in (distance, "chamfer"))
        )
    assert compare_neighbors(DATA, "distance=chamfer", distance, **settings)["shared"].min() == 1
    rows = sweep(DATA, grid={"distance": ["chamfer", distance]}, **settings)
    means = rows.groupby("distance")["average_precision"].mean()
    assert means["distance"] == pytest.approx(means["chamfer"])
    layouts = (
        atlas_of(SideBySide(Experiment(DATA, distance=kind, **settings), 0)).notes[0]
        for kind in (distance, "chamfer")
    )
    own, ours = (int(note.split()[1].rstrip("%")) for note in layouts)
    assert own == pytest.approx(ours, abs=10)
    assert len(predict(DATA, DATA.bags[:2], distance=between_means)) == 2


@pytest.mark.parametrize(
    ("make", "calls"), [(Counting, N * N), (CountingBothWays, N * (N + 1) / 2)]
)
def test_each_pair_is_measured_once_for_all_folds_and_algorithms(make, calls):
    named, built, swept = make(), make(), make()
    compare(DATA, ["miml-knn+calibrated", "citation-knn", "ml-knn"], distance=named, folds=3)
    compare(DATA, [MIMLkNN(2, 2, built), CitationKNN(2, 2, built)], folds=3, progress=lambda *_: 0)
    sweep(DATA, [2, 3], [0, 2], distance=swept, folds=3)
    assert named.calls == built.calls == swept.calls == calls


def test_many_pairs_at_once():
    expected = bag_distances(DATA.bags, kind=between_means)
    np.testing.assert_allclose(bag_distances(DATA.bags, kind=ManyAtOnce()), expected)
    np.testing.assert_allclose(bag_distances(DATA.bags[:3], DATA.bags, ManyAtOnce()), expected[:3])


def test_it_reports_progress_and_stops_between_pairs():
    counting = Counting()

    def progress(task, share):
        if task == "Measuring distances":
            raise KeyError(task)

    def slow(first, second):
        time.sleep(0.005)
        return counting(first, second)

    with pytest.raises(KeyError, match="Measuring distances"):
        compare(DATA, ["miml-knn"], distance=slow, folds=3, progress=progress)
    assert counting.calls < N * N / 2


def test_results_are_never_stored_or_mixed_up(tmp_path):
    workspace = Workspace(folder=tmp_path)

    def scores(distance):
        experiment = Experiment(DATA, distance=distance, folds=3, workspace=workspace)
        return Comparison(experiment).outcome(make_entry(experiment, "citation-knn"), 0).scores

    first, second = (scores(lambda u, v, f=f: abs(u[0, f] - v[0, f])) for f in (0, 1))
    assert not np.array_equal(first, second)
    assert not list(tmp_path.rglob("*.npz"))


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (lambda: np.nan, "it gave nan"),
        (lambda: -0.5, "it gave -0.5"),
        (lambda: np.inf, "it gave inf"),
        (lambda: None, "it gave a NoneType"),
        (lambda: np.ones(2), "it gave a ndarray"),
        (lambda: {}["key\nmore"], r"KeyError: .*\(.*test_own_distances.py, line \d+\)"),
    ],
)
def test_a_fault_is_one_line_that_names_the_two_bags(answer, said):
    def faulty(first, second):
        is_the_pair = first[0, 0] == DATA.bags[40][0, 0] and second[0, 0] == DATA.bags[7][0, 0]
        return answer() if is_the_pair else 1.0

    model = CitationKNN(2, 0, faulty)
    for run, pair in (
        (partial(bag_distances, DATA.bags, kind=faulty), "bag 40 to bag 7"),
        (partial(model.fit, DATA.bags, DATA.labels), "training bag 40 to training bag 7"),
        (
            lambda: model.fit(DATA.bags[:30], DATA.labels[:30]).predict(DATA.bags[38:]),
            "bag 2 to training bag 7",
        ),
        (
            partial(compare, DATA, ["miml-knn"], distance=faulty, scaling="none"),
            "bag 'b40' to bag 'b7'",
        ),
        (
            partial(compare, DATA, [make_pipeline(BagScaler("none"), model)], scaling="none"),
            "bag 'b40' to bag 'b7'",
        ),
    ):
        with pytest.raises(MIMLError) as raised:
            run()
        assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)
        assert re.fullmatch(f"The distance faulty failed from {pair}: {said}.*", str(raised.value))


def test_a_fault_among_many_at_once_is_traced_to_its_pair():
    class Holed(ManyAtOnce):
        def matrix(self, first, second):
            return np.where((found := super().matrix(first, second)) == 2, np.nan, found)

    with pytest.raises(MIMLError, match="Holed failed from bag 1 to bag 2: it gave nan"):
        bag_distances([[[0]], [[5]], [[7]]], kind=Holed())
    with pytest.raises(MIMLError, match="needs the method __call__ or matrix"):
        bag_distances([[[0]]], kind=BagDistance())
    with pytest.raises(MIMLError, match=r"Write Holed\(\)"):
        bag_distances([[[0]]], kind=Holed)


def test_it_may_change_its_bags_and_fall_a_rounding_short_of_zero():
    def careless(first, second):
        first -= 1
        return -1e-16

    bags = [np.ones((2, 2))]
    assert bag_distances(bags, kind=careless).tolist() == [[0]] and (bags[0] == 1).all()


def test_a_transport_plan_is_drawn_as_matches():
    first, second = np.random.default_rng(0).normal(size=(2, 6, 3))
    matching = match_instances(first, second[:4], EarthMovers())
    assert matching.distance == pytest.approx(wasserstein_distance_nd(first, second[:4]))
    assert sum(pair.share for pair in matching.pairs()) == pytest.approx(1)
    sums, result = matching.arithmetic().replace("×", "*").split(" = ")
    assert f"{eval(sums):.4g}" == result == f"{matching.distance:.4g}"
    plain = match_instances(first, second, between_means)
    assert not plain.pairs() and plain.distance == between_means(first, second)
    assert plain.arithmetic() == f"between_means = {plain.distance:.4g}"


@pytest.mark.parametrize("kind", KINDS)
def test_the_arithmetic_is_true_as_written(kind):
    first, second = np.random.default_rng(1).normal(size=(2, 5, 3))
    sums, result = match_instances(first[:3], second, kind).arithmetic().split(" = ")
    assert f"{eval(sums):.4g}" == result == f"{brute_force.distance(first[:3], second, kind):.4g}"


def test_cosine_is_standard_and_then_unit():
    expected = scale_bags(scale_bags(DATA.bags, "standard"), "unit")
    np.testing.assert_allclose(*map(np.concatenate, (scale_bags(DATA.bags, "cosine"), expected)))
