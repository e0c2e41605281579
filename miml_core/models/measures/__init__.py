"""The measures that score a model. To add one, write its function and give it an entry."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.bags import Bools, Floats, as_labels
from miml_core.models.measures.auc import macro_auc, micro_auc
from miml_core.models.ranking import ranking_by_bag

_EXACT_DIGITS = 12
_VALUES_AT_ONCE = 200_000


@dataclass(frozen=True)
class Answers:
    """Answers hold several models' output for the same bags, and the counts that measures share.

    `labels` is the truth, as (bags, labels). `scores` and `predicted` are (models, bags, labels).
    """

    labels: Bools
    scores: Floats
    predicted: Bools

    @cached_property
    def mistakes(self) -> Floats:
        """(models, bags): the missed and the false labels."""
        # Products with ones are much faster than sums over so few columns.
        return (self.labels != self.predicted) @ np.ones(self.labels.shape[1])

    @cached_property
    def hits(self) -> Floats:
        """(models, labels): how many bags were rightly given each label."""
        return np.ones(len(self.labels)) @ (self.labels & self.predicted)

    @cached_property
    def mentions(self) -> Floats:
        """(models, labels): how often each label is predicted, plus how often it is true."""
        return np.ones(len(self.labels)) @ self.predicted + self.labels.sum(axis=0)

    @cached_property
    def ranking(self) -> dict[str, Floats]:
        """By name, each model's mean of the four ranking measures over the bags that count."""
        n_models, ranked = len(self.scores), can_be_ranked(self.labels)
        stacked = np.tile(self.labels, (n_models, 1))
        by_bag = ranking_by_bag(stacked, self.scores.reshape(stacked.shape))
        return {
            name: values.reshape(n_models, -1).compress(ranked, axis=1).sum(axis=1)
            / (ranked.sum() or np.nan)
            for name, values in by_bag.items()
        }


def can_be_ranked(labels: Bools) -> Bools:
    """Tell which bags have both a true and a false label."""
    return np.asarray(labels.any(axis=1) & ~labels.all(axis=1))


@dataclass(frozen=True)
class Measure:
    """A measure is a way to score models. `of` gives one value for each model of the answers.

    `about` says what it is, for the glossary. One that `ranks_labels` looks only at the order of
    each bag's labels, and leaves out the bags that have none or all of them.
    """

    title: str
    about: str
    of: Callable[[Answers], Floats]
    higher_is_better: bool
    ranks_labels: bool = False

    def counted(self, labels: Bools) -> Bools:
        """Tell which of these bags take part in it."""
        return can_be_ranked(labels) if self.ranks_labels else np.ones(len(labels), bool)

    @property
    def meaning(self) -> str:
        return f"{self.about}; {'higher' if self.higher_is_better else 'lower'} is better."

    @property
    def heading(self) -> str:
        return f"{self.title} {'↑' if self.higher_is_better else '↓'}"

    @property
    def axis_title(self) -> str:
        return f"{self.title} ({'higher' if self.higher_is_better else 'lower'} is better)"

    def gain(self, value: Any, over: Any) -> Any:
        """Tell by how much `value` is the better one; 0 if only rounding tells them apart."""
        return np.round(value - over if self.higher_is_better else over - value, _EXACT_DIGITS)

    def best_of(self, values: "pd.Series[float]") -> float:
        return float(values.max() if self.higher_is_better else values.min())


def _ranking_measure(title: str, about: str, name: str, higher_is_better: bool) -> Measure:
    return Measure(title, about, lambda answers: answers.ranking[name], higher_is_better, True)


def _micro_f1(answers: Answers) -> Floats:
    hits, mentions = answers.hits.sum(axis=1), answers.mentions.sum(axis=1)
    return np.where(mentions > 0, _share(2 * hits, mentions), 1.0)


def _macro_f1(answers: Answers) -> Floats:
    n_mentioned = (answers.mentions > 0).sum(axis=1)
    total = _share(2 * answers.hits, answers.mentions).sum(axis=1)
    return np.where(n_mentioned > 0, _share(total, n_mentioned), 1.0)


MEASURES = {
    "hamming_loss": Measure(
        "Hamming loss",
        "The share of all yes-or-no answers about labels that are wrong",
        lambda answers: answers.mistakes.sum(axis=1) / answers.labels.size,
        higher_is_better=False,
    ),
    "one_error": _ranking_measure(
        "One-error",
        "How often the top-ranked label is not a true one",
        "one_error",
        higher_is_better=False,
    ),
    "coverage": _ranking_measure(
        "Coverage",
        "How many steps down from the top of the ranking it takes to reach the last true label",
        "coverage",
        higher_is_better=False,
    ),
    "ranking_loss": _ranking_measure(
        "Ranking loss",
        "The share of pairs of a true and a false label in which the false one ranks higher",
        "ranking_loss",
        higher_is_better=False,
    ),
    "average_precision": _ranking_measure(
        "Average precision",
        "For each true label, the share of true ones among the labels down to it, averaged",
        "average_precision",
        higher_is_better=True,
    ),
    "subset_accuracy": Measure(
        "Subset accuracy",
        "The share of bags whose predicted labels are exactly their true ones",
        lambda answers: (answers.mistakes == 0).mean(axis=1),
        higher_is_better=True,
    ),
    "micro_f1": Measure(
        "Micro F1",
        "The balance of precision and recall over all answers together, so common labels weigh "
        "most",
        _micro_f1,
        higher_is_better=True,
    ),
    "macro_f1": Measure(
        "Macro F1",
        "The balance of precision and recall for each label, averaged so that all labels weigh "
        "alike",
        _macro_f1,
        higher_is_better=True,
    ),
    "macro_auc": Measure(
        "Macro AUC",
        "How often a bag with a label outscores a bag without it, averaged over the labels",
        lambda answers: macro_auc(answers.labels, answers.scores),
        higher_is_better=True,
    ),
    "micro_auc": Measure(
        "Micro AUC",
        "How often any true label of any bag outscores any false one",
        lambda answers: micro_auc(answers.labels, answers.scores),
        higher_is_better=True,
    ),
}
PAPER_MEASURES = tuple(MEASURES)[:5]


def evaluate(
    labels: ArrayLike, scores: ArrayLike, predicted: ArrayLike | None = None
) -> dict[str, float]:
    """Score a model's answers by every measure.

    Coverage counts from 0. In the four ranking measures ties count against the model, and bags
    with no label or every label are left out; `unranked_bags` says how many. Macro F1 leaves out
    labels that are neither true nor predicted; if all are so, both F1 scores are 1. In the two AUCs
    a tie counts one half, and macro AUC leaves out labels that all or none of the bags have.

    Parameters
    ----------
    labels : array-like of shape (n_bags, n_labels)
        The truth, as booleans, 0/1 or ±1.
    scores : array-like of shape (n_bags, n_labels)
        The model's scores, higher for likelier labels.
    predicted : array-like of shape (n_bags, n_labels), optional
        The predicted labels. By default, those that score above 0.

    Returns
    -------
    dict
        By name: `hamming_loss`, `one_error`, `coverage`, `ranking_loss`, `average_precision`,
        `subset_accuracy`, `micro_f1`, `macro_f1`, `macro_auc`, `micro_auc` and `unranked_bags`.
        A measure is NaN where nothing is left for it to count.

    Examples
    --------
    >>> measures = evaluate([[1, 0, 0], [0, 1, 0]], [[2, -1, -1], [-1, 3, -2]])
    >>> measures["hamming_loss"], measures["average_precision"], measures["macro_f1"]
    (0.0, 1.0, 1.0)
    """
    scores = np.asarray(scores, dtype=np.float64)
    predicted = scores > 0 if predicted is None else as_labels(predicted)
    return evaluate_each(as_labels(labels), [(scores, predicted)])[0]


def evaluate_each(labels: Bools, answers: Iterable[tuple[Floats, Bools]]) -> list[dict[str, float]]:
    """Evaluate several models' scores and predictions. Small ones are taken together."""
    rows, waiting = [], iter(answers)
    while batch := list(islice(waiting, max(1, _VALUES_AT_ONCE // labels.size))):
        for scores, predicted in batch:
            if not labels.shape == scores.shape == predicted.shape:
                raise MIMLError(
                    f"Labels, scores and predictions must have one shape, not {labels.shape}, "
                    f"{scores.shape} and {predicted.shape}."
                )
        together = Answers(labels, *map(np.array, zip(*batch, strict=True)))
        if np.isnan(together.scores).any():
            raise MIMLError("Some scores are NaN.")
        columns = {name: measure.of(together).tolist() for name, measure in MEASURES.items()}
        columns["unranked_bags"] = [int((~can_be_ranked(labels)).sum())] * len(batch)
        rows += [
            dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
        ]
    return rows


def label_report(labels: ArrayLike, predicted: ArrayLike, names: Sequence[str]) -> pd.DataFrame:
    """Give each label's precision and recall.

    Parameters
    ----------
    labels, predicted : array-like of shape (n_bags, n_labels)
        The true and the predicted labels, as booleans, 0/1 or ±1.
    names : list of str
        The labels' names.

    Returns
    -------
    DataFrame
        A row for each `label`, with the `bags` that truly have it, its `precision` and its
        `recall`. A label that is never predicted has precision 0.

    Examples
    --------
    >>> label_report([[1, 0], [1, 1]], [[1, 1], [0, 1]], ["sea", "sun"])
      label  bags  precision  recall
    0   sea     2        1.0     0.5
    1   sun     1        0.5     1.0
    """
    truth = as_labels(labels)
    given = as_labels(predicted, len(truth))
    hits, bags, claims = (matrix.sum(axis=0) for matrix in (truth & given, truth, given))
    precision, recall = _share(hits, claims), _share(hits, bags)
    return pd.DataFrame({"label": names, "bags": bags, "precision": precision, "recall": recall})


def _share(part: Floats, whole: Floats) -> Floats:
    return part / np.maximum(whole, 1)
