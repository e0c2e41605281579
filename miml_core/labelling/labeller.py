"""The model that labels new bags, and how it does on bags that it never saw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import pandas as pd

from miml_core import __version__
from miml_core._runtime.errors import MIMLError
from miml_core._runtime.parallel import in_threads
from miml_core.datasets.dataset import Dataset
from miml_core.evaluation.comparison import Comparison
from miml_core.evaluation.entries import Algorithm, Entry, build_step, make_entry
from miml_core.evaluation.experiment import Experiment, Overrides
from miml_core.evaluation.fold_results import FoldResult, pooled, pooled_label_report
from miml_core.models.measures import evaluate
from miml_core.models.registry import owners_in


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
        works = [
            partial(Comparison(experiment).outcome, entry, fold)
            for fold, (experiment, entry) in enumerate(self.on_folds)
        ]
        results = in_threads(works, "Cross-validating")
        return [replace(result, entry=self.entry) for result in results]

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

    @property
    def is_tested(self) -> bool:
        return "fault" in vars(self)

    def label_report(self) -> pd.DataFrame:
        """Give each label's precision and recall on the held-out bags."""
        return pooled_label_report(self.held_out, self.experiment.data.label_names)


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
