"""A promised precision: which predicted labels can be accepted without a look.

With labels from a file, the promise rests on held-out answers. A person who labels beside a model
picks and copies what it finds easy, so once any label is a person's, it rests on a check.
"""

from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.bags import Bools, Indices
from miml_core.labelling.check import CONFIDENCE, Check, Claim
from miml_core.labelling.held_out_bound import HeldOutAnswers, clearly_under, weak_labels

if TYPE_CHECKING:
    from miml_core.labelling.predictions import Predictions

_PRECISIONS = np.arange(99, 49, -1) / 100
_NOTHING = "Nothing is accepted"


@dataclass(frozen=True)
class Promise:
    """A promise says that at least `precision` of the `accepted` (new bags, labels) are right.

    If it cannot be made, none is accepted. `sentence` says what it rests on, or what is lacking.
    """

    precision: float
    accepted: Bools
    sentence: str
    is_made: bool = False


def require_precision(precision: float) -> None:
    """Refuse a precision that cannot be promised."""
    if not (isinstance(precision, Real) and 0 < precision < 1):
        raise MIMLError(f"The precision must lie between 0 and 1, such as 0.95, not {precision!r}.")


def needs_check(predictions: "Predictions") -> bool:
    """Tell whether a promise must rest on a check, because some labels are a person's."""
    return bool(predictions.experiment.data.by_person)


def promise(predictions: "Predictions", precision: float, check: Check | None = None) -> Promise:
    """Accept what the held-out answers prove or, where one is needed, what the `check` does."""
    require_precision(precision)
    if not needs_check(predictions):
        return _by_held_out_answers(predictions, precision)
    if check is not None:
        return _by_check(predictions, precision, check)
    return _unmade(
        predictions,
        precision,
        f"{_NOTHING} before a check. The bags that a person chose to label cannot show how often "
        "the model is right on the others, so the Predict page asks for a yes or no to some dozens "
        "of its answers.",
    )


def _unmade(predictions: "Predictions", precision: float, sentence: str) -> Promise:
    return Promise(precision, np.zeros_like(predictions.predicted), sentence)


def _made(
    predictions: "Predictions", precision: float, accepted: Bools, weak: Indices, grounds: str
) -> Promise:
    sentence = (
        f"At least {100 * precision:g}% of the accepted labels are right, with {CONFIDENCE:.0%} "
        f"confidence, {grounds}."
    )
    if len(weak):
        names = ", ".join(predictions.experiment.data.shown_labels[label] for label in weak)
        sentence += f" Left to review, being clearly less precise: {names}."
    accepted[:, weak] = False
    return Promise(precision, accepted, sentence, is_made=True)


def _by_held_out_answers(predictions: "Predictions", precision: float) -> Promise:
    held_out, experiment = HeldOutAnswers.of(predictions.labeller), predictions.experiment
    count = int(experiment.units.max()) + 1
    is_grouped = experiment.groups is not None or experiment.binding_groups is not None
    units = "groups" if is_grouped else "bags"

    def made_for(asked: float) -> Promise | None:
        threshold = held_out.threshold(asked)
        if threshold == np.inf:
            return None
        accepted = predictions.acceptable & (predictions.probabilities >= threshold)
        grounds = f"if the new {units} are like the {count:,} labelled ones"
        return _made(predictions, asked, accepted, held_out.weak_labels(threshold, asked), grounds)

    if made := made_for(precision):
        return made
    lower = filter(None, map(made_for, _PRECISIONS[precision > _PRECISIONS]))
    offers = (f"They prove {offer.precision:.0%}." for offer in lower if offer.accepted.any())
    best = next(offers, "They prove none above 50%.")
    lacking = f"{count:,} labelled {units} do not prove {100 * precision:g}% with this model"
    return _unmade(predictions, precision, f"{_NOTHING}: {lacking}. {best}")


def claims_to_check(predictions: "Predictions", precision: float, number: int = 1) -> list[Claim]:
    """Pick the surest answers, as many as a check is likely to pass, and fewer at each new try.

    The pick affects only how much is accepted and how soon. The check alone makes the promise.
    """
    held_out, allowed = HeldOutAnswers.of(predictions.labeller), (1 - precision) / (1 + number)
    ranked = np.sort(predictions.probabilities[predictions.acceptable])[::-1]
    expected_errors = np.cumsum(1 - ranked) / np.arange(1, len(ranked) + 1)
    threshold = ranked[expected_errors <= allowed].min(initial=np.inf)
    chosen = predictions.acceptable & (predictions.probabilities >= threshold)
    chosen[:, held_out.weak_labels(threshold, precision)] = False
    return [(predictions.new.bag_ids[bag], label) for bag, label in np.argwhere(chosen).tolist()]


def proven_precision(predictions: "Predictions", check: Check) -> float:
    """Give the precision that the check proves of the claims that would be accepted now.

    Those are without the rejected ones, and without the bags that a person has labelled since.
    The mistakes that may be among all claims are taken to lie in those, unless they were seen.
    """
    left = _standing(predictions, check)
    if not left:
        return 0.0
    known = predictions.experiment.data
    given = dict(zip(known.bag_ids, known.labels, strict=True))
    seen_wrong = sum(
        not check.verdicts.get((bag_id, label), bag_id not in given or given[bag_id][label])
        for bag_id, label in set(check.claims) - set(left)
    )
    unchecked = sum(claim not in check.verdicts for claim in left)
    wrong = (1 - check.proven) * len(check.claims) - seen_wrong
    return 1 - float(np.clip(wrong, 0, unchecked)) / len(left)


def _standing(predictions: "Predictions", check: Check) -> list[Claim]:
    """List the claims that were not rejected, on bags that still wait for labels."""
    waiting = set(predictions.new.bag_ids)
    return [
        claim for claim in check.claims if claim[0] in waiting and check.verdicts.get(claim, True)
    ]


def is_hopeless(check: Check, precision: float) -> bool:
    """Tell whether the check is over, or shows the claims to be under this precision."""
    right, count = sum(check.verdicts.values()), len(check.verdicts)
    return check.question is None or bool(clearly_under(right, count, precision))


def _by_check(predictions: "Predictions", precision: float, check: Check) -> Promise:
    are_right, proven = list(check.verdicts.values()), proven_precision(predictions, check)
    tally = (
        f"the model was wrong on {are_right.count(False):,} of {len(are_right):,} answers checked"
    )
    if proven < precision:
        sentence = f"{_NOTHING} yet: {tally}." if are_right else f"{_NOTHING} yet."
        if proven >= 0.5:
            sentence += f" That proves a precision of {int(100 * proven)}%."
        return _unmade(predictions, precision, sentence)
    accepted = np.zeros_like(predictions.predicted)
    rows = {bag_id: row for row, bag_id in enumerate(predictions.new.bag_ids)}
    for bag_id, label in _standing(predictions, check):
        accepted[rows[bag_id], label] = True
    weak = weak_labels([label for _, label in check.verdicts], are_right, precision)
    return _made(predictions, precision, accepted, weak, f"by the check: {tally}")
