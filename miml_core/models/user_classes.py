"""A user's own classifier or metric learner, loaded from a file or a package."""

from typing import Any, NoReturn

from sklearn.base import clone

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.keys import remember_load
from miml_core._runtime.user_code import loader
from miml_core.models.base import MIMLClassifier
from miml_core.models.pipelines import parts_of

_NOT_THE_USERS = ("miml_core", "sklearn", "builtins")


def _checked(found: Any, place: str) -> type:
    if not (isinstance(found, type) and hasattr(found, "get_params")):
        where, _, name = place.rpartition(":")
        raise MIMLError(f"{where} has no class {name} that is a scikit-learn estimator.")
    clone(found())
    return remember_load(found)


def _unloadable(place: str, message: str) -> type:
    """Stands in for the class, so that it fails in its own row while the others run."""

    def fail(*_: Any) -> NoReturn:
        raise MIMLError(message)

    members = dict.fromkeys(("_fit", "_scores", "transform"), fail)
    about = {"fault": message, "__doc__": "It could not be loaded."}
    return remember_load(type(place.rpartition(":")[2], (MIMLClassifier,), members | about))


own_class = loader(_checked, _unloadable)


def own_packages(estimator: Any) -> set[str]:
    """The top-level modules that hold the user's part of an estimator."""
    modules = (kind.__module__ for part in parts_of(estimator) for kind in type(part).__mro__)
    return {name.partition(".")[0] for name in modules} - {*_NOT_THE_USERS, "abc"}
