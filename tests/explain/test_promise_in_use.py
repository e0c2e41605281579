"""The promised precision, with people simulated as they use the desk."""

from dataclasses import replace
from functools import cache
from random import Random

import numpy as np
import pytest

from miml_core._runtime.workspace import Workspace
from miml_core.evaluation import Experiment
from miml_core.explain import Surroundings
from miml_core.labelling import (
    COVERING,
    UNCERTAIN,
    as_decision,
    claims_to_check,
    is_hopeless,
    labeller_for,
    latest_check,
    promise,
    waiting_bags,
    with_decisions,
)
from miml_core.labelling.predictions import predict_new_bags, unlabelled_part

PRECISION, BATCHES, BATCH = 0.9, 3, 50
WAYS = {
    "one by one": {},
    "with the neighbors that match": {"clicks_neighbors": True},
    "leaving wrong ticks": {"leaves_ticks": 0.3},
    "least certain first": {"order": UNCERTAIN},
    "most certain for a label": {"order": "coat"},
    "asking after each batch": {"clicks_neighbors": True, "asks_often": True},
    "in uneven groups": {"clicks_neighbors": True, "in_groups": True},
}


class Person:
    """Labels a set batch by batch, and answers a check truthfully."""

    def __init__(self, truth, seed):
        self.truth, self.random, self.workspace = truth, Random(seed), Workspace()
        self.bare = replace(truth, labels=0 * truth.labels, labelled=np.zeros(len(truth), bool))
        self.made, self.predictions = [], lambda: None

    def decide(self, decision):
        self.made.append({"id": str(len(self.made)), **decision})

    def label_batch(self, order=COVERING, clicks_neighbors=False, leaves_ticks=0.0):
        data = with_decisions(self.bare, self.made)
        around, waiting = Surroundings.of(data, self.workspace), ~data.labelled
        earlier = self.predictions() if leaves_ticks or order != COVERING else None
        for bag in waiting_bags(around, self.made, order, earlier):
            if (~waiting).sum() >= data.n_labelled + BATCH:
                break
            if not waiting[bag]:
                continue
            given = self.truth.labels[bag]
            left = [self.random.random() < leaves_ticks for _ in given] if data.n_labelled else []
            if any(left):
                given = np.where(
                    left, earlier.predicted[earlier.new.find(data.bag_ids[bag])], given
                )
            near = around.nearest(bag, 8, waiting) if clicks_neighbors else []
            bags = [bag, *(one for one, _ in near if (self.truth.labels[one] == given).all())]
            names = np.compress(given, data.label_names).tolist()
            self.decide({"label": {data.bag_ids[one]: names for one in bags}})
            waiting[bags] = False
        data = with_decisions(self.bare, self.made)
        experiment = Experiment(data, folds=3, workspace=self.workspace)
        labeller = labeller_for(experiment, "set-kernel")
        # The model is fitted only if this person looks at its answers.
        self.predictions = cache(lambda: predict_new_bags(labeller, unlabelled_part(data)))

    def check(self):
        """Give the share of the accepted labels that is right; None if none is accepted."""
        names = self.truth.label_names
        earlier = latest_check(self.made, names, "")
        number = earlier.number + 1 if earlier else 1
        if not (claims := claims_to_check(self.predictions(), PRECISION, number)):
            return None
        self.decide(as_decision(claims, names, "", self.random.getrandbits(32)))
        check = latest_check(self.made, names, "")
        while not (made := promise(self.predictions(), PRECISION, check)).is_made:
            if is_hopeless(check, PRECISION):
                return None
            bag_id, label = check.question
            is_right = bool(self.truth.labels[self.truth.find(bag_id), label])
            self.decide({"verdict": [check.id, bag_id, label, is_right]})
            check = check.after(is_right)
        truth = self.truth.labels[[self.truth.find(one) for one in self.predictions().new.bag_ids]]
        return truth[made.accepted].mean()


def promises_of_a_run(outfits, seed, asks_often=False, in_groups=False, **habits):
    truth = outfits.sample(600, seed)
    if in_groups:
        is_hard = truth.labels.sum(axis=1) > 2
        truth = replace(truth, groups=np.where(is_hard, np.arange(600) % 5, 5 + np.arange(600)))
    person, reached = Person(truth, seed), []
    for batch in range(1, BATCHES + 1):
        person.label_batch(**habits)
        if asks_often or batch == BATCHES:
            reached.append(person.check())
    return [one for one in reached if one is not None]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    "seeds", [range(6), pytest.param(range(6, 20), marks=pytest.mark.more_sets)]
)
def test_at_most_a_tenth_of_the_promises_break(outfits, way, seeds):
    runs = [promises_of_a_run(outfits, seed, **WAYS[way]) for seed in seeds]
    made = [min(reached) for reached in runs if reached]
    assert len(made) >= len(seeds) / 2
    assert sum(one < PRECISION for one in made) <= len(made) / 10
