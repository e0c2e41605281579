"""Both sides' answers and references for the test bags of every fold."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product

import numpy as np
import pandas as pd

from miml_core._runtime.parallel import in_threads
from miml_core.datasets.bags import Indices
from miml_core.evaluation.experiment import Experiment
from miml_core.evaluation.fold_results import FoldResult, pooled
from miml_core.evaluation.statistics.significance import paired_test
from miml_core.explain.shares import shares_table
from miml_core.explain.side_by_side import SideBySide, share_in_common
from miml_core.models.measures import evaluate


@dataclass(frozen=True, kw_only=True)
class SideResult(FoldResult):
    """A fold's result, with each test bag's `references` by their places in the whole set."""

    references: Indices


@dataclass(frozen=True)
class HeldOut:
    """This holds each side's `results` by fold. They are small, where the fitted sides are not.

    A side that could not be fitted to every fold is left out, and `fault` says why.
    """

    experiment: Experiment
    results: dict[str, list[SideResult]]
    fault: str

    @classmethod
    def of(cls, near: SideBySide, folds: Sequence[int] = ()) -> "HeldOut":
        """Test the sides of `near` on these folds, or else on all."""
        experiment = near.experiment
        tests = [partial(_test, near, fold) for fold in folds or range(len(experiment.splits))]
        by_fold, faults = zip(*in_threads(tests, "Testing each fold"), strict=True)
        titles = min(by_fold, key=len)
        return cls(
            experiment, {title: [each[title] for each in by_fold] for title in titles}, max(faults)
        )

    @property
    def ends(self) -> tuple[list[SideResult], list[SideResult]]:
        """The results of the left and the right side, which are the same if there is only one."""
        sides = list(self.results.values())
        return sides[0], sides[-1]

    @cached_property
    def shares(self) -> pd.DataFrame:
        """How often references share each label and each detail, as `shares_table` tells."""
        return shares_table(self.experiment, self.results)

    @cached_property
    def test(self) -> dict:
        """The paired test of the right side against the left, as `paired_test` gives it.

        It goes by average precision, or by macro AUC where no bag has labels to rank.
        """
        (left, *others), experiment = self.results, self.experiment
        for right, measure in product(others, ("average_precision", "macro_auc")):
            test = paired_test(
                *self.ends[::-1], measure, len(experiment.data), experiment.settings.seed
            )
            if test:
                return {"algorithm": right, "against": left, "measure": measure} | test
        return {}

    def in_common(self) -> np.ndarray:
        """Give for each test bag the share of its references that both sides have."""
        return share_in_common(*(pooled(results, "references")[0] for results in self.ends))


def _test(near: SideBySide, fold: int) -> tuple[dict[str, SideResult], str]:
    near = near.on_fold(fold)
    experiment, test = near.experiment, near.test
    labels = experiment.data.labels[test]
    return {
        title: SideResult(
            side.entry,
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
            references=side.references,
        )
        for title, side in near.sides.items()
    }, near.fault
