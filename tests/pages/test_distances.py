"""Any distance, any learner and what-if on the pages, against the library."""

import re

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

from miml_core import (
    BagNCA,
    MIMLkNN,
    SetKernelRidge,
    bag_distances,
    compare,
    explain_prediction,
    match_instances,
    scale_bags,
    smallest_change,
)
from miml_core.cli.parser import build_parser
from miml_core.evaluation import Experiment
from pages.server.hosting import Server
from tests.brute_force import learnable
from tests.own_code import EarthMovers, Stretch, between_means
from tests.pages.reading import (
    as_shown,
    button,
    control,
    drawn,
    found,
    go,
    ids_in,
    means,
    noted,
    part,
    pick,
    said,
    texts,
    unexplained,
    url,
)

DATA = learnable()
BAGS, SPLIT = scale_bags(DATA.bags, "standard"), Experiment(DATA).splits[0]
TRAIN = [BAGS[one] for one in SPLIT.train], DATA.labels[SPLIT.train]


@pytest.fixture
def own_server(own_file):
    """As `miml app` starts it with the user's code."""
    words = "app --distance mine.py:EarthMovers --distance mine.py:between_means "
    words += "--distance mine.py:broken --algorithms miml-knn+mine.py:Stretch,miml-knn+mine.py:Pool"
    arguments = build_parser().parse_args(words.split())
    server = Server(algorithms=tuple(arguments.algorithms), distance=arguments.distance[0])
    yield server
    server.board.close()


def flippable(model):
    return next(
        (bag, removed) for bag in SPLIT.test if (removed := smallest_change(model, BAGS[bag], 0))
    )


def test_switching_off_shows_the_new_beside_the_old(visit):
    model = MIMLkNN().fit(*TRAIN)
    bag, removed = flippable(model)
    name, label = DATA.bag_ids[bag], DATA.label_names[0]
    test = visit("neighbors", DATA, bag=name, side="Euclidean", r=10, c=20, folds=10)
    go(test, off=f"{name}:{','.join(str(one + 1) for one in removed)}")
    before, now = (
        explain_prediction(model, one) for one in (BAGS[bag], np.delete(BAGS[bag], removed, axis=0))
    )
    shown = ids_in(part(test, "neighbors-Euclidean"))
    expected = dict.fromkeys([*now.neighbors["bag"], *before.neighbors["bag"]])
    assert shown == [DATA.bag_ids[SPLIT.train[one]] for one in expected]
    row = next(one for one in found(test, ".answer tr") if one.th.get_text() == label)
    counts, scores = (
        map(float, one.get_text().replace("−", "-").split(" was ")) for one in row.select(".figure")
    )
    assert list(counts) == [now.counts[0], before.counts[0]]
    assert list(scores) == as_shown([now.scores[0], before.scores[0]], 2)
    assert "was" in texts(test, ".before small") and not unexplained(test)
    assert f"= {now.neighbors['distance'][0]:.4g}; with every instance it was" in test.code[0].value

    off = url(test)["off"]
    button(test, "Switch all on").click().run()
    assert "off" not in url(test) and not found(test, ".before")
    assert "**Euclidean:** The label" in said(pick(test, "What would change this?", label))
    assert url(button(test, "Try it").click().run())["off"] == off
    assert not found(go(test, bag=DATA.bag_ids[SPLIT.train[0]]), ".before")
    assert "no list of this bag's instances" in noted(go(test, bag=name, off=f"{name}:0,x"))


def test_what_if_for_any_model(visit):
    model = SetKernelRidge().fit(*TRAIN)
    bag, removed = flippable(model)
    choices = {"view": "instances", "scored": DATA.bag_ids[bag], "flip": DATA.label_names[0]}
    test = button(visit("neighbors", DATA, folds=10, **choices), "Try it").click().run()
    assert url(test)["off"].endswith(":" + ",".join(str(one + 1) for one in removed))
    [now] = model.predict([np.delete(BAGS[bag], removed, axis=0)])
    chips = {one["title"] for one in found(test, ".answers > div .chip")}
    assert chips == set(np.compress(now, DATA.label_names))


def test_a_match_opens_on_what_makes_it_near(visit, outfits):
    test = visit("neighbors", dataset="outfits", bag=8)
    near, apart = found(test, ".reason")
    assert "lit" in near["class"] and "lit" not in apart["class"] and apart["data-lights"] == "0"
    first, second = map(int, re.findall(r"\d+", texts(test, ".pair.lit")[0])[:2])
    query, other = map(outfits.find, ("8", control(test, "Neighbor").value))
    known = outfits.instance_labels
    assert known[query][first - 1].any() and known[other][second - 1].any()  # no empty cell


def test_own_distances(visit, own_server):
    bag = SPLIT.test[0]
    test = visit("neighbors", DATA, server=own_server, bag=DATA.bag_ids[bag], right="euclidean")
    other = DATA.find(control(test, "Neighbor").value)
    plan = match_instances(BAGS[bag], BAGS[other], EarthMovers())
    assert test.code[0].value == plan.arithmetic() and len(found(test, ".pair")) == len(
        plan.pairs()
    )

    pick(test, "Bag distance", "between_means")
    nearest = bag_distances([BAGS[bag]], TRAIN[0], between_means).min()
    assert not found(test, ".pair") and "does not name the pairs" in part(test, "matches")
    assert f">{nearest:.3g}<" in part(test, "neighbors-between_means") and "` <b>gap</b> `" in said(
        test
    )
    assert not go(test, bag=None, view="map").error
    [error] = pick(test, "Bag distance", "broken").error
    assert re.search(r"failed from bag '\d+' to bag '\d+'", error.value)


def test_an_address_loads_no_code(visit, own_file):
    own_file.write_text("open('ran', 'w')")
    choices = {"distance": "mine.py:a", "left": "mine.py:B", "right": "distance=mine.py:a"}
    assert "Not understood" in noted(visit("neighbors", DATA, **choices))
    assert "Not among" in noted(visit("compare", DATA, algorithms="miml-knn+mine.py:B"))
    assert not own_file.with_name("ran").exists()


def test_own_learners(visit, own_server):
    usual = {"server": own_server, "distance": "average", "folds": 10, "r": 10, "c": 20}
    test = visit("neighbors", DATA, bag=DATA.bag_ids[SPLIT.test[0]], **usual)
    assert control(test, "Right: metric").options == [
        "Euclidean",
        "Learned",
        "NCA",
        "Stretch",
        "Pool",
    ]
    model = make_pipeline(Stretch(), MIMLkNN()).fit(*TRAIN)
    expected = SPLIT.train[explain_prediction(model, BAGS[SPLIT.test[0]]).neighbors["bag"]]
    shown = ids_in(part(pick(test, "Right: metric", "Stretch"), "neighbors-Stretch"))
    assert shown == [DATA.bag_ids[one] for one in expected] and found(test, ".features")
    assert "makes other instances" in part(pick(test, "Right: metric", "Pool"), "matches")


def test_compare_gives_one_algorithm_a_metric(visit):
    test = visit("compare", DATA, algorithms="miml-knn,ml-knn", folds=3)
    control(test, "Algorithms").select("miml-knn+nca").run()
    assert url(test)["algorithms"] == "miml-knn,ml-knn,miml-knn+nca"
    rows = compare(DATA, ["miml-knn+nca"], folds=3)
    table = test.dataframe[0].value.set_index("Algorithm").filter(like="Average precision")
    assert means(table.loc["MIML-kNN + nca"]) == as_shown([rows["average_precision"].mean()])


def test_the_metric_page_shows_both_learners_step_by_step(visit):
    learner, query = BagNCA().fit(*TRAIN), SPLIT.test[2]
    test = visit("metric", DATA, folds=10, query=2)
    objective = [stage.objective for stage in learner.history_]
    assert drawn(test, "objective-nca")[0]["y"] == pytest.approx(objective, rel=1e-3)
    for number in (0, 3, 10):
        weights = learner.history_[number].weights
        [gaps] = bag_distances([BAGS[query] @ weights], [bag @ weights for bag in TRAIN[0]])
        expected = [DATA.bag_ids[one] for one in (query, *SPLIT.train[gaps.argsort()[:4]])]
        assert ids_in(part(go(test, iteration=number), "query-nca")) == expected
    assert test.dataframe[0].value["Distance"].str.split(",").str[0].tolist()[2:] == [
        "Learned",
        "NCA",
    ]
