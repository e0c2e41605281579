"""The model that labels new bags, and how it does on bags that it never saw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from miml_core import __version__
from miml_core._runtime.errors import MIMLError
from miml_core._runtime.parallel import in_threads
from miml_core._runtime.progress import steps
from miml_core.datasets.dataset import Dataset
from miml_core.evaluation.comparison import Comparison
from miml_core.evaluation.entries import Algorithm, Entry, build_step, make_entry
from miml_core.evaluation.experiment import Experiment, Overrides
from miml_core.evaluation.fold_results import FoldResult, pooled, pooled_label_report
from miml_core.models.measures import evaluate
from miml_core.models.registry import owners_in

_CURVE_SHARES = (0.25, 0.5, 0.75, 1.0)
_FEWEST_TRAINING_BAGS = 4


@dataclass(frozen=True)
class Labeller:
    """A labeller is a calibrated `entry`, to be fitted to the labelled bags of `experiment`.

    `on_folds` has what stands in for it on each of the experiment's folds. If it was chosen among
    `n_candidates` models, that is the choice that was made without the fold's test bags.
    """

    experiment: Experiment
    entry: Entry
    on_folds: Sequence[tuple[Experiment, Entry]]
    n_candidates: int = 1

    @cached_property
    def held_out(self) -> list[FoldResult]:
        """Its answers for each fold's test bags."""
        return [replace(result, entry=self.entry) for result in _fold_results(self.on_folds)]

    @cached_property
    def quality(self) -> dict[str, float]:
        """Every measure, over all held-out bags together."""
        return evaluate(*pooled(self.held_out, "labels", "probabilities", "predicted"))

    @cached_property
    def fault(self) -> str:
        """Why it cannot be tested, such as a fold with nothing to learn; empty if it can."""
        try:
            _ = self.held_out
        except MIMLError as error:
            return f"Its quality cannot be measured on so few labelled bags. {error}"
        return ""

    def test(self, with_curve: bool = False) -> None:
        """Do the long work now, so that the figures are at hand when they are read."""
        if not self.fault:
            _ = self.quality
            if with_curve:
                _ = self.learning_curve

    @property
    def is_tested(self) -> bool:
        return "quality" in vars(self)

    def label_report(self) -> pd.DataFrame:
        """Give each label's precision and recall on the held-out bags."""
        return pooled_label_report(self.held_out, self.experiment.data.label_names)

    @cached_property
    def learning_curve(self) -> pd.DataFrame:
        """Held-out `average_precision` by the number of training `bags`, with its standard `error`.

        The calibration is left out, since it never changes the order of a bag's labels.
        """
        most = max(len(split.train) for split in self.experiment.splits)
        sizes = {max(_FEWEST_TRAINING_BAGS, round(share * most)) for share in _CURVE_SHARES}
        rows = []
        for size in steps(sorted(sizes), "Learning from fewer bags"):
            fewer = [_smaller(experiment, entry, size) for experiment, entry in self.on_folds]
            try:
                results = _fold_results(fewer)
            except MIMLError:  # too few bags for this algorithm
                continue
            precisions = pd.Series([result.measures["average_precision"] for result in results])
            bags = np.mean([len(split.train) for split in fewer[0][0].splits])
            rows.append((round(bags), precisions.mean(), precisions.sem()))
        return pd.DataFrame(rows, columns=["bags", "average_precision", "error"])


def _fold_results(on_folds: Sequence[tuple[Experiment, Entry]]) -> list[FoldResult]:
    works = [
        partial(Comparison(experiment).outcome, entry, fold)
        for fold, (experiment, entry) in enumerate(on_folds)
    ]
    return in_threads(works, "Cross-validating")


def _smaller(experiment: Experiment, entry: Entry, size: int) -> tuple[Experiment, Entry]:
    """Keep `size` training bags, with the counts of neighbors that a set of that size has."""
    fewer = experiment.changed(training_size=size)
    if not entry.values:
        return fewer, entry
    parameters = {}
    for owner, values in entry.values.items():
        usual = experiment.values(owner)
        given = {name: value for name, value in values.items() if value != usual[name]}
        parameters[owner] = experiment.values(owner, {owner: given}, fewer.fewest_training_bags)
    return fewer, make_entry(fewer, entry.name.removesuffix("+calibrated"), parameters)


def calibrated_entry(
    experiment: Experiment, algorithm: Algorithm, parameters: Overrides | None = None
) -> Entry:
    """Make an algorithm's entry, and calibrate it unless it is already."""
    if isinstance(algorithm, str):
        name = "+".join(dict.fromkeys([*owners_in(algorithm), "calibrated"]))
        return make_entry(experiment, name, parameters)
    if not hasattr(algorithm, "probabilities_of"):
        calibration = build_step(experiment, "calibrated")
        algorithm = calibration.set_params(estimator=make_entry(experiment, algorithm).estimator)
    return make_entry(experiment, algorithm)


def release_note(data: Dataset) -> str:
    """Say that a saved model's answers may have changed; "" under the release that saved it."""
    if data.presets.release in ("", __version__):
        return ""
    return (
        f"This model was saved by release {data.presets.release}, and is fitted again by release "
        f"{__version__}, so its answers may differ from those that it gave then."
    )
