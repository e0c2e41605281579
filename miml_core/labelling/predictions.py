"""Labelling new bags with a model that is fitted to a whole set."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.keys import key_of
from miml_core._runtime.progress import Progress, silent, steps, watching
from miml_core.datasets.bags import Bags, Bools, Floats, as_bags, require_same_features
from miml_core.datasets.dataset import Dataset
from miml_core.evaluation.comparison import fitted_on
from miml_core.evaluation.entries import Entry, build_step, make_entry
from miml_core.evaluation.experiment import Experiment, Overrides
from miml_core.explain.prediction import explain_prediction
from miml_core.io.findings import Findings
from miml_core.io.new_bags import fitted_to
from miml_core.io.options import ReadOptions
from miml_core.models.instance_scores import stacked_instance_scores
from miml_core.models.pipelines import steps_of
from miml_core.models.registry import DEFAULT_LABELLER, is_name, owners_in
from miml_core.neighbors.search import Nearest, nearest_among

_BAGS_AT_ONCE = 1000
_NEAREST_KEPT = 10
_OWN_COLUMNS = ("bag", "labels", "certainty", "unusual")


def labelling_experiment(data: Dataset, seed: int | None = None, **settings: Any) -> Experiment:
    """Its folds give the quality. Inner folds are small, so r and c shrink as on the pages."""
    return Experiment(
        data, seed=data.presets.seed if seed is None else seed, fit_to_size=True, **settings
    )


def calibrated_entry(
    experiment: Experiment, algorithm: Any = None, parameters: Overrides | None = None
) -> Entry:
    """By default the algorithm that was saved with the set. A file never makes us load code."""
    if algorithm is None:
        algorithm = experiment.data.presets.algorithm or DEFAULT_LABELLER
        if not is_name(algorithm):
            raise MIMLError(
                f"{experiment.data.name} was saved for the algorithm {algorithm!r}, which is none "
                "of ours. If it is yours and you trust it, name it as the algorithm."
            )
    if isinstance(algorithm, str):
        name = "+".join(dict.fromkeys([*owners_in(algorithm), "calibrated"]))
        return make_entry(experiment, name, parameters)
    if not hasattr(algorithm, "probabilities_of"):
        calibration = build_step(experiment, "calibrated", experiment.values("calibrated"))
        algorithm = calibration.set_params(estimator=make_entry(experiment, algorithm).estimator)
    return make_entry(experiment, algorithm)


def with_choices_saved(data: Dataset, experiment: Experiment, entry: Entry) -> Dataset:
    """`data`, with presets that label new bags as `entry` does in this experiment."""
    now = experiment.settings
    if not isinstance(now.distance, str):
        raise MIMLError(
            f"A set holds no code, so it cannot be saved with the distance {now.distance}. Choose "
            "one of ours, or name yours each time that you predict."
        )
    kept = data.presets.parameters if now.scaling == data.presets.scaling else {}
    presets = replace(
        data.presets,
        scaling=now.scaling,
        distance=now.distance,
        split=now.split or data.presets.split,
        parameters={**kept, **entry.values},
        algorithm=entry.name,
        seed=now.seed,
        summarize=now.summarize,
        dimensions=now.dimensions,
    )
    return replace(data, presets=presets)


def unlabelled_part(data: Dataset) -> Dataset:
    if not data.n_unlabelled:
        raise MIMLError(f"Every bag of {data.name} has its labels. Give new bags to label.")
    return data.subset(np.flatnonzero(~data.labelled))


def as_new_bags(new: Any, data: Dataset) -> tuple[Dataset, list[str]]:
    """Give a Dataset or plain bags the features of `data`; also the notices that this raises."""
    if not isinstance(new, Dataset):
        require_same_features(bags := as_bags(new), data.n_features)
        nothing = np.zeros((len(bags), 1), bool)
        new = Dataset(
            bags, nothing, name="new", feature_names=data.feature_names, labelled=nothing[:, 0]
        )
    findings = Findings(ReadOptions())
    return fitted_to(new, data, findings), findings.notices


@dataclass(frozen=True)
class Predictions:
    """`bags` are `new`'s, scaled as the training bags were, and `nearest` are among those.

    `reach` is the farthest that any training bag is from its nearest other. A bag that is `blank`
    holds nothing to go by, like a text without a known word. `notices` came up in making the bags.
    """

    experiment: Experiment
    model: Any
    new: Dataset
    bags: Bags
    probabilities: Floats
    predicted: Bools
    nearest: Nearest
    reach: float
    blank: Bools
    notices: Sequence[str] = ()

    @property
    def caution(self) -> str:
        """Why no prediction is to be trusted; empty if the model has learned something."""
        return (not self.model.beats_prior_) * (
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
        return chances.min(axis=1) * ~self.blank

    @property
    def order(self) -> list[int]:
        """Least certain first."""
        return np.argsort(self.certainty, kind="stable").tolist()

    def table(self) -> pd.DataFrame:
        names = np.array(self.experiment.data.label_names, object)
        titles = [f"{name} (probability)" if name in _OWN_COLUMNS else name for name in names]
        first = {
            "bag": self.new.bag_ids,
            "labels": ["; ".join(names[row]) for row in self.predicted],
        }
        last = {"certainty": self.certainty, "unusual": self.unusual}
        parts = (
            pd.DataFrame(first),
            pd.DataFrame(self.probabilities, columns=titles),
            pd.DataFrame(last),
        )
        return pd.concat(parts, axis="columns").iloc[self.order].reset_index(drop=True)

    @property
    def _classifier(self) -> Any:
        return getattr(self.model.estimator_, "best_estimator_", self.model.estimator_)

    @property
    def neighbors_vote(self) -> bool:
        return hasattr(steps_of(self._classifier)[-1], "score_graph")

    def neighbors(self, bag: int) -> list[tuple[int, float]]:
        """Training bags and distances: the model's references if it has any, else the nearest."""
        if not self.neighbors_vote:
            found = self.nearest.indices[bag], self.nearest.distances[bag]
        else:
            own = explain_prediction(self._classifier, self.bags[bag]).neighbors
            own = own.dropna(subset="reference_rank")
            found = own["bag"], own["distance"]
        return list(zip(found[0].tolist(), found[1].tolist(), strict=True))

    def instance_scores(self, bag: int) -> Floats:
        return stacked_instance_scores(
            self.model, self.experiment.prepared().whole([self.new.bags[bag]])
        )


def label_bags(
    experiment: Experiment, entry: Entry, new: Dataset, notices: Sequence[str] = ()
) -> Predictions:
    data, kind, space = experiment.data, experiment.settings.distance, experiment.space()
    fit = partial(entry.run, fitted_on, experiment, entry.estimator)
    model = experiment.workspace.cached(key_of(experiment.space_key, "whole", entry.key), fit)
    bags, scores, nearest = experiment.prepared().transform(new.bags), [], []
    for start in steps(range(0, len(bags), _BAGS_AT_ONCE), "Labelling the bags"):
        some = as_bags(bags[start : start + _BAGS_AT_ONCE])
        scores.append(entry.run(model.decision_function, some))
        nearest.append(nearest_among(some, space.bags, min(_NEAREST_KEPT, len(data)), kind))
    every_score = np.vstack(scores)
    with experiment.running():
        farthest = float(space.lists(kind, 1, len(data))[0].distances[:, 0].max())
    # Zeros are ordinary values, except as counts of words or where only a direction matters.
    zero_is_nothing = new.media.holds_words or experiment.settings.scaling == "unit"
    blank = np.array([zero_is_nothing and not bag.any() for bag in new.bags])
    return Predictions(
        experiment,
        model,
        new,
        bags,
        np.where(blank[:, None], data.labels.mean(axis=0), model.probabilities_of(every_score)),
        model.decide(every_score) & ~blank[:, None],
        Nearest(np.vstack([n.indices for n in nearest]), np.vstack([n.distances for n in nearest])),
        farthest,
        blank,
        notices,
    )


def predict(
    data: Dataset,
    new: Any = None,
    algorithm: Any = None,
    *,
    parameters: Overrides | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> pd.DataFrame:
    """Fit to all labelled bags of a set, and label new ones: one row per bag, least certain first.

    Args:
        data: the training set. New bags go through its scaling.
        new: a Dataset, such as `read_dataset(path, like=data)` gives, or a list of (instances,
            features) arrays. By default, the unlabelled bags of `data`.
        algorithm: a name or an estimator, which is then calibrated. By default the one in the
            set's presets, or else "miml-knn".
        parameters, progress, **settings: as for `compare`.

    Returns:
        `bag`; `labels`, joined by "; "; a probability per label; `certainty`, the chance that the
        bag's most doubtful answer is right; and `unusual`, if it is farther from every training bag
        than any of those is from its nearest. A text without a known word is unusual too: it gets
        no labels, each label's frequency as its probability, and a certainty of 0. A UserWarning
        says so if the model is no better than the label prior.

    Example:
        >>> from miml_core import load_dataset
        >>> data = load_dataset("outfits")
        >>> rows = predict(data.subset(range(300)), data.subset([900, 901]), "mimlrbf")
        >>> sorted(rows["bag"]), rows.shape
        (['901', '902'], (2, 12))
    """
    with watching(progress):
        new, notices = (unlabelled_part(data), []) if new is None else as_new_bags(new, data)
        experiment = labelling_experiment(data, **settings)
        found = label_bags(experiment, calibrated_entry(experiment, algorithm, parameters), new)
    for warning in filter(None, [found.caution, *notices]):
        warnings.warn(warning, UserWarning, stacklevel=2)
    return found.table()
