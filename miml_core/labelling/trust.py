"""A promised precision: which predicted labels can be accepted without a look."""

from dataclasses import dataclass
from math import ceil, log
from numbers import Real

import numpy as np
from scipy.special import betaincinv

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.bags import Bools, Floats
from miml_core.labelling.labeller import Labeller

CONFIDENCE = 0.9


@dataclass(frozen=True)
class Promise:
    """Predicted labels of at least the probability `threshold` are right at the rate `precision`.

    It rests on `count` held-out `unit`s. If it cannot be made, the threshold is infinite, and about
    `more` of those would have to be labelled.
    """

    precision: float
    threshold: float
    count: int
    unit: str
    more: int = 0

    @property
    def sentence(self) -> str:
        asked, units = f"{100 * self.precision:g}%", f"{self.unit}s"
        if self.more:
            return (
                f"Nothing is accepted: {self.count:,} labelled {units} are too few to promise "
                f"{asked} with this model. It needs about {self.more:,} more."
            )
        return (
            f"At least {asked} of the accepted labels are right, with {CONFIDENCE:.0%} confidence, "
            f"assuming that the new {units} are like the {self.count:,} labelled ones and that a "
            "bag's labels go wrong independently."
        )


def require_precision(precision: float) -> None:
    if not (isinstance(precision, Real) and 0 < precision < 1):
        raise MIMLError(f"The precision must lie between 0 and 1, such as 0.95, not {precision!r}.")


def promise(labeller: Labeller, precision: float) -> Promise:
    """Bags of one group tend to go wrong together, so one bag of each group is the evidence."""
    require_precision(precision)
    outcomes, experiment = labeller.held_out, labeller.experiment
    bags, labels, probabilities, predicted = (
        np.concatenate([getattr(one, part) for one in outcomes])
        for part in ("bags", "labels", "probabilities", "predicted")
    )
    is_grouped = experiment.inner_split == "grouped" or experiment.binding_groups is not None
    units = experiment.groups_of(bags) if is_grouped else bags
    order = np.random.default_rng(experiment.settings.seed).permutation(len(bags))
    rows = order[np.unique(units[order], return_index=True)[1]]
    claimed = predicted[rows]
    threshold, share = safe_threshold(
        probabilities[rows][claimed], labels[rows][claimed], precision
    )
    more = ceil(len(rows) * (1 / share - 1))
    unit = "group" if len(rows) < len(np.unique(bags)) else "bag"
    return Promise(precision, threshold, len(rows), unit, more)


def safe_threshold(scores: Floats, are_right: Bools, precision: float) -> tuple[float, float]:
    """The least score down to which the precision is proven, and the share found of the evidence
    that a first proof needs.

    The ranking is walked in steps as long as the shortest flawless run that proves the precision,
    while the one-sided Clopper-Pearson bound holds. Stopping at the first failure keeps the
    confidence of a single test.
    """
    step = ceil(log(1 - CONFIDENCE) / log(precision))
    order = np.lexsort((are_right, -scores))  # among equal scores, the wrong ones come first
    ranked, hits = scores[order], are_right[order].cumsum()
    threshold = np.inf
    for size in range(step, len(ranked) + 1, step):
        count = int((ranked >= ranked[size - 1]).sum())
        right = hits[count - 1]
        if not right or betaincinv(right, count - right + 1, 1 - CONFIDENCE) < precision:
            break
        threshold = float(ranked[size - 1])
    flawless = int((hits == np.arange(len(hits)) + 1).sum())
    return threshold, 1.0 if threshold < np.inf else max(1, flawless) / max(step, flawless + 1, 2)
