"""A promised precision: which predicted labels can be accepted without a look.

With labels from a file, the promise rests on held-out answers. A person who labels beside a model
picks and copies what it finds easy, so once any label is a person's, it rests on a check.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.bags import Bools, Indices
from miml_core.labelling.check import CONFIDENCE, Check, Claim
from miml_core.labelling.held_out_bound import HeldOutAnswers, clearly_under

if TYPE_CHECKING:
    from miml_core.labelling.predictions import Predictions

_PRECISIONS = np.arange(99, 49, -1) / 100
_NOTHING = "Nothing is accepted"


@dataclass(frozen=True)
class Promise:
    """At least `precision` of the `accepted` (new bags, labels) are right.

    If it cannot be made, none is accepted. `sentence` says what it rests on, or what is lacking.
    """

    precision: float
    accepted: Bools
    sentence: str
    is_made: bool = False


def require_precision(precision: float) -> None:
    if not (isinstance(precision, Real) and 0 < precision < 1):
        raise MIMLError(f"The precision must lie between 0 and 1, such as 0.95, not {precision!r}.")


def needs_check(found: "Predictions") -> bool:
    return bool(found.experiment.data.by_person)


def promise(found: "Predictions", precision: float, check: Check | None = None) -> Promise:
    """Accept what the held-out answers prove or, where one is needed, what the `check` does."""
    require_precision(precision)
    if not needs_check(found):
        return _by_held_out_answers(found, precision)
    if check is not None:
        return _by_check(found, precision, check)
    return _unmade(
        found,
        precision,
        f"{_NOTHING} before a check. Bags that a person chose and labelled cannot show how often "
        "the model is right on the others. A yes or no to some dozens of its answers can.",
    )


def _unmade(found: "Predictions", precision: float, sentence: str) -> Promise:
    return Promise(precision, np.zeros_like(found.predicted), sentence)


def _made(
    found: "Predictions", precision: float, accepted: Bools, weak: Indices, grounds: str
) -> Promise:
    sentence = (
        f"At least {100 * precision:g}% of the accepted labels are right, with {CONFIDENCE:.0%} "
        f"confidence, {grounds}."
    )
    if names := ", ".join(found.experiment.data.shown_labels[label] for label in weak):
        sentence += f" Left to review, being clearly less precise: {names}."
    is_strong = ~np.isin(np.arange(accepted.shape[1]), weak)
    return Promise(precision, accepted & is_strong, sentence, is_made=True)


def _by_held_out_answers(found: "Predictions", precision: float) -> Promise:
    held_out, experiment = HeldOutAnswers.of(found.labeller), found.experiment
    count = int(experiment.units.max()) + 1
    is_grouped = experiment.groups is not None or experiment.binding_groups is not None
    units = "groups" if is_grouped else "bags"

    def made_for(asked: float) -> Promise | None:
        if (threshold := held_out.threshold(asked)) == np.inf:
            return None
        accepted = found.acceptable & (found.probabilities >= threshold)
        grounds = f"if the new {units} are like the {count:,} labelled ones"
        return _made(found, asked, accepted, held_out.weak_labels(threshold, asked), grounds)

    if made := made_for(precision):
        return made
    lower = filter(None, map(made_for, _PRECISIONS[precision > _PRECISIONS]))
    offers = (f"They prove {one.precision:.0%}." for one in lower if one.accepted.any())
    best = next(offers, "They prove none above 50%.")
    lacking = f"{count:,} labelled {units} do not prove {100 * precision:g}% with this model"
    return _unmade(found, precision, f"{_NOTHING}: {lacking}. {best}")


def claims_to_check(found: "Predictions", precision: float, number: int = 1) -> list[Claim]:
    """Pick the surest answers, as many as a check is likely to pass, and fewer at each new try.

    The pick affects only how much is accepted and how soon. The check alone makes the promise.
    """
    held_out, allowed = HeldOutAnswers.of(found.labeller), (1 - precision) / (1 + number)
    ranked = np.sort(found.probabilities[found.acceptable])[::-1]
    expected_errors = np.cumsum(1 - ranked) / np.arange(1, len(ranked) + 1)
    threshold = ranked[expected_errors <= allowed].min(initial=np.inf)
    chosen = found.acceptable & (found.probabilities >= threshold)
    chosen[:, held_out.weak_labels(threshold, precision)] = False
    return [(found.new.bag_ids[bag], label) for bag, label in np.argwhere(chosen).tolist()]


def checkable_precision(found: "Predictions", number: int = 1) -> float | None:
    """Give the highest precision for which the model has claims to offer; None if under 50%."""
    return next((one for one in _PRECISIONS if claims_to_check(found, one, number)), None)


def proven_precision(found: "Predictions", check: Check) -> float:
    """Give the precision that the check proves of the claims that would be accepted now.

    Those are without the rejected ones, and without the bags that a person has labelled since.
    The mistakes that may be among all claims are taken to lie in those, unless they were seen.
    """
    if not (left := _standing(found, check)):
        return 0.0
    known, rows = found.experiment.data, _rows(found.experiment.data.bag_ids)
    seen_wrong = sum(
        not check.verdicts.get(
            (bag_id, label), bag_id not in rows or known.labels[rows[bag_id], label]
        )
        for bag_id, label in set(check.claims) - set(left)
    )
    unchecked = sum(claim not in check.verdicts for claim in left)
    wrong = (1 - check.proven) * len(check.claims) - seen_wrong
    return 1 - float(np.clip(wrong, 0, unchecked)) / len(left)


def _rows(bag_ids: Sequence[str]) -> dict[str, int]:
    return {bag_id: row for row, bag_id in enumerate(bag_ids)}


def _standing(found: "Predictions", check: Check) -> list[Claim]:
    waiting = set(found.new.bag_ids)
    return [one for one in check.claims if one[0] in waiting and check.verdicts.get(one, True)]


def is_hopeless(check: Check, precision: float) -> bool:
    """Tell whether the check is over, or shows the claims to be under this precision."""
    right, count = sum(check.verdicts.values()), len(check.verdicts)
    return check.question is None or bool(clearly_under(right, count, precision))


def _by_check(found: "Predictions", precision: float, check: Check) -> Promise:
    count, wrong = len(check.verdicts), sum(not one for one in check.verdicts.values())
    tally = f"the model was wrong on {wrong:,} of {count:,} answers checked"
    if (proven := proven_precision(found, check)) < precision:
        so_far = f" That proves a precision of {int(100 * proven)}%." * (proven >= 0.5)
        return _unmade(found, precision, f"{_NOTHING} yet{f': {tally}' * bool(count)}.{so_far}")
    accepted, rows = np.zeros_like(found.predicted), _rows(found.new.bag_ids)
    for bag_id, label in _standing(found, check):
        accepted[rows[bag_id], label] = True
    labels, are_right = [label for _, label in check.verdicts], list(check.verdicts.values())
    is_weak = clearly_under(np.bincount(labels, are_right), np.bincount(labels), precision)
    return _made(found, precision, accepted, np.flatnonzero(is_weak), f"by the check: {tally}")
