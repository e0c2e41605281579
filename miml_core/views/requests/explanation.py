"""The requests for neighbors and instance scores."""

from dataclasses import dataclass, replace
from typing import Annotated

from miml_core.models.registry import (
    INSTANCE_SCORER,
    NEIGHBOR_ALGORITHMS,
)
from miml_core.views import parsing
from miml_core.views.options import Option, switch
from miml_core.views.parsing import whole_from, word_of
from miml_core.views.requests.experiment import (
    ALGORITHM_OPTION,
    BAG_OPTION,
    LABEL_OPTION,
    Citers,
    ExperimentRequest,
    Page,
    References,
    Shown,
)

_SIDE = Option(
    parsing.side,
    "euclidean, learned, nca or mine.py:Learner, then any of distance=, scaling=, generator=",
    "SIDE",
)


@dataclass(frozen=True, kw_only=True)
class WhatIfRequest(ExperimentRequest):
    """The questions that can be asked of one opened bag."""

    without: Annotated[
        str | None,
        Option(str, "with --bag, switch these instances off", "1,3", key="off", goes_stale=True),
    ] = None
    flip: Annotated[
        str | None,
        replace(LABEL_OPTION, help="with --bag, find the fewest instances that flip this label"),
    ] = None


@dataclass(frozen=True, kw_only=True)
class NeighborsRequest(WhatIfRequest):
    """Compare the neighbors under two ways of measuring."""

    command, view = "neighbors", "miml_core.views.neighbors:NeighborsView"
    left: Annotated[str, _SIDE] = "euclidean"
    right: Annotated[str, _SIDE] = "learned"
    algorithm: Annotated[
        str,
        Option(word_of("classifier", NEIGHBOR_ALGORITHMS), "miml-knn or citation-knn", key=None),
    ] = "miml-knn"
    r: References = None
    c: Citers = None
    fold: Annotated[
        int | None,
        Option(whole_from(1), "the one whose bags are shown", "N", goes_stale=True),
    ] = None
    order: Annotated[
        str | None, Option(str, "which test bags: helped, harmed, different, wrong, missed, false")
    ] = None
    label: Annotated[str | None, LABEL_OPTION] = None
    under: Annotated[
        str | None, Option(str, "the side whose mistakes count", "TITLE", goes_stale=True)
    ] = None
    shuffle: Annotated[int, Option(whole_from(0), "another order of equal bags", "N")] = 0
    page: Page = 0
    show: Shown = ()
    bag: Annotated[str | None, BAG_OPTION] = None
    side: Annotated[
        str | None, Option(str, "the side whose match or atlas is shown", "TITLE", goes_stale=True)
    ] = None
    pair: Annotated[
        str | None,
        replace(BAG_OPTION, help="with --bag, the neighbor to match it with", goes_stale=True),
    ] = None
    part: Annotated[
        int | None,
        Option(
            whole_from(1),
            "with --bag, find the instances of the whole set that are nearest to this one",
            "N",
            key="instance",
            goes_stale=True,
        ),
    ] = None
    unlabelled: Annotated[
        bool, Option(switch, "the nearest of all bags, labelled or not", key="all")
    ] = False
    atlas: Annotated[bool, Option(switch, "lay out all bags as a map", key=None)] = False
    color: Annotated[
        str | None,
        Option(
            str, "the atlas's colors: a label, :labels, :errors, :groups, :none", goes_stale=True
        ),
    ] = None
    search: Annotated[str | None, Option(str, "mark these bags in the atlas", "WORDS")] = None
    selected: Annotated[
        str | None, replace(BAG_OPTION, help="mark its neighbors in the atlas", goes_stale=True)
    ] = None


@dataclass(frozen=True, kw_only=True)
class InstancesRequest(WhatIfRequest):
    """Show which instance earned which label."""

    command, view = "instances", "miml_core.views.instances:InstancesView"
    algorithm: Annotated[str, replace(ALGORITHM_OPTION, key="scorer")] = INSTANCE_SCORER
    label: Annotated[str | None, replace(LABEL_OPTION, key="for")] = None
    bag: Annotated[str | None, replace(BAG_OPTION, key="scored")] = None
