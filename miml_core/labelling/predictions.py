"""Labelling new bags with a model that is fitted to a whole set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.progress import steps
from miml_core.datasets.bags import Bags, Bools, Floats, as_bags, require_same_features
from miml_core.datasets.dataset import MODEL, Dataset
from miml_core.datasets.search import search_bags
from miml_core.evaluation.comparison import cached_model
from miml_core.evaluation.experiment import Experiment
from miml_core.io.new_bags import made_like
from miml_core.io.report import recording
from miml_core.labelling.choice import with_generator
from miml_core.labelling.labeller import Labeller
from miml_core.labelling.trust import Promise
from miml_core.models.instance_scores import stacked_instance_scores
from miml_core.models.pipelines import steps_of, transformed
from miml_core.neighbors.search import Nearest, nearest_among

_BAGS_AT_ONCE = 1000
_NEAREST_KEPT, _LARGEST_GROUP = 10, 200
_OWN_COLUMNS = ("bag", "labels", "certainty", "unusual", "accepted")


def joined_names(data: Dataset, labels: Bools) -> list[str]:
    """Spell each row of a label matrix as its names, joined by semicolons."""
    return ["; ".join(compress(data.label_names, row)) for row in labels]


def unlabelled_part(data: Dataset) -> Dataset:
    """Take the bags of a set that have no labels yet."""
    if not data.n_unlabelled:
        raise MIMLError(f"Every bag of {data.name} has its labels. Give new bags to label.")
    return data.subset(np.flatnonzero(~data.labelled))


def held_back(experiment: Experiment) -> tuple[Experiment, Dataset]:
    """Make an experiment of the first fold's training bags, and give that fold's test bags."""
    split, data = experiment.splits[0], experiment.data
    rest = experiment.changed(data=data.subset(split.train), folds=None, repeats=1, split=None)
    return rest, data.subset(split.test)


def as_new_bags(new: Dataset | Sequence[ArrayLike], data: Dataset) -> tuple[Dataset, list[str]]:
    """Give a Dataset or plain bags the features of `data`; also the notices that this raises."""
    if not isinstance(new, Dataset):
        bags = as_bags(new)
        require_same_features(bags, data.n_features)
        nothing = np.zeros((len(bags), 1), bool)
        new = Dataset(
            bags, nothing, name="new", feature_names=data.feature_names, labelled=nothing[:, 0]
        )
    with recording() as told:
        return made_like(new, data), told.notices


@dataclass(frozen=True)
class Predictions:
    """Predictions hold a fitted `model`'s answers for the bags of `new`.

    `bags` are those, scaled as the training bags were, and `nearest` are among the training bags.
    `reach` is the farthest that any training bag is from its nearest of another group. A `blank`
    bag holds nothing to go by, like a text without a known word. `notices` came up in making bags.
    """

    labeller: Labeller
    model: BaseEstimator
    new: Dataset
    bags: Bags
    probabilities: Floats
    predicted: Bools
    nearest: Nearest
    reach: float
    blank: Bools
    notices: Sequence[str] = ()

    @property
    def experiment(self) -> Experiment:
        return self.labeller.experiment

    @property
    def caution(self) -> str:
        """Why no prediction is to be trusted; empty if the model has learned something."""
        if self.model.beats_prior_:
            return ""
        return (
            "As far as the labelled bags show, the model is no better than the label prior, which "
            "knows only how common each label is. Its predictions say little about any one bag."
        )

    @property
    def notes(self) -> list[str]:
        """What a user should know about some of the bags."""
        lacking = "known word" if self.new.media.holds_words else "feature other than 0"
        blank = f"Bags with no {lacking}, which get no labels and are marked unusual"
        far = "Unusual bags, which are unlike every training bag and cannot be labelled reliably"
        counts = {blank: self.blank.sum(), far: (self.unusual > self.blank).sum()}
        return [*self.notices, *(f"{what}: {count:,}." for what, count in counts.items() if count)]

    @cached_property
    def unusual(self) -> Bools:
        return self.blank | (self.nearest.distances[:, 0] > self.reach * (1 + 1e-6))

    @cached_property
    def certainty(self) -> Floats:
        """The probability that the most doubtful of a bag's yes-or-no answers is right."""
        chances = np.where(self.predicted, self.probabilities, 1 - self.probabilities)
        return np.where(self.blank, 0, chances.min(axis=1))

    @property
    def order(self) -> list[int]:
        """The bags, least certain first."""
        return np.argsort(self.certainty, kind="stable").tolist()

    @property
    def acceptable(self) -> Bools:
        """The predicted labels that a promise may cover."""
        return self.predicted & ~self.unusual[:, None] & self.model.beats_prior_

    def counts(self, promise: Promise) -> pd.DataFrame:
        """Count for each `label` the predictions that are `accepted`, and those `to review`."""
        to_review = self.predicted & ~promise.accepted
        counts = {"accepted": promise.accepted.sum(axis=0), "to review": to_review.sum(axis=0)}
        return pd.DataFrame({"label": self.experiment.data.label_names, **counts})

    def matching(self, label: int | None = None, search: str = "") -> list[int]:
        """List in `order` the bags that have this predicted label and fit the search."""
        bags = np.array(self.order)
        if search.strip():
            answered = replace(self.new, labels=self.predicted, labelled=np.ones(0, bool))
            bags = bags[np.isin(bags, search_bags(answered, search))]
        return (bags if label is None else bags[self.predicted[bags, label]]).tolist()

    def table(self, promise: Promise | None = None) -> pd.DataFrame:
        """Make the table that `predict` returns."""
        data = self.experiment.data
        columns = {"bag": self.new.bag_ids, "labels": joined_names(data, self.predicted)}
        for name, probabilities in zip(data.label_names, self.probabilities.T, strict=True):
            columns[f"{name} (probability)" if name in _OWN_COLUMNS else name] = probabilities
        table = pd.DataFrame(columns).assign(certainty=self.certainty, unusual=self.unusual)
        if promise:
            table["accepted"] = joined_names(data, promise.accepted)
        return table.iloc[self.order].reset_index(drop=True)

    def beside_labels(self, data: Dataset, promise: Promise | None) -> Dataset:
        """Give `data` with a model's labels: the accepted ones, or all if none are promised."""
        given = self.predicted if promise is None else promise.accepted
        names = np.array(data.label_names, object)
        rows = zip(self.new.bag_ids, given, strict=True)
        return data.relabelled({bag_id: names[row] for bag_id, row in rows if row.any()}, MODEL)

    @property
    def _classifier(self) -> BaseEstimator:
        return getattr(self.model.estimator_, "best_estimator_", self.model.estimator_)

    @property
    def neighbors_vote(self) -> bool:
        return hasattr(steps_of(self._classifier)[-1], "score_graph")

    def neighbors(self, bag: int) -> list[tuple[int, float]]:
        """List training bags and distances: the model's references, or else the nearest bags."""
        nearest, row = self.nearest, bag
        if self.neighbors_vote:
            *transformers, classifier = steps_of(self._classifier)
            query = transformed(transformers, as_bags([self.bags[bag]]))
            nearest, row = classifier.search_.graph(query).references, 0
        return list(
            zip(nearest.indices[row].tolist(), nearest.distances[row].tolist(), strict=True)
        )

    def instance_scores(self, bag: int) -> Floats:
        """Score each instance of a new bag for each label."""
        return stacked_instance_scores(
            self.model, self.experiment.prepared().whole([self.new.bags[bag]])
        )


def fixed_by(new: Dataset, settings: Mapping[str, object]) -> list[str]:
    """List what a choice must leave as it is: the settings given, and bags that have no sources."""
    given = [name for name, value in settings.items() if value is not None]
    return given if new.generator and new.media.sources else [*given, "generator"]


def predict_new_bags(labeller: Labeller, new: Dataset, notices: Sequence[str] = ()) -> Predictions:
    """Fit the labeller, and answer for `new`, which has the features of its set."""
    experiment, entry = labeller.experiment, labeller.entry
    if labeller.n_candidates > 1 and new.generator and new.media.sources:
        new = with_generator(new, experiment.data.generator, experiment.workspace)
    data, kind, space = experiment.data, experiment.settings.distance, experiment.space()
    model = cached_model(experiment, entry)
    bags, scores, nearest = experiment.prepared().transform(new.bags), [], []
    for start in steps(range(0, len(bags), _BAGS_AT_ONCE), "Labelling the bags"):
        some = as_bags(bags[start : start + _BAGS_AT_ONCE])
        scores.append(entry.run(model.decision_function, some))
        nearest.append(nearest_among(some, space.bags, min(_NEAREST_KEPT, len(data)), kind))
    every_score = np.vstack(scores)
    # Zeros are ordinary values, except as counts of words or where only a direction matters.
    zero_is_nothing = new.media.holds_words or experiment.settings.scaling == "unit"
    blank = np.array([zero_is_nothing and not bag.any() for bag in new.bags])
    return Predictions(
        labeller,
        model,
        new,
        bags,
        np.where(blank[:, None], data.labels.mean(axis=0), model.probabilities_of(every_score)),
        model.decide(every_score) & ~blank[:, None],
        Nearest(
            np.vstack([part.indices for part in nearest]),
            np.vstack([part.distances for part in nearest]),
        ),
        _reach(experiment),
        blank,
        notices,
    )


def _reach(experiment: Experiment) -> float:
    """Give the farthest that any training bag is from its nearest.

    A new bag comes from a new group, so a bag's own group and copies do not count as near.
    """
    n, groups = len(experiment.data), experiment.units
    count = min(int(np.bincount(groups).max()), _LARGEST_GROUP, n - 1)
    with experiment.running() as space:
        lists = space.lists(experiment.settings.distance, count, n)[0]
    is_other = groups[lists.indices[:, :count]] != groups[:, None]
    is_other[:, -1] = True
    return float(lists.distances[np.arange(n), is_other.argmax(axis=1)].max())
