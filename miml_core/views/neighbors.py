"""What the views of neighbors share: the two sides, and the choice among those views."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pkgutil import resolve_name
from typing import Generic, TypeVar

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.datasets import Dataset, Indices, bags_by_detail
from miml_core.evaluation import Experiment, Overrides, with_counts
from miml_core.explain import DistanceSpec, SideBySide, Surroundings
from miml_core.labelling import lacks_labels
from miml_core.media import generators_for
from miml_core.views.base import Source, View, settings_of
from miml_core.views.blocks import sentences
from miml_core.views.cards import medium_of, thumbnails
from miml_core.views.cards.medium import Medium, picks
from miml_core.views.requests import NeighborsRequest
from miml_core.views.what_if import UNDONE
from miml_core.views.words import describe_parameters

Near = TypeVar("Near", bound=SideBySide | Surroundings, covariant=True)


def needs_no_labels(request: NeighborsRequest, data: Dataset) -> bool:
    """Tell whether the request is about unlabelled bags, for which nothing can be learned."""
    is_labelled = data.labelled[request.bags_in("bag", data)].all()
    return bool(data.n_unlabelled and (request.unlabelled or lacks_labels(data) or not is_labelled))


def specs_of(request: NeighborsRequest, experiment: Experiment) -> list[DistanceSpec]:
    """Give the two ways of measuring that the request names."""
    specs = [DistanceSpec.parse(request.left), DistanceSpec.parse(request.right)]
    for name, spec in zip(("left", "right"), specs, strict=True):
        if spec.generator not in (None, *generators_for(experiment.data)):
            raise request.error(name, f"The bags of this set cannot be made by {spec.generator}.")
    return specs


def fold_of(request: NeighborsRequest, experiment: Experiment) -> int:
    """Give the fold that is asked for, from 0, or else the first that tests the bags named."""
    if request.fold is None:
        bags = [*request.bags_in("bag", experiment.data), *request.bags_in("show", experiment.data)]
        folds = enumerate(experiment.splits)
        return next((fold for fold, split in folds if np.isin(bags, split.test).all()), 0)
    if request.fold > len(experiment.splits):
        raise request.error("fold", f"The fold must be from 1 to {len(experiment.splits)}.")
    return request.fold - 1


def parameters_in(request: NeighborsRequest) -> Overrides:
    return with_counts(request.overrides, request.algorithm, r=request.r, c=request.c)


def opens(
    data: Dataset, bag: int, side: str | None = None, pair: int | None = None, **more: object
) -> str:
    """Give the attributes that make a click open `bag` on this side, beside its neighbor `pair`."""
    other = None if pair is None else data.bag_ids[pair]
    # Whoever clicks on a neighbor asks why it is one, so the page then starts with the match.
    choices = {"bag": data.bag_ids[bag], "side": side, "pair": other, "why": other and 1}
    return picks(choices | UNDONE | more, scroll_to_top=True)


@dataclass(frozen=True)
class NeighborsView(View[NeighborsRequest], Generic[Near]):
    """`near` has a fold's two sides, or without labels the Euclidean surroundings of all bags."""

    request: NeighborsRequest
    near: Near
    pixels = thumbnails.LARGE

    @classmethod
    def of(cls, request: NeighborsRequest, sources: Sequence[Source]) -> View[NeighborsRequest]:
        [source] = sources
        if needs_no_labels(request, source.data):
            return cls.around(
                request, Surroundings.of(source.data, source.workspace, **settings_of(request))
            )
        experiment = source.experiment(request)
        fold, specs = fold_of(request, experiment), specs_of(request, experiment)
        sides = SideBySide(experiment, fold, request.algorithm, parameters_in(request), specs)
        if sides.fault:
            raise MIMLError(sides.fault)
        return cls.around(request, sides)

    @staticmethod
    def around(
        request: NeighborsRequest, near: SideBySide | Surroundings
    ) -> View[NeighborsRequest]:
        name = "mistakes:MistakesView" if request.is_of_mistakes else "gallery:GalleryView"
        if request.bag:
            name = "bag:BagView"
        elif request.without or request.flip or request.part:
            raise MIMLError("--without, --flip and --part are about one bag. Name it with --bag.")
        if isinstance(near, Surroundings):
            name = "nearest:NearestView"
        if request.atlas and not request.bag:
            name = "atlas:AtlasView"
        view: View[NeighborsRequest] = resolve_name(f"{__package__}.{name}")(request, near)
        return view

    @cached_property
    def medium(self) -> Medium:
        owner = self.near.experiment if isinstance(self.near, SideBySide) else self.near
        return medium_of(self.near.data, owner.workspace, self.pixels)

    def with_detail(self, bags: Indices) -> Indices:
        """Keep those of the bags that have the detail that the request names, if any."""
        if not self.request.detail:
            return bags
        classes = bags_by_detail(self.near.data)
        return bags[np.isin(bags, classes[self.request.choice("detail", classes)])]

    @property
    def title(self) -> str:
        return f"Neighbors in {self.near.data.name}"

    @property
    def experiments(self) -> list[Experiment]:
        return [self.near.experiment] if isinstance(self.near, SideBySide) else []

    @property
    def sets(self) -> list[Dataset]:
        return [self.near.data]

    @property
    def origin(self) -> str:
        if isinstance(self.near, Surroundings):
            return f"{self.near.data.name}: {self.near.kind} distance, and no labels."
        entries = [side.entry for side in self.near.sides.values()]
        fold = f"The models are those of fold {self.near.fold + 1}."
        return sentences(
            super().origin, describe_parameters(entries), fold * (not self.request.is_of_mistakes)
        )
