"""What came of an algorithm on a fold, and such results put together."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from miml_core.datasets.bags import Bools, Floats, Indices
from miml_core.evaluation.column_order import fold_row
from miml_core.evaluation.entries import Entry
from miml_core.evaluation.measures import label_report


@dataclass(frozen=True)
class FoldResult:
    """One entry on one fold. The times count shared work as if nothing had been shared.

    `bags` are the test bags' places in the set, and `units` their `Experiment.units`.
    `probabilities` are there if the model is calibrated, and `chosen` is what its tuning picked.
    """

    entry: Entry
    fold: int
    labels: Bools
    scores: Floats
    predicted: Bools
    measures: dict[str, float]
    train_seconds: float
    test_seconds: float
    bags: Indices
    units: Indices
    repeat: int | None
    probabilities: Floats | None = None
    chosen: Mapping[str, str] = field(default_factory=dict)

    def row(self) -> dict[str, Any]:
        values = {
            "algorithm": self.entry.name,
            "fold": self.fold + 1,
            **self.measures,
            "train_seconds": self.train_seconds,
            "test_seconds": self.test_seconds,
        }
        return fold_row(values, self.repeat)


@dataclass(frozen=True)
class Failure:
    """`message` is one line, with the place in the user's own code if the error came from there."""

    entry: Entry
    fold: int
    error: BaseException
    message: str


def without_failed(
    results: Iterable[FoldResult | Failure], entries: Sequence[Entry]
) -> tuple[list[FoldResult], dict[str, str]]:
    """The outcomes of the entries that failed on no fold, and the others' messages by name."""
    results = list(results)
    failed = {one.entry.name: one.message for one in results if isinstance(one, Failure)}
    outcomes = [
        one for one in results if isinstance(one, FoldResult) and one.entry.name not in failed
    ]
    return outcomes, {entry.name: failed[entry.name] for entry in entries if entry.name in failed}


def failure_line(messages: Mapping[str, str]) -> str:
    """One line, in which those that failed in the same way share their message."""
    by_message: dict[str, list[str]] = {}
    for name, message in messages.items():
        by_message.setdefault(message, []).append(name)
    return " ".join(f"{', '.join(own)}: {message}" for message, own in by_message.items())


def outcome_rows(outcomes: Iterable[FoldResult], entries: Sequence[Entry]) -> pd.DataFrame:
    """One row per algorithm and fold, in the order of `entries`."""
    ordered = sorted(outcomes, key=lambda outcome: (entries.index(outcome.entry), outcome.fold))
    rows = pd.DataFrame([outcome.row() for outcome in ordered])
    if any(outcome.chosen for outcome in ordered):
        rows["chosen"] = [", ".join(map("=".join, one.chosen.items())) for one in ordered]
    return rows


def pooled_column(
    outcomes: Sequence[FoldResult], label: int, part: str = "scores"
) -> tuple[Bools, Floats]:
    """One label's truth, and its scores or its "probabilities", for all these folds' test bags."""
    truth = np.concatenate([one.labels[:, label] for one in outcomes])
    return truth, np.concatenate([getattr(one, part)[:, label] for one in outcomes])


def pooled_label_report(outcomes: Sequence[FoldResult], names: Sequence[str]) -> pd.DataFrame:
    """A `label_report` over the test bags of all these folds. `bags` counts a bag only once."""
    truth = np.vstack([outcome.labels for outcome in outcomes])
    report = label_report(truth, np.vstack([outcome.predicted for outcome in outcomes]), names)
    first_tests = np.unique(np.concatenate([one.bags for one in outcomes]), return_index=True)[1]
    return report.assign(bags=truth[first_tests].sum(axis=0))
