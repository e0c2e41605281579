"""Seeding estimators, so that the same seed gives the same results."""

from collections.abc import Callable
from functools import partial

from numpy.random import RandomState
from sklearn.base import BaseEstimator, clone
from sklearn.utils import check_random_state

Seed = int | RandomState | None
"""What scikit-learn accepts as a `random_state`."""
Seeds = Callable[[], int]
"""A function that gives the next seed at each call."""


def seeds_from(random_state: Seed) -> Seeds:
    """Make a source of integer seeds."""
    return partial(check_random_state(random_state).randint, 2**31 - 1)


def seeded_clone(estimator: BaseEstimator, seeds: Seeds) -> BaseEstimator:
    """Copy an estimator, and give a seed to every `random_state` in it that is None."""
    copy = clone(estimator)
    for path, value in copy.get_params().items():
        if path.rpartition("__")[2] == "random_state" and value is None:
            copy.set_params(**{path: seeds()})
    return copy
