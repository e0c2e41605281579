"""Running the papers' experiments on the sets at hand."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from miml_core._runtime.workspace import Workspace, process_workspace
from miml_core.catalog.published import PAPER_RIDGE
from miml_core.datasets.dataset import Dataset
from miml_core.evaluation.comparison import Comparison
from miml_core.evaluation.entries import Entry, make_entries
from miml_core.evaluation.experiment import Experiment
from miml_core.evaluation.fold_results import FoldResult
from miml_core.evaluation.sweep_plan import Sweep
from miml_core.models.measures import MEASURES
from miml_core.models.registry import title_of


@dataclass(frozen=True)
class Run:
    """An algorithm on a set, under its presets but for what is given.

    `neighbors` sets both r and c. One that `sweeps` tries the kNN paper's grid of them instead.
    """

    dataset: str
    algorithm: str
    neighbors: int | None = None
    scaling: str | None = None
    distance: str | None = None
    sweeps: bool = False

    @property
    def title(self) -> str:
        counts = f" at R = C = {self.neighbors}" if self.neighbors else ""
        return f"{title_of(self.algorithm)} on {self.dataset}{counts}"


@dataclass(frozen=True)
class Reproducer:
    """The papers' experiments on the sets at hand, with whatever results the workspace has.

    A run whose set is not in `datasets` has no result, and computing it does nothing.
    """

    datasets: Mapping[str, Dataset]
    workspace: Workspace = field(default_factory=process_workspace)
    _plans: dict[Run, tuple[Comparison, Entry]] = field(default_factory=dict, init=False)

    def plan(self, run: Run) -> tuple[Comparison, Entry]:
        if run not in self._plans:
            data = self.datasets[run.dataset]
            experiment = Experiment(data, run.scaling, run.distance, workspace=self.workspace)
            # A set's presets hold only under its own scaling.
            ridge = {"metric": {"ridge": PAPER_RIDGE}}
            [entry] = make_entries(
                experiment, [run.algorithm], ridge, r=run.neighbors, c=run.neighbors
            )
            self._plans[run] = Comparison(experiment), entry
        return self._plans[run]

    def sweep(self, run: Run) -> Sweep:
        return Sweep.plan(self.plan(run)[0].experiment, run.algorithm)

    def is_pending(self, run: Run) -> bool:
        """Tell whether a run has folds left that can be computed."""
        if run.dataset not in self.datasets:
            return False
        comparison, entry = self.plan(run)
        return bool(
            self.sweep(run).missing_folds() if run.sweeps else comparison.missing_folds(entry)
        )

    def is_done(self, run: Run) -> bool:
        """Tell whether all of a run's folds are computed."""
        return run.dataset in self.datasets and not self.is_pending(run)

    def compute(self, run: Run) -> None:
        """Compute the folds of a run that are missing."""
        if not self.is_pending(run):
            return
        comparison, entry = self.plan(run)
        if run.sweeps:
            list(self.sweep(run).folds())
        else:
            comparison.complete([entry])

    def outcomes(self, run: Run) -> list[FoldResult]:
        """Return all of a run's folds, or none until all are there."""
        if not self.is_done(run):
            return []
        comparison, entry = self.plan(run)
        return comparison.finished(entry)

    def rows(self, run: Run) -> pd.DataFrame:
        """Give each fold's measures and times, or no rows until all are there."""
        rows = [outcome.row() for outcome in self.outcomes(run)]
        return pd.DataFrame(rows, columns=[*MEASURES, "train_seconds", "test_seconds"], dtype=float)

    def result(self, run: Run, column: str) -> tuple[float, float]:
        """Return a column's mean and deviation over the folds, or NaN until those are done."""
        values = self.rows(run)[column]
        return values.mean(), values.std()
