"""The open set, and the requests and experiments that the address makes of it."""

from dataclasses import dataclass
from typing import Any, TypeVar

from miml_core._runtime.keys import key_of
from miml_core._runtime.workspace import Workspace
from miml_core.datasets import Dataset
from miml_core.evaluation import Experiment
from miml_core.labelling import lacks_labels
from miml_core.views.base import Source
from miml_core.views.requests import ExperimentRequest
from pages.ui import address, decisions, protocol, session, sets

R = TypeVar("R", bound=ExperimentRequest)


class MissingSet(Exception):
    """Ends a page whose set is not here yet. The shell then offers to get it."""


class MissingLabels(Exception):
    """Ends a page that has no labels to learn from. The shell then shows the way to get some."""


@dataclass(frozen=True)
class Selection:
    """The open set. `data` is the part of it that is in use, as it is stored."""

    name: str
    availability: sets.Availability
    workspace: Workspace
    data: Dataset | None


def current() -> Selection:
    return session.current().selection


def dataset(decided: bool | None = None) -> Dataset:
    """Give the bags in use.

    The visitor's labels are in them if `decided`, and by default if some came unlabelled. Other
    sets keep their labels, so that their results stay comparable with published ones.
    """
    data = current().data
    if data is None:
        raise MissingSet
    if data.n_unlabelled if decided is None else decided:
        return decisions.applied_to(data)
    return data


def missing_labels(data: Dataset) -> str:
    """Say why nothing can be learned from this set yet; empty if something can."""
    if not lacks_labels(data):
        return ""
    return (
        f"{data.n_unlabelled:,} of the {len(data):,} bags have no labels yet. Learning starts once "
        f"{lacks_labels(data):,} more are labelled."
    )


def request(kind: type[R], decided: bool | None = None, **values: Any) -> R:
    """Read a request about the open set from the address. `values` are what a page works out."""
    data, name = dataset(decided), current().name
    about: dict[str, Any] = {"data": sets.command_words(name), "folds": protocol.folds(data)}
    if data is not current().data:  # No file has the visitor's labels until they export it.
        about["data"] = (sets.FILE_PLACEHOLDER,)
    elif data is not current().availability.data:
        about["sample"] = len(data)
    keys = {name: option.key for name, option in kind.options().items()}
    texts = {name: [address.text(key)] for name, key in keys.items() if key and address.text(key)}
    if session.server().distance:
        texts.setdefault("distance", [str(session.server().distance)])
    asked = kind.parse(texts, **about | values)
    protocol.check(asked, data)
    return asked


def experiment(decided: bool | None = None) -> Experiment:
    data = dataset(decided)
    if missing := missing_labels(data):
        raise MissingLabels(missing)
    return Source(data, current().workspace).experiment(request(ExperimentRequest, decided))


def result_key(experiment: Experiment, *parts: object) -> str:
    """Make the key of a result that holds the set's names and pictures, besides its bags."""
    data = experiment.data
    return key_of(
        current().name, data.name, data.media.name, experiment.key, experiment.settings, *parts
    )
