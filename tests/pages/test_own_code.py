"""A user's algorithms, distances and learners on the pages, as `miml app` lets them in."""

import re
from contextlib import ExitStack

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

from miml_core import (
    MIMLkNN,
    bag_distances,
    explain_prediction,
    match_instances,
    scale_bags,
    sweep,
)
from miml_core._runtime.user_code import OwnCode, using_own_code
from miml_core.evaluation import Experiment
from pages.server.hosting import Server
from tests.brute_force import learnable
from tests.own_code import EarthMovers, Stretch, between_means
from tests.pages.reading import (
    as_shown,
    control,
    drawn,
    found,
    go,
    ids_in,
    means,
    part,
    pick,
    table,
    texts,
)

DATA = learnable(24)
BAGS, SPLIT = scale_bags(DATA.bags, "standard"), Experiment(DATA, folds=2).splits[0]
TRAIN, QUERY = [BAGS[bag] for bag in SPLIT.train], SPLIT.test[0]
OPENED = {"bag": DATA.bag_ids[QUERY], "folds": 2, "r": 3, "c": 4}
ALGORITHM = """\
import numpy as np
from miml_core import MIMLClassifier

class Mine(MIMLClassifier):
    def __init__(self, lift: float = 0.0, flip: bool = False):
        self.lift, self.flip = lift, flip

    def _fit(self, bags, labels):
        self.scores_ = labels.mean(axis=0) - 0.5

    def _scores(self, bags):
        return np.tile(self.scores_ + self.lift, (len(bags), 1))
"""


@pytest.fixture
def let_in(own_file):
    with ExitStack() as stack:
        yield lambda **places: stack.enter_context(using_own_code(OwnCode(**places)))


def test_own_distances(visit, let_in):
    let_in(distances=("mine.py:EarthMovers", "mine.py:between_means", "mine.py:broken"))
    server = Server(distance="mine.py:EarthMovers")
    test = visit("neighbors", DATA, server=server, right="euclidean", **OPENED)
    other = DATA.find(control(test, "Neighbor").value)
    plan = match_instances(BAGS[QUERY], BAGS[other], EarthMovers())
    assert texts(test, "pre") == [plan.arithmetic()]
    assert len(found(test, ".pair")) == len(plan.pairs())

    pick(test, "Bag distance", "between_means")
    nearest = bag_distances([BAGS[QUERY]], TRAIN, between_means).min()
    assert not found(test, ".pair") and f">{nearest:.3g}<" in part(test, "neighbors")
    assert "<b>gap</b>" in texts(test, ".finding")[0]
    assert not go(test, bag=None, view="map").error
    [error] = pick(test, "Bag distance", "broken").error
    assert re.search(r"bag '\d+' to bag '\d+'", error.value)
    server.board.close()


@pytest.mark.slow
def test_own_learners(visit, let_in):
    let_in(learners=("mine.py:Stretch", "mine.py:Pool"))
    test = visit("neighbors", DATA, left="mine.py:Stretch", right="mine.py:Stretch", **OPENED)
    assert control(test, "Right: metric").options[2:] == ["NCA", "Stretch", "Pool"]
    model = make_pipeline(Stretch(), MIMLkNN(r=3, c=4)).fit(TRAIN, DATA.labels[SPLIT.train])
    expected = SPLIT.train[explain_prediction(model, BAGS[QUERY]).neighbors["bag"]]
    assert ids_in(part(test, "neighbors"))[1:] == [DATA.bag_ids[bag] for bag in expected]
    assert found(test, ".pair") and not found(pick(test, "Right: metric", "Pool"), ".pair")


@pytest.mark.slow
def test_an_own_algorithm_gets_controls_and_follows_its_file(visit, own_file, let_in):
    own_file.write_text(ALGORITHM)
    let_in(algorithms=("mine.py:Mine",))
    test = visit("compare", DATA, algorithms="mine.py:Mine,citation-knn", folds=2)
    assert test.toggle("mine.py:Mine.flip").value is False
    test.text_input("mine.py:Mine.lift").set_value("9").run()
    assert means(table(test, "Quality")["Hamming loss ↓"])[:1] == as_shown([1 - DATA.labels.mean()])
    own_file.write_text(ALGORITHM.replace("axis=0", "axis=7"))
    assert "line 9" in test.run().error[0].value
    assert table(test, "Quality")["Algorithm"].tolist() == ["Citation-kNN", "Label prior"]


@pytest.mark.slow
@pytest.mark.parametrize("setting", ["scaling", "metric"])
def test_an_own_parameter_may_have_the_name_of_a_setting(visit, own_file, let_in, setting):
    own_file.write_text(ALGORITHM.replace("lift", setting))
    let_in(algorithms=("mine.py:Mine",))
    choices = {"curves": "flip", "along": setting, f"grid.mine.py:Mine.{setting}": "0 9"}
    test = visit("sweep", DATA, algorithm="mine.py:Mine", folds=2, **choices)
    grid = {setting: [0.0, 9.0], "flip": [False, True]}
    rows = sweep(DATA, algorithm="mine.py:Mine", grid=grid, folds=2)
    losses = rows.groupby(setting)["hamming_loss"].mean()
    assert losses.nunique() == 2
    np.testing.assert_allclose([trace["y"] for trace in drawn(test, "curves")[::6]], [losses] * 2)
