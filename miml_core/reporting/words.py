"""What a result is of, and what to make of it, in words."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from miml_core.datasets.dataset import Dataset
from miml_core.datasets.splitting import HOLDOUT_SHARE, ListedFolds
from miml_core.evaluation.experiment import Experiment
from miml_core.evaluation.measures import MEASURES
from miml_core.evaluation.protocol.folds import default_split
from miml_core.models.registry import owner_title, parameter_of, title_of
from miml_core.reporting.numbers import counted, plus_minus

if TYPE_CHECKING:  # the sidebar needs this module before scikit-learn has loaded
    from miml_core.evaluation.entries import Entry
    from miml_core.evaluation.fold_results import FoldResult
    from miml_core.evaluation.sweeps import Sweep


# An algorithm has "distance" among its parameters only if it ignores the experiment's.
_OWN_DISTANCE = "its own bag distance"


def describe_folds(data: Dataset, folds: Any, split: str | None = None, repeats: int = 1) -> str:
    if isinstance(folds, ListedFolds):
        return f"{counted(len(folds.pairs), 'fold')} from {Path(folds.source).name}"
    if folds == "published" and data.folds is not None:
        count = data.folds.max() + 1
        return "the published split" if count == 1 else f"{count} published folds"
    kind, again = split or default_split(data), f" repeated {repeats} times" if repeats > 1 else ""
    if folds == "holdout":
        return f"a {'' if kind == 'random' else f'{kind} '}{HOLDOUT_SHARE:.0%} holdout{again}"
    return f"{folds} {kind} folds{again}"


def describe_protocol(experiment: Experiment, swept: Collection[str] = ()) -> str:
    now = experiment.settings
    return (
        f"scaling {now.scaling}, " * ("scaling" not in swept)
        + f"{now.distance} distance, " * ("distance" not in swept)
        + f"{describe_folds(experiment.data, now.folds, now.split, now.repeats)}, seed {now.seed}"
        + f", at most {counted(now.summarize, 'instance')} per bag" * bool(now.summarize)
        + f", at most {counted(now.dimensions, 'dimension')}" * bool(now.dimensions)
    )


def describe_experiment(experiment: Experiment) -> str:
    return f"{experiment.data.name}: {describe_protocol(experiment)}"


def _in_words(owner: str, name: str) -> str:
    if name.startswith(("n_", "max_")):
        return parameter_of(owner, name).title.lower()
    return _OWN_DISTANCE if name == "distance" else name


def describe_parameters(entries: Sequence["Entry"]) -> str:
    """Switches that are off go unmentioned."""
    sentences = {}
    for owner, values in (pair for entry in entries for pair in entry.values.items()):
        told = {name: value for name, value in values.items() if value is not False}
        own = {_in_words(owner, name): value for name, value in told.items()}
        if settings := ", ".join(f"{name} = {v}".replace("_", " ") for name, v in own.items()):
            sentences[owner] = f"{owner_title(owner)}: {settings}."
    if "tuned" in sentences:
        sentences["tuned"] += " A tuned row only starts from these values: each fold picks its own."
    return " ".join(sentences.values())


def in_a_row(words: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def prior_note(failed: Mapping[str, Sequence[str]]) -> str:
    """What `no_better_than_prior` found; empty if nothing."""
    by_measures: dict[str, list[str]] = defaultdict(list)
    for name, measures in failed.items():
        by_measures[in_a_row([MEASURES[one].title for one in measures])].append(title_of(name))
    cases = "; ".join(f"{in_a_row(names)} on {measures}" for measures, names in by_measures.items())
    return f"No better than the label prior, which ignores the bags: {cases}." if cases else ""


def unranked_note(rows: pd.DataFrame) -> str:
    """Empty if every test bag can be ranked. Each bag counts once, whatever the rows repeat."""
    folds = rows.drop_duplicates("fold")
    count = (folds[folds["repeat"] == 1] if "repeat" in folds else folds)["unranked_bags"].sum()
    return bool(count) * (
        "Test bags with no label or every label, left out of one-error, coverage, ranking loss and "
        f"average precision: {count:,}."
    )


def describe_setting(setting: Mapping[str, Any], names: Iterable[str] | None = None) -> str:
    return ", ".join(f"{name} = {setting[name]}" for name in names or setting)


def describe_sweep(sweep: "Sweep") -> str:
    names = sweep.shown_grid["algorithm"] if "algorithm" in sweep.settings else [sweep.entry.name]
    return f"{in_a_row(list(map(title_of, names)))} on {sweep.experiment.data.name}"


def handicap_note(sweep: "Sweep") -> str:
    """What fewer bags or wrong labels mean in this sweep; empty if it has neither."""
    notes = []
    if "training_size" in sweep.settings:
        notes.append("Each smaller training set is a part of the next larger one.")
    if "label_noise" in sweep.settings:
        notes.append(
            "A mislabelled training bag has the labels of another, which may equal its own."
        )
    return " ".join([*notes, "The test bags never change."]) if notes else ""


def nested_note(outcomes: Sequence["FoldResult"], measure: str) -> str:
    values = pd.Series([outcome.measures[measure] for outcome in outcomes])
    picks = Counter(describe_setting(outcome.chosen) for outcome in outcomes)
    (commonest, count), *others = picks.most_common()
    found = f"The folds picked {len(picks)} different settings"
    if not others or others[0][1] < count:
        found = f"Picked most: {commonest}, in {count} of {len(outcomes)}"
    return (
        f"Nested estimate: {plus_minus(values.mean(), values.std())}, with the setting picked "
        f"inside each training fold. {found}."
    )
