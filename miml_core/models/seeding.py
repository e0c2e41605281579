"""Seeding estimators, so that the same seed gives the same results."""

from collections.abc import Callable
from functools import partial
from typing import Any

from sklearn.base import clone
from sklearn.utils import check_random_state

Seeds = Callable[[], int]
"""Gives the next seed at each call."""


def seeds_from(random_state: Any) -> Seeds:
    """`random_state` is anything that scikit-learn accepts under that name."""
    return partial(check_random_state(random_state).randint, 2**31 - 1)


def seeded_clone(estimator: Any, seeds: Seeds) -> Any:
    """Copy an estimator, and give a seed to every `random_state` in it that is None."""
    copy = clone(estimator)
    for path, value in copy.get_params().items():
        if path.rpartition("__")[2] == "random_state" and value is None:
            copy.set_params(**{path: seeds()})
    return copy
