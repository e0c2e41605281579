"""The figures on Metric, read off the page, against the library's."""

import json

import numpy as np
import pytest

from miml_core import BagNCA, MIMLkNN, bag_distances
from miml_core.explain import responsible_instances
from miml_core.explain.learned_metric import stretches
from tests.pages.fitting import fitted
from tests.pages.reading import button, control, drawn, found, go, ids_in, part


def test_both_learners_are_shown_step_by_step(visit, photos, monkeypatch):
    model, bags, split = fitted(photos, MIMLkNN(r=3, c=5), True, folds=2)
    learner, train = model[0], [bags[bag] for bag in split.train]
    nca, query = BagNCA().fit(train, photos.labels[split.train]), split.test[2]
    test = visit("metric", photos, folds=2, r=3, c=5, query=2)
    objective = [step.objective for step in learner.history_]
    assert drawn(test, "objective-metric")[0]["y"] == pytest.approx(objective)
    objective = [stage.objective for stage in nca.history_]
    assert drawn(test, "objective-nca")[0]["y"] == pytest.approx(objective, rel=1e-3)
    assert control(test, "Iteration").value == 0

    for number in (0, 3):
        weights = nca.history_[number].weights
        [gaps] = bag_distances([bags[query] @ weights], [bag @ weights for bag in train])
        expected = [photos.bag_ids[bag] for bag in (query, *split.train[gaps.argsort()[:4]])]
        assert ids_in(part(go(test, iteration=number), "query-nca")) == expected

    instances = np.concatenate(train)
    lengths = stretches(instances, (instances - learner.mean_) @ learner.history_[3].weights)
    stretch = np.sort(lengths[np.ptp(instances, axis=0) > 0])[::-1]
    shown = drawn(go(test, shows="features"), "stretch-metric")[0]["x"]
    assert shown == pytest.approx([*stretch[:7], *stretch[-7:]])
    bag, instance = responsible_instances(learner, train, 0, 3)[0]
    alt = f"Instance {instance + 1} of bag {photos.bag_ids[split.train[bag]]}"
    assert found(go(test, shows="patches"), "img")[0]["alt"] == alt

    monkeypatch.setattr("pages.ui.metric.learning._SECONDS_AN_ITERATION", 0)
    played = button(go(test, iteration=8), "Play").click().run()
    assert control(played, "Iteration").value == 10 and button(played, "Play")


@pytest.mark.slow
def test_several_centers_leave_the_instances_in_view_and_a_mere_turn_is_explained(visit):
    choices = {"metric.n_centers": 3, "iteration": 10, "sample": 300}
    test = visit("metric", dataset="outfits", shows="centers", **choices)
    layout = json.loads(test.get("plotly_chart")[0].proto.spec)["layout"]
    widths = np.ptp([layout["xaxis"]["range"], layout["yaxis"]["range"]], axis=1)
    responsible = np.hstack([[trace["x"], trace["y"]] for trace in drawn(test, "projection")[1:9]])
    assert (np.ptp(np.quantile(responsible, [0.25, 0.75], axis=1), axis=0) / widths).max() > 0.1
    assert not test.info
    go(test, **{"metric.orthonormal": True, "metric.n_components": "all"})
    assert "only turns" in test.info[0].value
