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
from miml_core.datasets.bags import Floats, Indices
from miml_core.datasets.choices import QUICK_GENERATORS
from miml_core.datasets.dataset import Dataset
from miml_core.datasets.splitting import whole_units
from miml_core.evaluation.comparison import Comparison
from miml_core.evaluation.entries import Entry, make_entry
from miml_core.evaluation.experiment import Experiment, Overrides
from miml_core.labelling.labeller import Labeller, calibrated_entry
from miml_core.labelling.readiness import FEWEST_LABELLED
from miml_core.media.bagging import generators_for, rebag
from miml_core.models.ranking import average_precision
from miml_core.models.registry import AUTO, is_name

# With the most labelled bags on which each is quick. The first wins a tie.
_ALGORITHMS = {"set-kernel": 3000, "pooled-logistic": np.inf, "miml-knn": np.inf}
_SCALINGS = ("standard", "cosine")
_FOLDS, _MOST_BAGS = 5, 300


def labeller_for(
    experiment: Experiment,
    algorithm: Any = None,
    parameters: Overrides | None = None,
    fixed: Collection[str] = (),
) -> Labeller:
    """The algorithm that is named, or else the one saved with the set, or else the best quick one.

    `fixed` names what the user has settled, of "scaling", "distance" and "generator".
    """
    if algorithm is None:
        algorithm = experiment.data.presets.algorithm or AUTO
        if algorithm != AUTO and not is_name(algorithm):  # a file never makes us load code
            raise MIMLError(
                f"{experiment.data.name} was saved for the algorithm {algorithm!r}, which is none "
                "of ours. If it is yours and you trust it, name it as the algorithm."
            )
    if isinstance(algorithm, str) and algorithm == AUTO:
        return _chosen(experiment, parameters or {}, fixed)
    return Labeller.of(experiment, calibrated_entry(experiment, algorithm, parameters))


def first_guess(experiment: Experiment) -> Labeller:
    """The first of the models that "auto" chooses among, to answer with until it has chosen."""
    name = _candidates(experiment, {}, ())[0].algorithm
    return labeller_for(experiment, name, {"calibrated": {"decide_by": "auto"}})


def with_generator(data: Dataset, generator: str | None, workspace: Workspace) -> Dataset:
    """The same set under its own name, with this generator's bags."""
    if generator is None or generator == data.generator:
        return data
    key = key_of("rebagged", generator, data.generator_options, data.media.sources)
    made = workspace.cached(key, partial(rebag, data, generator))
    fields: dict[str, Any] = made.media.fields() | {"instance_labels": None}
    presets = replace(data.presets, scaling=made.presets.scaling, parameters={})
    return replace(
        data,
        bags=made.bags,
        feature_names=made.feature_names,
        generator=generator,
        generator_options=made.generator_options,
        presets=presets,
        **fields,
    )


def with_choices_saved(data: Dataset, experiment: Experiment, entry: Entry) -> Dataset:
    """`data` with this model's kind of bags, and with presets that make this model again."""
    now = experiment.settings
    if not isinstance(now.distance, str):
        raise MIMLError(
            f"A set holds no code, so it cannot be saved with the distance {now.distance}. "
            "Choose one of ours, or name yours each time that you predict."
        )
    data = with_generator(data, experiment.data.generator, experiment.workspace)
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
        release=__version__,
    )
    return replace(data, presets=presets)


class _Candidate(NamedTuple):
    generator: str | None
    scaling: str | None
    algorithm: str

    def applied_to(self, experiment: Experiment) -> Experiment:
        data = with_generator(experiment.data, self.generator, experiment.workspace)
        return experiment.changed(data=data, scaling=self.scaling)


def _chosen(experiment: Experiment, parameters: Overrides, fixed: Collection[str]) -> Labeller:
    data, split = experiment.data, experiment.inner_split
    groups = experiment.groups_of(np.arange(len(data))) if split == "grouped" else None
    n_folds = min(_FOLDS, int(whole_units(experiment.copies, groups).max()) + 1)
    experiment = experiment.changed(folds=max(2, n_folds), split=split, repeats=1)
    candidates = _candidates(experiment, parameters, fixed)
    # A choice that cannot be tested is not made.
    if n_folds < 3 or len(data) < FEWEST_LABELLED or len(candidates) == 1:
        candidates, winners = candidates[:1], [0] * (len(experiment.splits) + 1)
    else:
        trial, parts = _trial(experiment)
        merits = [
            _merits(one.applied_to(trial), one.algorithm, parameters, parts)
            for one in steps(candidates, "Choosing a model")
        ]
        winners = np.argmax(merits, axis=0).tolist()
    rule = {"decide_by": "auto", **parameters.get("calibrated", {})}
    made = {}
    for winner in set(winners):
        own, name = candidates[winner].applied_to(experiment), candidates[winner].algorithm
        made[winner] = own, calibrated_entry(own, name, {**parameters, "calibrated": rule})
    *on_folds, overall = (made[winner] for winner in winners)
    return Labeller(*overall, on_folds, len(candidates))


def _candidates(
    experiment: Experiment, parameters: Overrides, fixed: Collection[str]
) -> list[_Candidate]:
    data, scaling = experiment.data, experiment.settings.scaling
    quick = [name for name, most in _ALGORITHMS.items() if len(data) <= most]
    # A distance or a parameter that the user gave is meant to be used.
    meant = [name for name in _ALGORITHMS if parameters.get(name)]
    algorithms = meant or (["miml-knn"] if "distance" in fixed else quick)
    generators = [data.generator]
    if data.generator and "generator" not in fixed:
        generators += [name for name in QUICK_GENERATORS if name in generators_for(data)]
    scalings = [scaling] if "scaling" in fixed or data.media.holds_words else [scaling, *_SCALINGS]
    # Which bags are best differs little between algorithms, so the first one judges the others.
    ways = chain(
        product(generators[:1], scalings, algorithms), product(generators, scalings, algorithms[:1])
    )
    return list(dict.fromkeys(starmap(_Candidate, ways)))


def _trial(experiment: Experiment) -> tuple[Experiment, Indices]:
    """Some of the bags, with a split that tests each fold and each two; and those bags' folds."""
    data, parts = experiment.data, np.empty(len(experiment.data), np.intp)
    for fold, split in enumerate(experiment.splits):
        parts[split.test] = fold
    random, n_folds = np.random.default_rng(experiment.settings.seed), len(experiment.splits)
    some = [random.permutation(one.test)[: _MOST_BAGS // n_folds] for one in experiment.splits]
    parts = parts[bags := np.sort(np.concatenate(some))]
    tested = (np.isin(parts, two) for two in combinations_with_replacement(range(n_folds), 2))
    splits = [(np.flatnonzero(~is_tested), np.flatnonzero(is_tested)) for is_tested in tested]
    return experiment.changed(data=data.subset(bags), folds=splits, split=None, groups=None), parts


def _merits(trial: Experiment, algorithm: str, parameters: Overrides, parts: Indices) -> Floats:
    """Average precision by cross-validation among the bags outside each fold, and last among all.

    A model that never saw folds j and k scores j's bags for the choice without k, and k's for that
    without j. So five folds need 15 fits in all.
    """
    labels, n_folds = trial.data.labels, int(parts.max()) + 1
    scores = np.zeros((n_folds + 1, *labels.shape))
    outcomes = Comparison(trial).complete([make_entry(trial, algorithm, parameters)])
    for (j, k), one in zip(combinations_with_replacement(range(n_folds), 2), outcomes, strict=True):
        for without in (j, k) if j < k else (n_folds,):
            scores[without, one.bags] = one.scores
    return np.array(
        [average_precision(labels[parts != k], own[parts != k]) for k, own in enumerate(scores)]
    )
