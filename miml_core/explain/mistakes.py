"""Which label is missed, which is predicted in its place, and what misled the model."""

from collections.abc import Mapping, Sequence
from itertools import compress, product

import numpy as np
import pandas as pd

from miml_core._runtime.wording import counted
from miml_core.datasets.bags import Indices
from miml_core.datasets.dataset import Dataset
from miml_core.evaluation.comparison import Comparison
from miml_core.evaluation.entries import Algorithm, make_entries, refuse_unused
from miml_core.evaluation.experiment import Experiment, Overrides
from miml_core.evaluation.fold_results import FoldResult, pooled
from miml_core.evaluation.protocol.fold_report import warn_of_cautions
from miml_core.evaluation.protocol.folds import Folds
from miml_core.explain.side_by_side import SideBySide
from miml_core.neighbors.distances import Distance

Confusion = tuple[str, str]
"""The name of a label that is missed, and of one that is predicted falsely. Either may be empty."""
PAIR, _OF_TWO = ["missed", "predicted"], "confusion of two labels"


class Mistakes:
    """This holds the mistakes of one model or two, by their titles, on the held-out bags.

    `cases` has a row for each `side`, `bag` and confusion, with the first `fold` that tests the
    bag. `counts` has a row for each confusion, the commonest first, and a column for each side.
    With `among`, only those bags count.
    """

    def __init__(
        self, data: Dataset, sides: Mapping[str, Sequence[FoldResult]], among: Indices | None = None
    ) -> None:
        rows = []
        for side, results in sides.items():
            bags, truth, predicted = pooled(results, "bags", "labels", "predicted")
            folds = [result.fold for result in results for _ in result.bags]
            first_tests = np.unique(bags, return_index=True)[1]
            if among is not None:
                first_tests = first_tests[np.isin(bags[first_tests], among)]
            for row in first_tests:
                missed, false = (
                    list(compress(data.label_names, wrong)) or [""]
                    for wrong in (truth[row] > predicted[row], truth[row] < predicted[row])
                )
                pairs = filter(any, product(missed, false))
                rows += [(side, bags[row], folds[row], *pair) for pair in pairs]
        self.data, self.n_bags = data, len(first_tests)
        self.cases = cases = pd.DataFrame(rows, columns=["side", "bag", "fold", *PAIR])
        counts = cases.value_counts([*PAIR, "side"]).unstack(fill_value=0)
        counts = counts.reindex(columns=list(sides), fill_value=0)
        self.counts = counts.iloc[np.argsort(-counts.max(axis=1), kind="stable")]

    def cases_of(self, confusion: Confusion) -> pd.DataFrame:
        return self.cases[(self.cases[PAIR] == list(confusion)).all(axis=1)]

    def title(self, confusion: Confusion) -> str:
        missed, predicted = (self.data.label_titles.get(name, name) for name in confusion)
        if missed and predicted:
            return f"{missed} taken for {predicted}"
        return f"{missed} missed, nothing instead" if missed else f"{predicted} falsely given"

    def describe(self) -> str:
        """Name the last side's commonest mistakes, and those that it removes and makes most."""
        (left, right), parts = self.counts.columns[[0, -1]], by_kind(self.counts)
        wrong = self.cases.drop_duplicates(["side", "bag"])["side"].tolist()
        commonest = [
            f"the most common {kind} is “{self.title(part[right].idxmax())}” "
            f"({counted(part[right].max(), 'bag')})"
            for kind, part in parts.items()
            if part[right].any()
        ]
        text = (
            f"Under {right}, {', and '.join(commonest) or 'nothing goes wrong'}. "
            f"Held-out bags with any mistake: {wrong.count(right):,} of {self.n_bags:,}"
        )
        if left == right:
            return f"{text}."
        text += f", against {wrong.count(left):,} under {left}."
        counts = parts.get(_OF_TWO, self.counts)
        for way, sign in (("reduces", -1), ("increases", 1)):
            change = sign * (counts[right] - counts[left])
            if change.max() > 0:
                before, after = counts.loc[most := change.idxmax()]
                text += f" {right} {way} “{self.title(most)}” most, from {before:,} to {after:,}."
        return text


def by_kind(counts: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Part the confusions of two labels from the mistakes that concern only one."""
    kinds = [_OF_TWO if all(confusion) else "mistake on one label" for confusion in counts.index]
    return dict(list(counts.groupby(np.array(kinds))))


def blame(near: SideBySide, side: str, bag: int, confusion: Confusion) -> tuple[int, int]:
    """Find the instance of a bag that is to blame for a confusion, and the misleading neighbor.

    The instance is the one that, as a bag by itself, scores highest for the confusion's labels.
    Blank patches and whole texts are passed over. The neighbor is the nearest of those that have
    the false label and lack the missed one, or else of those that do one of the two.
    """
    fitted, names = near.sides[side], np.array(near.data.label_names)
    missed, false = (names == name for name in confusion)
    scores, _ = fitted.answer(bag, list(fitted.experiment.data.bags[bag][:, None]))
    neighbors = near.explain(side, bag, other_ranks=False).neighbors["bag"].to_numpy()
    misleading = near.data.labels[neighbors] @ (1.5 * false - missed)
    evidence = scores @ (missed | false)
    if fitted.instances:
        evidence[fitted.instances.shows_nothing(bag)] = -np.inf
    return int(evidence.argmax()), int(neighbors[misleading.argmax()])


def confusions(
    data: Dataset,
    algorithm: Algorithm = "miml-knn",
    *,
    parameters: Overrides | None = None,
    scaling: str | None = None,
    distance: Distance | None = None,
    folds: Folds | None = None,
    seed: int | None = None,
    split: str | None = None,
) -> pd.DataFrame:
    """Count which label is missed, and which is predicted in its place, over all held-out bags.

    A bag counts once for each pair of a label that it lost and one that it was falsely given. If
    several folds test a bag, the first one counts.

    Parameters
    ----------
    data : Dataset
        The set.
    algorithm : str or estimator, default="miml-knn"
        Any algorithm, as for `compare`. Try "miml-knn+metric" to see what a learned distance does.
    parameters : dict, optional
        For a named algorithm and its suffixes, as for `compare`.
    scaling, distance, folds, seed, split : optional
        The protocol, as for `compare`.

    Returns
    -------
    DataFrame
        The commonest first: the label that is `missed`, the one that is falsely `predicted`, and
        the number of `bags`. One of the two names is empty where nothing took a label's place, or
        where a false label replaced none. ``attrs["answer"]`` sums it up in a sentence.

    Examples
    --------
    >>> from miml_core import Dataset
    >>> bags = [[[0]], [[1]], [[2]], [[3]], [[20]], [[21]], [[22]]]
    >>> data = Dataset(bags, [[1, 0]] * 3 + [[0, 1]] * 4, ["low", "high"])
    >>> nearest = {"citation-knn": {"r": 1, "c": 0}}
    >>> confusions(data, "citation-knn", parameters=nearest, folds=7)
      missed predicted  bags
    0   high       low     1
    """
    experiment = Experiment(data, scaling, distance, folds, seed, split)
    warn_of_cautions(experiment)
    [entry] = entries = make_entries(experiment, [algorithm], parameters)
    refuse_unused(entries, parameters=parameters, distance=distance)
    mistakes = Mistakes(experiment.data, {entry.name: Comparison(experiment).complete(entries)})
    table = mistakes.counts[entry.name].reset_index(name="bags")
    table.attrs["answer"] = mistakes.describe()
    return table
