"""Choosing the model that labels, by cross-validation on the labelled bags."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from itertools import chain, combinations_with_replacement, product, starmap
from typing import Any, NamedTuple

import numpy as np

from miml_core import __version__
from miml_core._runtime.errors import MIMLError
from miml_core._runtime.keys import key_of
from miml_core._runtime.progress import steps
from miml_core._runtime.workspace import Workspace
from miml_core.datasets.bags import Indices
from miml_core.datasets.choices import QUICK_GENERATORS
from miml_core.datasets.dataset import Dataset
from miml_core.datasets.splitting import indivisible_units
from miml_core.datasets.summarizing import trial_summary
from miml_core.evaluation.comparison import Comparison
from miml_core.evaluation.entries import Algorithm, Entry, make_entry
from miml_core.evaluation.experiment import Experiment, Overrides
from miml_core.labelling.labeller import Labeller, calibrated_entry
from miml_core.labelling.readiness import FEWEST_LABELLED
from miml_core.media.bagging import generators_for, rebag
from miml_core.media.pretrained import model_of
from miml_core.models.ranking import average_precision
from miml_core.models.registry import AUTO, is_name

# With the most labelled bags on which each is quick. The first wins a tie.
_ALGORITHMS = {"set-kernel": 3000, "pooled-logistic": np.inf, "miml-knn": np.inf}
_SCALINGS = ("standard", "cosine")
_FOLDS, _MOST_BAGS = 5, 300


def labeller_for(
    experiment: Experiment,
    algorithm: Algorithm | None = None,
    parameters: Overrides | None = None,
    fixed: Collection[str] = (),
) -> Labeller:
    """Take the algorithm that is named, or the one saved with the set, or the best quick one.

    `fixed` names what the user has settled, of "scaling", "distance" and "generator".
    """
    if algorithm is None:
        algorithm = experiment.data.presets.algorithm or AUTO
        if algorithm != AUTO and not is_name(algorithm):  # a file never makes us load code
            raise MIMLError(
                f"{experiment.data.name} was saved for the algorithm {algorithm!r}, which is none "
                "of ours. If it is yours and you trust it, name it as the algorithm."
            )
    if algorithm == AUTO:
        return _choose(experiment, parameters or {}, fixed)
    entry = calibrated_entry(experiment, algorithm, parameters)
    return Labeller(experiment, entry, [(experiment, entry)] * len(experiment.splits))


def first_guess(experiment: Experiment) -> Labeller:
    """Take the first of the models that "auto" tries, to answer with until it has chosen."""
    name = _candidates(experiment, {}, ())[0].algorithm
    return labeller_for(experiment, name, {"calibrated": {"decide_by": "auto"}})


def with_generator(data: Dataset, generator: str | None, workspace: Workspace) -> Dataset:
    """Give the same set under its own name, with this generator's bags."""
    if generator is None or generator == data.generator:
        return data
    key = key_of("rebagged", generator, data.generator_options, data.media.sources)
    with workspace.active():
        rebagged = workspace.cached(key, partial(rebag, data, generator))
    fields: dict[str, Any] = rebagged.media.fields() | {"instance_labels": None}
    presets = replace(data.presets, scaling=rebagged.presets.scaling, parameters={})
    return replace(
        data,
        bags=rebagged.bags,
        feature_names=rebagged.feature_names,
        generator=generator,
        generator_options=rebagged.generator_options,
        presets=presets,
        **fields,
    )


def with_choices_saved(data: Dataset, experiment: Experiment, entry: Entry) -> Dataset:
    """Give `data` this model's kind of bags, and the presets that make this model again."""
    settings = experiment.settings
    if not isinstance(settings.distance, str):
        raise MIMLError(
            f"A set holds no code, so it cannot be saved with the distance {settings.distance}. "
            "Choose one of ours, or name yours each time that you predict."
        )
    data = with_generator(data, experiment.data.generator, experiment.workspace)
    kept = data.presets.parameters if settings.scaling == data.presets.scaling else {}
    presets = replace(
        data.presets,
        scaling=settings.scaling,
        distance=settings.distance,
        split=settings.split or data.presets.split,
        parameters={**kept, **entry.values},
        algorithm=entry.name,
        seed=settings.seed,
        summarize=settings.summarize,
        dimensions=settings.dimensions,
        release=__version__,
    )
    return replace(data, presets=presets)


class _ModelChoice(NamedTuple):
    generator: str | None
    scaling: str
    algorithm: str

    def applied_to(self, experiment: Experiment) -> Experiment:
        data = with_generator(experiment.data, self.generator, experiment.workspace)
        return experiment.changed(data=data, scaling=self.scaling)


def _choose(experiment: Experiment, parameters: Overrides, fixed: Collection[str]) -> Labeller:
    """Choose a model among all labelled bags, and for each fold one that never saw that fold."""
    data, split = experiment.data, experiment.inner_split
    groups = experiment.groups_of(np.arange(len(data))) if split == "grouped" else None
    n_folds = min(_FOLDS, int(indivisible_units(experiment.copies, groups).max()) + 1)
    experiment = experiment.changed(folds=max(2, n_folds), split=split, repeats=1)
    candidates = _candidates(experiment, parameters, fixed)
    # A choice that cannot be tested is not rebagged.
    if n_folds < 3 or len(data) < FEWEST_LABELLED or len(candidates) == 1:
        candidates, winners = candidates[:1], [0] * (len(experiment.splits) + 1)
    else:
        trial, fold_of_bag = _trial(experiment)
        precisions = [
            _inner_precisions(choice.applied_to(trial), choice.algorithm, parameters, fold_of_bag)
            for choice in steps(candidates, "Choosing a model")
        ]
        winners = np.argmax(precisions, axis=0).tolist()
    rule = {"decide_by": "auto", **parameters.get("calibrated", {})}
    parameters, models = {**parameters, "calibrated": rule}, {}
    for winner in set(winners):
        choice = candidates[winner]
        changed = choice.applied_to(experiment)
        models[winner] = changed, calibrated_entry(changed, choice.algorithm, parameters)
    *on_folds, overall = (models[winner] for winner in winners)
    return Labeller(*overall, on_folds, len(candidates))


def _candidates(
    experiment: Experiment, parameters: Overrides, fixed: Collection[str]
) -> list[_ModelChoice]:
    data, scaling = experiment.data, experiment.settings.scaling
    quick = [name for name, most in _ALGORITHMS.items() if len(data) <= most]
    # A distance or a parameter that the user gave is meant to be used.
    meant = [name for name in _ALGORITHMS if parameters.get(name)]
    algorithms = meant or (["miml-knn"] if "distance" in fixed else quick)
    generators = [data.generator]
    # On a few bags a grid of colors can beat a pretrained model, but only by luck.
    if data.generator and "generator" not in fixed and not model_of(data.generator):
        generators += [name for name in QUICK_GENERATORS if name in generators_for(data)]
    scalings = [scaling] if "scaling" in fixed or data.media.holds_words else [scaling, *_SCALINGS]
    # Which bags are best differs little between algorithms, so the first one judges the others.
    combinations = chain(
        product(generators[:1], scalings, algorithms), product(generators, scalings, algorithms[:1])
    )
    return list(dict.fromkeys(starmap(_ModelChoice, combinations)))


def _trial(experiment: Experiment) -> tuple[Experiment, Indices]:
    """Take some bags, with splits that test each fold and each two. Also give the bags' folds."""
    random, n_folds = np.random.default_rng(experiment.settings.seed), len(experiment.splits)
    fold_of_bag = np.full(len(experiment.data), -1)
    for fold, split in enumerate(experiment.splits):
        fold_of_bag[random.permutation(split.test)[: _MOST_BAGS // n_folds]] = fold
    bags = np.flatnonzero(fold_of_bag >= 0)
    data, fold_of_bag = experiment.data.subset(bags), fold_of_bag[bags]
    tested = (np.isin(fold_of_bag, two) for two in combinations_with_replacement(range(n_folds), 2))
    splits = [(~is_tested, is_tested) for is_tested in tested]
    most = experiment.settings.summarize or trial_summary(data.bags)
    trial = experiment.changed(data=data, folds=splits, split=None, groups=None, summarize=most)
    return trial, fold_of_bag


def _inner_precisions(
    trial: Experiment, algorithm: str, parameters: Overrides, fold_of_bag: Indices
) -> list[float]:
    """Cross-validate average precision among the bags outside each fold, and last among all.

    A model that never saw folds j and k scores j's bags for the choice without k, and k's for that
    without j. So five folds need 15 fits in all.
    """
    labels, n_folds = trial.data.labels, fold_of_bag.max() + 1
    scores = np.zeros((n_folds + 1, *labels.shape))
    for result in Comparison(trial).complete([make_entry(trial, algorithm, parameters)]):
        tested = np.unique(fold_of_bag[result.bags])
        for without in tested if len(tested) == 2 else [n_folds]:
            scores[without, result.bags] = result.scores
    return [
        average_precision(labels[fold_of_bag != fold], scores[fold, fold_of_bag != fold])
        for fold in range(n_folds + 1)
    ]
