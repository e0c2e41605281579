"""A check: a person says yes or no to answers drawn at random from those to be accepted.

It assumes nothing about how the model's labels came about. The evidence is a likelihood ratio, so
by Ville's inequality it may be looked at after every verdict.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from random import Random

import numpy as np
from scipy.optimize import brentq

from miml_core.labelling.decisions import Decision, History

CONFIDENCE = 0.9
Claim = tuple[str, int]
"""A bag's id, and a label that the model gives it."""
# The ratio is the mean of one for each of these shares of the mistakes that would be allowed.
_ERROR_SHARES = np.array([0.0, 0.25, 0.5])


@dataclass(frozen=True)
class Check:
    """The `claims` that are to be accepted, frozen as they were when the check began.

    Attributes:
        seed: sets the order in which claims are drawn.
        number: which try this is, from 1. Each is allowed less of the chance of a false promise.
        verdicts: by claim, whether the person found it right.
        id: that of the decision that began it.
    """

    claims: Sequence[Claim]
    seed: int
    number: int = 1
    verdicts: Mapping[Claim, bool] = field(default_factory=dict)
    id: str = ""

    def _draws(self) -> Iterator[Claim]:
        """Draw with replacement. Every release of Python gives the same numbers from `random`."""
        random = Random(self.seed)
        while True:
            yield self.claims[int(random.random() * len(self.claims))]

    @cached_property
    def _tally(self) -> tuple[int, int, Claim | None]:
        """Count the right and the wrong draws, up to the first that awaits its verdict."""
        right, wrong, seen = 0, 0, set[Claim]()
        for claim in self._draws():
            if len(seen) == len(self.claims):
                break
            if claim not in self.verdicts:
                return right, wrong, claim
            seen.add(claim)
            right, wrong = right + self.verdicts[claim], wrong + (not self.verdicts[claim])
        return right, wrong, None

    @property
    def question(self) -> Claim | None:
        """Give the claim to be judged next; None once all have been."""
        return self._tally[2]

    def after(self, is_right: bool) -> "Check":
        """Give this check with a verdict on its question."""
        assert self.question is not None
        return replace(self, verdicts={**self.verdicts, self.question: is_right})

    def right_answers_needed(self, precision: float) -> int:
        """Count the further verdicts that would prove this precision, if each were a yes."""
        unjudged = range(1, len(self.claims) - len(self.verdicts))
        return 1 + bisect_left(unjudged, 1.0, key=lambda more: self.evidence(precision, more))

    def evidence(self, precision: float, more_right: int = 0) -> float:
        """Give the evidence that the claims beat this precision, as a share of what proves it."""
        right, wrong = self._tally[0] + more_right, self._tally[1]
        gains = np.log((1 - (1 - precision) * _ERROR_SHARES) / precision)
        with np.errstate(divide="ignore"):
            ratios = right * gains + (wrong and wrong * np.log(_ERROR_SHARES))
        # The chances of tries 1, 2, 3 and so on are 1/2, 1/6, 1/12 and so on of the whole.
        chance = (1 - CONFIDENCE) / (self.number * (self.number + 1))
        return float((np.logaddexp.reduce(ratios) - np.log(len(ratios))) / -np.log(chance))

    @cached_property
    def proven(self) -> float:
        """Give the highest precision that the verdicts so far prove of all the claims."""
        if self.evidence(least := 0.01) < 1:
            return 0.0
        return float(brentq(lambda precision: self.evidence(precision) - 1, least, 1))


def as_decision(claims: Sequence[Claim], names: Sequence[str], source: str, seed: int) -> Decision:
    """Give the decision that begins a check of the bags that go by the name `source`."""
    named = [[bag_id, names[label]] for bag_id, label in claims]
    return {"check": {"of": source, "seed": seed, "claims": named}}


def latest_check(decisions: Sequence[Decision], names: Sequence[str], source: str) -> Check | None:
    """Give the last check of `source`. `names` are the set's labels before any decision.

    A try counts against later ones once it has a verdict.
    """
    begun = [one for one in decisions if one.get("check", {}).get("of") == source]
    if not begun:
        return None
    places, last = History(names, decisions).places, begun[-1]
    given = [one["verdict"] for one in decisions if "verdict" in one]
    tried = {check_id for check_id, *_ in given} & {one["id"] for one in begun[:-1]}
    claims = [(bag_id, places[name]) for bag_id, name in last["check"]["claims"] if name in places]
    verdicts = {
        (bag_id, label): is_right
        for check_id, bag_id, label, is_right in given
        if check_id == last["id"]
    }
    if not claims:
        return None
    return Check(claims, last["check"]["seed"], len(tried) + 1, verdicts, last["id"])
