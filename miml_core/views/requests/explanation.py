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
    "one of the two ways of measuring that are compared: euclidean, learned, nca or "
    "mine.py:Learner, then any of distance=, scaling= and generator=, joined by commas",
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
    """Show what neighbors share and what goes wrong, under two ways of measuring."""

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
        Option(whole_from(1), "the fold whose test bags are shown", "N", goes_stale=True),
    ] = None
    order: Annotated[
        str | None,
        Option(
            str,
            "which test bags come first: random, helped, harmed (by the right side), "
            "or different (in their neighbors)",
        ),
    ] = None
    label: Annotated[str | None, LABEL_OPTION] = None
    detail: Annotated[
        str | None,
        Option(str, "list only the bags with this detail", "'NAME: VALUE'", goes_stale=True),
    ] = None
    under: Annotated[
        str | None,
        Option(
            str,
            "with --mistakes, the side whose bags are listed, such as Euclidean",
            "TITLE",
            goes_stale=True,
        ),
    ] = None
    shuffle: Annotated[
        int, Option(whole_from(0), "another number gives another sample of test bags", "N")
    ] = 0
    page: Page = 0
    show: Shown = ()
    bag: Annotated[str | None, BAG_OPTION] = None
    side: Annotated[
        str | None,
        Option(
            str, "the side whose match or atlas is shown, such as Learned", "TITLE", goes_stale=True
        ),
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
        bool, Option(switch, "list the nearest of all bags, labelled or not", key="all")
    ] = False
    mistakes: Annotated[
        bool, Option(switch, "show which labels are missed, and which are given instead", key=None)
    ] = False
    missed: Annotated[
        str | None,
        replace(LABEL_OPTION, help="with --mistakes, list the bags that lost this label"),
    ] = None
    instead: Annotated[
        str | None,
        replace(
            LABEL_OPTION, help="and that were falsely given this one; leave either out for none"
        ),
    ] = None
    atlas: Annotated[bool, Option(switch, "lay out all bags as a map", key=None)] = False
    color: Annotated[
        str | None,
        Option(
            str,
            "the atlas's colors: a label, detail:NAME, :labels, :errors, :groups or :none",
            goes_stale=True,
        ),
    ] = None
    search: Annotated[
        str | None, Option(str, "select the atlas's bags that have these words", "WORDS")
    ] = None
    area: Annotated[
        str | None,
        Option(
            str,
            "select the atlas's bags between two cells, each a column and a row",
            "1,1,9,5",
            goes_stale=True,
        ),
    ] = None
    selected: Annotated[
        str | None,
        replace(BAG_OPTION, help="select this bag and its neighbors in the atlas", goes_stale=True),
    ] = None

    @property
    def is_of_mistakes(self) -> bool:
        """Whether it asks what goes wrong, which these orders of bags do too."""
        return self.mistakes or self.order in ("wrong", "missed", "false")


@dataclass(frozen=True, kw_only=True)
class InstancesRequest(WhatIfRequest):
    """Show which instance earned which label."""

    command, view = "instances", "miml_core.views.instances:InstancesView"
    algorithm: Annotated[str, replace(ALGORITHM_OPTION, key="scorer")] = INSTANCE_SCORER
    label: Annotated[str | None, replace(LABEL_OPTION, key="for")] = None
    bag: Annotated[str | None, replace(BAG_OPTION, key="scored")] = None
