"""What came of an algorithm on a fold, and such results put together."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from miml_core._runtime.user_code import describe_fault
from miml_core.datasets.bags import Bools, Floats, Indices
from miml_core.evaluation.entries import Entry
from miml_core.models.measures import label_report
from miml_core.models.user_classes import own_packages


@dataclass(frozen=True)
class FoldResult:
    """A fold result holds one entry's answers for one fold's test bags, and their measures.

    The times count shared work as if nothing had been shared. `bags` are the test bags' places in
    the set, and `units` their `Experiment.units`. `probabilities` are there if the model is
    calibrated, and `chosen` is what its tuning picked.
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
        """Give this fold's row in a table of results."""
        return {
            "algorithm": self.entry.name,
            **fold_columns(self.fold, self.repeat),
            **self.measures,
            "train_seconds": self.train_seconds,
            "test_seconds": self.test_seconds,
        }


@dataclass(frozen=True)
class Failure:
    """A failure is the error of one entry on one fold.

    `message` is one line, with the place in the user's own code if the error came from there.
    """

    entry: Entry
    fold: int
    error: BaseException
    message: str

    @classmethod
    def of(cls, entry: Entry, fold: int, error: BaseException) -> "Failure":
        return cls(entry, fold, error, describe_fault(error, own_packages(entry.estimator)))


def without_failed(
    results: Iterable[FoldResult | Failure], entries: Sequence[Entry]
) -> tuple[list[FoldResult], dict[str, str]]:
    """Give the results of the entries that failed on no fold, and the others' messages by name."""
    results = list(results)
    failed = {result.entry: result.message for result in results if isinstance(result, Failure)}
    kept = [
        result
        for result in results
        if isinstance(result, FoldResult) and result.entry not in failed
    ]
    return kept, {entry.name: failed[entry] for entry in entries if entry in failed}


def failure_line(messages: Mapping[str, str]) -> str:
    """Join failures into one line, in which those that failed alike share their message."""
    by_message: dict[str, list[str]] = {}
    for name, message in messages.items():
        by_message.setdefault(message, []).append(name)
    return " ".join(f"{', '.join(names)}: {message}" for message, names in by_message.items())


def fold_columns(fold: int, repeat: int | None) -> dict[str, int]:
    """Number a fold, and its repeat if the folds are repeated, from 1 as rows of results do."""
    return {"fold": fold + 1} if repeat is None else {"fold": fold + 1, "repeat": repeat + 1}


def in_order(results: Iterable[FoldResult], entries: Sequence[Entry]) -> list[FoldResult]:
    """Sort results as their `entries` are, and then by fold."""
    return sorted(results, key=lambda result: (entries.index(result.entry), result.fold))


def result_rows(results: Iterable[FoldResult], entries: Sequence[Entry]) -> pd.DataFrame:
    """Make a table with a row for each algorithm and fold, in the order of `entries`."""
    results = in_order(results, entries)
    rows = pd.DataFrame(result.row() for result in results)
    chosen = [", ".join(map("=".join, result.chosen.items())) for result in results]
    return rows.assign(chosen=chosen) if any(chosen) else rows


def pooled(results: Collection[FoldResult], *fields: str) -> list[np.ndarray]:
    """Stack each of these fields, such as "labels", over the test bags of all the results."""
    return [np.concatenate([getattr(result, name) for result in results]) for name in fields]


def pooled_label_report(results: Sequence[FoldResult], names: Sequence[str]) -> pd.DataFrame:
    """Make a `label_report` over the test bags of all these folds. `bags` counts a bag once."""
    truth, predicted, bags = pooled(results, "labels", "predicted", "bags")
    first_tests = np.unique(bags, return_index=True)[1]
    return label_report(truth, predicted, names).assign(bags=truth[first_tests].sum(axis=0))
