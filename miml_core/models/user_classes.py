"""A user's own classifier or metric learner, loaded from a file or a package."""

from typing import NoReturn

from sklearn.base import BaseEstimator, clone

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.keys import remember_load
from miml_core._runtime.user_code import loader
from miml_core.models.base import MIMLClassifier
from miml_core.models.pipelines import parts_of

_NOT_THE_USERS = ("miml_core", "sklearn", "builtins")


def _checked(loaded: object, place: str) -> type:
    if not (isinstance(loaded, type) and hasattr(loaded, "get_params")):
        where, _, name = place.rpartition(":")
        raise MIMLError(f"{where} has no class {name} that is a scikit-learn estimator.")
    clone(loaded())
    return remember_load(loaded)


def _unloadable(place: str, message: str) -> type:
    """Make a stand-in for the class, so that it fails in its own row while the others run."""

    def fail(*_: object) -> NoReturn:
        raise MIMLError(message)

    members = dict.fromkeys(("_fit", "_scores", "transform"), fail)
    about = {"fault": message, "__doc__": "It could not be loaded."}
    return remember_load(type(place.rpartition(":")[2], (MIMLClassifier,), members | about))


own_class = loader(_checked, _unloadable)


def own_packages(estimator: BaseEstimator) -> set[str]:
    """Find the top-level modules that hold the user's part of an estimator."""
    modules = (kind.__module__ for part in parts_of(estimator) for kind in type(part).__mro__)
    return {name.partition(".")[0] for name in modules} - {*_NOT_THE_USERS, "abc"}
