"""What every view has: its request, its blocks, its rows, and the facts that it rests on."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any, Generic, TypeVar

import pandas as pd

from miml_core._runtime.parallel import Workers
from miml_core._runtime.user_code import source_digest
from miml_core._runtime.wording import counted
from miml_core._runtime.workspace import Workspace
from miml_core.datasets.dataset import Dataset
from miml_core.evaluation.experiment import Experiment, Settings
from miml_core.evaluation.protocol.fold_report import cautions
from miml_core.views.blocks import Block, sentences
from miml_core.views.options import Request, own_code_named
from miml_core.views.requests import ExperimentRequest
from miml_core.views.words import describe_protocol

R = TypeVar("R", bound=Request)


def settings_of(request: ExperimentRequest) -> dict[str, Any]:
    """Give the request's protocol as the arguments of an Experiment."""
    settings = {field.name: getattr(request, field.name) for field in fields(Settings)}
    return {name: value for name, value in settings.items() if value is not None}


@dataclass(frozen=True)
class Source:
    """A set as a view gets it, already sampled, and the workspace that keeps its results."""

    data: Dataset
    workspace: Workspace

    def experiment(self, request: ExperimentRequest) -> Experiment:
        return Experiment(self.data, **settings_of(request), workspace=self.workspace)


class View(ABC, Generic[R]):
    """A request with its results, as blocks.

    A command gets one from `of`, and lets it `run`. A page has the server compute the results,
    makes the view from those that there are, and draws its parts with controls between them.
    """

    request: R
    experiment: Experiment

    @classmethod
    def of(cls, request: R, sources: Sequence[Source]) -> "View[R]":
        """Make the view of a request. Work that no cluster can share may be done here.

        By default a view is made from its request and its one `experiment`.
        """
        assert isinstance(request, ExperimentRequest)
        return cls(request, sources[0].experiment(request))  # type: ignore[call-arg]

    def run(self, workers: int | Workers) -> str:
        """Compute the folds that are missing, and tell in one line what failed, if anything."""
        return ""

    @property
    @abstractmethod
    def title(self) -> str: ...

    @abstractmethod
    def blocks(self) -> Iterator[Block]:
        """Yield all that the view shows."""

    @abstractmethod
    def rows(self) -> pd.DataFrame:
        """Give the unrounded results, as --csv prints them."""

    def notes(self) -> list[str]:
        """Give the findings that a reader of the rows alone would miss."""
        return []

    @property
    def experiments(self) -> Sequence[Experiment]:
        return [self.experiment]

    @property
    def sets(self) -> Sequence[Dataset]:
        """Give the sets whose bags the view is about."""
        return [experiment.data for experiment in self.experiments]

    def parameters(self, experiment: Experiment) -> str:
        """Describe the algorithms' parameters in one of the experiments."""
        return ""

    def settings(self, experiment: Experiment) -> str:
        return sentences(f"{describe_protocol(experiment)}.", self.parameters(experiment))

    @property
    def origin(self) -> str:
        """Say what the results are of, a line for each set."""
        return "\n".join(f"{each.data.name}: {self.settings(each)}" for each in self.experiments)

    def facts(self) -> dict[str, str]:
        """List what the results rest on. A check compares those whose titles end in "digest"."""
        facts = {}
        for number, data in enumerate(self.sets, 1):
            title = "Data" if number == 1 else f"Data {number}"
            facts[title] = sentences(f"{data.name}: {describe_size(data)}.", data.credit)
            facts[f"{title}, terms"] = data.terms or "None are stated."
            facts[f"{title}, digest"] = data.digest
        warnings = (warning for each in self.experiments for warning in cautions(each))
        facts["Settings"] = sentences(self.origin, *warnings)
        for place in own_code_named(self.request.texts()).places:
            facts[f"{place}, SHA-256 digest"] = source_digest(place)
        return facts


def describe_size(data: Dataset) -> str:
    sizes = {"bag": len(data), "feature": data.n_features, "label": len(data.named_labels)}
    return ", ".join(counted(size, thing) for thing, size in sizes.items())
