"""A check: a person says yes or no to answers drawn at random from those to be accepted.

It assumes nothing about how the model's labels came about. The evidence is a likelihood ratio, so
by Ville's inequality it may be looked at after every verdict.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from random import Random

import numpy as np
from scipy.optimize import brentq
from scipy.special import xlogy

from miml_core.labelling.decisions import Decision, History

CONFIDENCE = 0.9
Claim = tuple[str, int]
"""A bag's id, and a label that the model gives it."""
# The ratio is the mean of one for each of these shares of the mistakes that would be allowed.
_ERROR_SHARES = np.array([0.0, 0.25, 0.5])
_LEAST_PRECISION = 0.01


@dataclass(frozen=True)
class Check:
    """A check holds a person's verdicts on claims drawn from those that are to be accepted.

    Attributes
    ----------
    claims : list of (str, int)
        Those to be accepted, frozen as they were when the check began.
    seed : int
        Sets the order in which claims are drawn.
    number : int
        Which try this is, from 1. Each is allowed less of the chance of a false promise.
    verdicts : dict
        By claim, whether the person found it right.
    id : str
        That of the decision that began it.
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
        right, drawn, seen = 0, 0, set[Claim]()
        draws = self._draws()
        while len(seen) < len(self.claims):
            claim = next(draws)
            if claim not in self.verdicts:
                return right, drawn - right, claim
            seen.add(claim)
            right += self.verdicts[claim]
            drawn += 1
        return right, drawn - right, None

    @property
    def question(self) -> Claim | None:
        """The claim to be judged next; None once all have been."""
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
        ratios = right * gains + xlogy(wrong, _ERROR_SHARES)
        # The chances of tries 1, 2, 3 and so on are 1/2, 1/6, 1/12 and so on of the whole.
        chance = (1 - CONFIDENCE) / (self.number * (self.number + 1))
        return float((np.logaddexp.reduce(ratios) - np.log(len(ratios))) / -np.log(chance))

    @cached_property
    def proven(self) -> float:
        """The highest precision that the verdicts so far prove of all the claims."""
        if self.evidence(_LEAST_PRECISION) < 1:
            return 0.0
        return float(brentq(lambda precision: self.evidence(precision) - 1, _LEAST_PRECISION, 1))


def as_decision(claims: Sequence[Claim], names: Sequence[str], source: str, seed: int) -> Decision:
    """Give the decision that begins a check of the bags that go by the name `source`."""
    named = [[bag_id, names[label]] for bag_id, label in claims]
    return {"check": {"of": source, "seed": seed, "claims": named}}


def latest_check(decisions: Sequence[Decision], names: Sequence[str], source: str) -> Check | None:
    """Give the last check of `source`. `names` are the set's labels before any decision.

    A try counts against later ones once it has a verdict.
    """
    begun = [decision for decision in decisions if decision.get("check", {}).get("of") == source]
    if not begun:
        return None
    *earlier, last = begun
    places = History(names, decisions).places
    claims = [(bag_id, places[name]) for bag_id, name in last["check"]["claims"] if name in places]
    if not claims:
        return None
    verdicts: dict[str, dict[Claim, bool]] = defaultdict(dict)
    for decision in decisions:
        if "verdict" in decision:
            check_id, bag_id, label, is_right = decision["verdict"]
            verdicts[check_id][bag_id, label] = is_right
    number = 1 + len(verdicts.keys() & {check["id"] for check in earlier})
    return Check(claims, last["check"]["seed"], number, verdicts[last["id"]], last["id"])
