"""The measures that score a model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.bags import Bools, Floats, as_labels
from miml_core.evaluation.auc import auc_measures
from miml_core.models.ranking import ranking_by_bag

_EXACT_DIGITS = 12
_VALUES_AT_ONCE = 200_000


@dataclass(frozen=True)
class Measure:
    title: str
    higher_is_better: bool

    @property
    def arrow(self) -> str:
        return "↑" if self.higher_is_better else "↓"

    @property
    def heading(self) -> str:
        return f"{self.title} {self.arrow}"

    @property
    def axis_title(self) -> str:
        return f"{self.title} ({'higher' if self.higher_is_better else 'lower'} is better)"

    def gain(self, value: Any, over: Any) -> Any:
        """By how much `value` is the better one; 0 if only rounding tells them apart."""
        return np.round(value - over if self.higher_is_better else over - value, _EXACT_DIGITS)

    def best_of(self, values: "pd.Series[float]") -> float:
        return float(values.max() if self.higher_is_better else values.min())


MEASURES = {
    "hamming_loss": Measure("Hamming loss", False),
    "one_error": Measure("One-error", False),
    "coverage": Measure("Coverage", False),
    "ranking_loss": Measure("Ranking loss", False),
    "average_precision": Measure("Average precision", True),
    "subset_accuracy": Measure("Subset accuracy", True),
    "micro_f1": Measure("Micro F1", True),
    "macro_f1": Measure("Macro F1", True),
    "macro_auc": Measure("Macro AUC", True),
    "micro_auc": Measure("Micro AUC", True),
}
PAPER_MEASURES = tuple(MEASURES)[:5]


def evaluate(labels: Any, scores: Any, predicted: Any = None) -> dict[str, float]:
    """Every measure of a model's answers, by name.

    Coverage counts from 0. In the four ranking measures ties count against the model, and bags
    with no label or every label are left out; `unranked_bags` says how many. Macro F1 leaves out
    labels that are neither true nor predicted; if all are so, both F1 scores are 1. In the two AUCs
    a tie counts one half, and macro AUC leaves out labels that all or none of the bags have.

    Args:
        labels: the truth, as (bags, labels) booleans, 0/1 or ±1.
        scores: (bags, labels) numbers, higher for likelier labels.
        predicted: the predicted labels; by default, those that score above 0.

    Example:
        >>> found = evaluate([[1, 0, 0], [0, 1, 0]], [[2, -1, -1], [-1, 3, -2]])
        >>> found["hamming_loss"], found["average_precision"], found["macro_f1"]
        (0.0, 1.0, 1.0)
    """
    scores = np.asarray(scores, dtype=np.float64)
    predicted = scores > 0 if predicted is None else as_labels(predicted)
    return evaluate_each(as_labels(labels), [(scores, predicted)])[0]


def evaluate_each(labels: Bools, answers: Iterable[tuple[Floats, Bools]]) -> list[dict[str, float]]:
    """`evaluate` for several models' scores and predictions. Small ones are taken together."""
    rows, waiting = [], iter(answers)
    while batch := list(islice(waiting, max(1, _VALUES_AT_ONCE // labels.size))):
        for scores, predicted in batch:
            if not labels.shape == scores.shape == predicted.shape:
                raise MIMLError(
                    f"Labels, scores and predictions must have one shape, not {labels.shape}, "
                    f"{scores.shape} and {predicted.shape}."
                )
        columns = _measures(labels, *map(np.array, zip(*batch, strict=True)))
        values = zip(*(column.tolist() for column in columns.values()), strict=True)
        rows += [dict(zip(columns, own, strict=True)) for own in values]
    return rows


def _measures(labels: Bools, scores: Floats, predicted: Bools) -> dict[str, Any]:
    """`scores` and `predicted` are (answers, bags, labels)."""
    if np.isnan(scores).any():
        raise MIMLError("Some scores are NaN.")
    count, (n_bags, n_labels) = len(scores), labels.shape
    by_bag = ranking_by_bag(np.tile(labels, (count, 1)), scores.reshape(-1, n_labels))
    ranked = ~np.isnan(by_bag["coverage"][:n_bags])
    # Products with ones are much faster than sums over so few columns.
    wrong = (labels != predicted) @ np.ones(n_labels)
    hits, claims = (
        np.ones(n_bags) @ (labels & predicted),
        np.ones(n_bags) @ predicted + labels.sum(axis=0),
    )
    is_claimed, f1 = claims.any(axis=1), _share(2 * hits, claims)
    return {
        "hamming_loss": wrong.sum(axis=1) / labels.size,
        **{
            name: own.reshape(count, -1).compress(ranked, axis=1).mean(axis=1)
            if ranked.any()
            else np.full(count, np.nan)
            for name, own in by_bag.items()
        },
        "subset_accuracy": (wrong == 0).mean(axis=1),
        "micro_f1": np.where(is_claimed, _share(2 * hits.sum(axis=1), claims.sum(axis=1)), 1.0),
        "macro_f1": np.where(is_claimed, _share(f1.sum(axis=1), (claims > 0).sum(axis=1)), 1.0),
        "unranked_bags": np.full(count, n_bags - ranked.sum()),
        **auc_measures(labels, scores),
    }


def label_report(labels: Any, predicted: Any, names: Sequence[str]) -> pd.DataFrame:
    """One row per label: its bags, precision and recall. One never predicted has precision 0.

    Args:
        labels, predicted: (bags, labels) booleans, 0/1 or ±1.
        names: the labels' names.

    Example:
        >>> label_report([[1, 0], [1, 1]], [[1, 1], [0, 1]], ["sea", "sun"])
          label  bags  precision  recall
        0   sea     2        1.0     0.5
        1   sun     1        0.5     1.0
    """
    truth: Bools = as_labels(labels)
    claimed = as_labels(predicted, len(truth))
    hits = (truth & claimed).sum(axis=0)
    return pd.DataFrame(
        {
            "label": list(names),
            "bags": truth.sum(axis=0),
            "precision": _share(hits, claimed.sum(axis=0)),
            "recall": _share(hits, truth.sum(axis=0)),
        }
    )


def _share(part: Any, whole: Any) -> Floats:
    return part / np.maximum(whole, 1)
