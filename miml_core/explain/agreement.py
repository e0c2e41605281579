"""How well each side's neighbors agree with the test bags' labels, over every fold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from miml_core._runtime.parallel import over_folds
from miml_core.evaluation.fold_results import FoldResult, pooled
from miml_core.evaluation.statistics.significance import significance_tests
from miml_core.explain.side_by_side import SideBySide
from miml_core.models.measures import evaluate


@dataclass(frozen=True)
class FoldAgreement:
    """This is what an `Agreement` needs of one fold. It is small, where the fitted sides are not.

    Attributes
    ----------
    fold : int
        The fold, from 0.
    figures : dict
        By side, its `SideBySide.agreement`.
    results : list of FoldResult
        Each side's answers for the test bags, under the side's title.
    shared : float
        The share of the references that both sides have.
    """

    fold: int
    figures: dict[str, dict[str, float]]
    results: list[FoldResult]
    shared: float

    @classmethod
    def of(cls, side_by_side: SideBySide) -> "FoldAgreement":
        experiment, fold, test = side_by_side.experiment, side_by_side.fold, side_by_side.test
        labels = experiment.data.labels[test]
        results = [
            FoldResult(
                replace(side.entry, name=title),
                fold,
                labels,
                side.scores,
                side.predicted,
                evaluate(labels, side.scores, side.predicted),
                train_seconds=np.nan,
                test_seconds=np.nan,
                bags=test,
                units=experiment.units[test],
                repeat=experiment.splits[fold].repeat,
            )
            for title, side in side_by_side.sides.items()
        ]
        figures = {title: side_by_side.agreement(title) for title in side_by_side.sides}
        return cls(fold, figures, results, float(side_by_side.shared_references().mean()))


@dataclass(frozen=True)
class Agreement:
    """An agreement sums up the finished `folds` of the experiment that `view` is a fold of."""

    side_by_side: SideBySide
    folds: Sequence[FoldAgreement]

    @property
    def is_complete(self) -> bool:
        return len(self.folds) == len(self.side_by_side.experiment.splits)

    @property
    def _results(self) -> list[FoldResult]:
        return [result for fold in self.folds for result in fold.results]

    @property
    def n_bags(self) -> int:
        return len(np.unique(pooled(self._results, "bags")))

    @property
    def shared(self) -> float:
        return float(np.mean([fold.shared for fold in self.folds]))

    def of_side(self, side: str) -> dict[str, float]:
        """Give the mean over the folds of each of a side's figures."""
        return dict(pd.DataFrame(fold.figures.get(side, {}) for fold in self.folds).mean())

    @property
    def measure(self) -> str:
        """The measure that the sides are tested by. Average precision needs labels to rank."""
        precisions = [result.measures["average_precision"] for result in self._results]
        return "macro_auc" if np.isnan(precisions).all() else "average_precision"

    def test(self) -> pd.DataFrame:
        """Test the right side against the left: one row of `significance_tests`, or none."""
        left, *right = self.side_by_side.sides
        experiment = self.side_by_side.experiment
        return significance_tests(
            self._results,
            dict.fromkeys(right, left),
            self.measure,
            len(experiment.data),
            experiment.settings.seed,
        )


def growing_agreement(side_by_side: SideBySide) -> Iterator[Agreement]:
    """Yield the agreement after each fold, starting with the one that is fitted already."""

    def measure(fold: int) -> FoldAgreement:
        return FoldAgreement.of(side_by_side.on_fold(fold))

    done = [FoldAgreement.of(side_by_side)]
    yield Agreement(side_by_side, done)
    folds = range(len(side_by_side.experiment.splits))
    others = [partial(measure, fold) for fold in folds if fold != side_by_side.fold]
    for agreement in over_folds(others, "Fitting both sides"):
        done = sorted([*done, agreement], key=lambda finished: finished.fold)
        yield Agreement(side_by_side, done)


def whole_agreement(side_by_side: SideBySide) -> Agreement:
    """Give the agreement over all folds."""
    return list(growing_agreement(side_by_side))[-1]
