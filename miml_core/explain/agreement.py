"""How well each side's neighbors agree with the test bags' labels, over every fold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from miml_core._runtime.parallel import over_folds
from miml_core.evaluation.fold_results import FoldResult
from miml_core.evaluation.measures import evaluate
from miml_core.evaluation.statistics.significance import significance_tests
from miml_core.explain.side_by_side import SideBySide


@dataclass(frozen=True)
class FoldAgreement:
    """What the headline needs of one fold. It is small, where the fold's fitted sides are not.

    Attributes:
        figures: by side, its `SideBySide.agreement`.
        outcomes: by side, its answers for the test bags.
        shared: the share of the references that both sides have.
    """

    figures: dict[str, dict[str, float]]
    outcomes: dict[str, FoldResult]
    shared: float

    @classmethod
    def of(cls, view: SideBySide) -> "FoldAgreement":
        labels, outcomes = view.data.labels[view.test], {}
        for title, side in view.sides.items():
            outcomes[title] = FoldResult(
                entry=replace(side.entry, name=title),
                fold=view.fold,
                labels=labels,
                scores=side.scores,
                predicted=side.predicted,
                measures=evaluate(labels, side.scores, side.predicted),
                train_seconds=np.nan,
                test_seconds=np.nan,
                bags=view.test,
                units=view.experiment.units[view.test],
                repeat=view.experiment.splits[view.fold].repeat,
            )
        figures = {title: view.agreement(title) for title in view.sides}
        return cls(figures, outcomes, float(view.shared_references().mean()))


@dataclass(frozen=True)
class Agreement:
    """The `folds` that are finished, of the experiment that `view` shows one fold of."""

    view: SideBySide
    folds: Sequence[FoldAgreement]

    @property
    def is_complete(self) -> bool:
        return len(self.folds) == len(self.view.experiment.splits)

    @property
    def _outcomes(self) -> list[FoldResult]:
        return [outcome for fold in self.folds for outcome in fold.outcomes.values()]

    @property
    def n_bags(self) -> int:
        return len(np.unique(np.concatenate([outcome.bags for outcome in self._outcomes])))

    @property
    def shared(self) -> float:
        return float(np.mean([fold.shared for fold in self.folds]))

    def of_side(self, side: str) -> dict[str, float]:
        """Give the mean over the folds of each figure, as Compare does."""
        by_fold = pd.DataFrame(fold.figures.get(side, {}) for fold in self.folds)
        return {str(name): float(mean) for name, mean in by_fold.mean().items()}

    @property
    def measure(self) -> str:
        """Name what the sides are tested by. Average precision needs labels to rank."""
        is_ranked = any(np.isfinite(one.measures["average_precision"]) for one in self._outcomes)
        return "average_precision" if is_ranked else "macro_auc"

    def test(self) -> pd.DataFrame:
        """Test the right side against the left: one row of `significance_tests`, or none."""
        left, *right = self.view.sides
        experiment, baselines = self.view.experiment, dict.fromkeys(right, left)
        return significance_tests(
            self._outcomes, baselines, self.measure, len(experiment.data), experiment.settings.seed
        )


def growing_agreement(view: SideBySide) -> Iterator[Agreement]:
    """Yield the agreement after each fold, starting with the fold of `view`."""

    def measure(fold: int) -> tuple[int, FoldAgreement]:
        return fold, FoldAgreement.of(view.on_fold(fold))

    done = {view.fold: FoldAgreement.of(view)}
    yield Agreement(view, list(done.values()))
    others = [fold for fold in range(len(view.experiment.splits)) if fold != view.fold]
    for fold, found in over_folds(
        [partial(measure, fold) for fold in others], "Fitting both sides"
    ):
        done[fold] = found
        yield Agreement(view, [done[fold] for fold in sorted(done)])


def whole_agreement(view: SideBySide) -> Agreement:
    return list(growing_agreement(view))[-1]
