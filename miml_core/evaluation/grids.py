"""Grids of values to try: what their names stand for, and the grid that an algorithm suggests."""

from collections.abc import Iterable, Mapping
from typing import Any

from sklearn.base import BaseEstimator

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.choices import C_GRID, R_GRID
from miml_core.models.parameters import declared_parameters
from miml_core.models.pipelines import classifier_in, parameter_path
from miml_core.models.registry import LEARNERS, owners_in, short_name

Grid = Mapping[str, Iterable[Any]]
"""The values to try, by parameter: "C", or with its step, "metric.n_centers"."""
COUNT_GRID = {"r": R_GRID, "c": C_GRID}
"""The references and citers that the kNN paper tries."""


def distinct_values(name: str, values: Iterable[Any]) -> list[Any]:
    """List a parameter's values without repeats, or refuse what is no list of values."""
    values = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else []
    if not values:
        raise MIMLError(f"A grid needs a list of at least one value of {name}.")
    return [value for place, value in enumerate(values) if value not in values[:place]]


def has_parameter(estimator: BaseEstimator, name: str) -> bool:
    """Tell whether a grid's name is a parameter of the estimator or of one of its steps."""
    try:
        return bool(parameter_path(estimator, name))
    except MIMLError:
        return False


def usual_grid(estimator: BaseEstimator, n_training: int) -> dict[str, tuple[Any, ...]]:
    """Give the kNN paper's r and c as far as the set allows, or else two declared grids."""
    classifier = classifier_in(estimator)
    if COUNT_GRID.keys() <= classifier.get_params().keys():
        return {
            name: tuple(count for count in counts if count < n_training) or (1,)
            for name, counts in COUNT_GRID.items()
        }
    grids = [
        (own_name(name), parameter.values_to_try(None, n_training))
        for name, parameter in declared_parameters(classifier.__class__).items()
        if parameter.grid
    ]
    return dict(grids[:2])


def own_name(parameter: str) -> str:
    """Give the name by which a grid knows an algorithm's own parameter."""
    return "algorithm_" if parameter == "algorithm" else parameter


def owner_of(swept: str, algorithm: str) -> tuple[str, str]:
    """Tell which part of an algorithm's name has a grid's parameter, and what it calls that."""
    step, _, name = swept.removesuffix("_").rpartition(".")
    owners = owners_in(algorithm)
    by_step = {"": owners[0]} | {short_name(owner): owner for owner in (*LEARNERS, *owners)}
    return by_step.get(step, step), name
