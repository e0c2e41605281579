"""The request of each view. A line in REQUESTS gives one its command, and a place in studies."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated

from miml_core.datasets.choices import DISTANCES, OFFERED_DISTANCES, SCALINGS, SPLITS
from miml_core.models.registry import (
    ALGORITHMS,
    AUDITOR,
    DEFAULT_COMPARISON,
    INSTANCE_SCORER,
    NEIGHBOR_ALGORITHMS,
)
from miml_core.views import parsing
from miml_core.views.options import Option, Request, switch
from miml_core.views.parsing import Assignment, Axis, list_of, whole_from, word_of

if TYPE_CHECKING:
    from miml_core.datasets.dataset import Dataset

_ALGORITHMS = Option(
    list_of(parsing.algorithm),
    f"from {', '.join(ALGORITHMS)}, or your own as mine.py:Class; each with any of +metric, +nca, "
    "+mine.py:Learner, +tuned, +calibrated",
    "A,B",
    key=None,
)
_ALGORITHM = Option(parsing.algorithm, "one algorithm, as for compare")
_GRID = Option(
    parsing.axis,
    "the values that +tuned tries of a parameter, as in C=1,10",
    "NAME=A,B",
    key=None,
    is_repeated=True,
    spell=parsing.spelled_axis,
)
_SIDE = Option(
    parsing.side,
    "euclidean, learned, nca or mine.py:Learner, then any of distance=, scaling=, generator=",
    "SIDE",
)
_BAG = Option(str, "the bag to open", "ID")
_LABEL = Option(str, "the label to look at", "NAME", goes_stale=True)

Measure = Annotated[
    str, Option(parsing.measure, "what to judge by, such as hamming_loss or macro_auc")
]
References = Annotated[int | None, Option(whole_from(1), "references, for kNN", "N", key=None)]
Citers = Annotated[int | None, Option(whole_from(0), "citers, for kNN", "N", key=None)]
Shown = Annotated[tuple[str, ...], Option(str, "a bag to show", "ID", key=None, is_repeated=True)]
Page = Annotated[
    int, Option(whole_from(0), "which page of bags to show, from 0", "N", goes_stale=True)
]


@dataclass(frozen=True, kw_only=True)
class ExperimentRequest(Request):
    """The protocol that all cross-validating views share. What is None follows the set's preset."""

    scaling: Annotated[str | None, Option(word_of("scaling", SCALINGS), ", ".join(SCALINGS))] = None
    distance: Annotated[
        str | None,
        Option(
            word_of("bag distance", OFFERED_DISTANCES),
            f"{', '.join(DISTANCES)}, or your own as mine.py:name",
        ),
    ] = None
    # An address has no key for it, since it must never name a file of the server's.
    folds: Annotated[
        object,
        Option(parsing.folds, "a number, published, holdout, or a file of folds", key=None),
    ] = None
    split: Annotated[
        str | None,
        Option(word_of("split", SPLITS), f"how bags are dealt into folds: {', '.join(SPLITS)}"),
    ] = None
    repeats: Annotated[int, Option(whole_from(1), "deal the folds N times", "N")] = 1
    seed: Annotated[
        int | None, Option(whole_from(0), "seeds the folds, the subsample and the algorithms")
    ] = None
    sample: Annotated[
        int | None, Option(whole_from(2), "use a seeded subsample of N bags", "N", key=None)
    ] = None
    summarize: Annotated[
        int | None, Option(whole_from(0), "keep at most K typical instances of each bag", "K")
    ] = None
    dimensions: Annotated[
        int | None, Option(whole_from(0), "keep the D directions that vary most", "D")
    ] = None
    parameters: Annotated[
        tuple[Assignment, ...],
        Option(
            parsing.assignment,
            "a parameter, such as mimlsvm.gamma=0.2 or metric.n_centers=2",
            "ALGORITHM.NAME=VALUE",
            flag="set",
            key=None,
            is_repeated=True,
            spell=parsing.spelled_assignment,
        ),
    ] = ()

    def seed_for(self, data: "Dataset") -> int:
        return data.presets.seed if self.seed is None else self.seed

    @property
    def overrides(self) -> dict[str, dict[str, object]]:
        """Give the parameters by their owner."""
        by_owner: dict[str, dict[str, object]] = {}
        for owner, name, value in self.parameters:
            by_owner.setdefault(owner, {})[name] = value
        return by_owner


@dataclass(frozen=True, kw_only=True)
class SweepRequest(ExperimentRequest):
    """Cross-validate a grid of parameters."""

    command, view = "sweep", "miml_core.views.sweep:SweepView"
    algorithms: Annotated[tuple[str, ...], replace(_ALGORITHMS, alias="algorithm")] = ("miml-knn",)
    r: Annotated[
        tuple[int, ...] | None, Option(list_of(whole_from(1)), "default: 2,4,6,8,10", key=None)
    ] = None
    c: Annotated[
        tuple[int, ...] | None, Option(list_of(whole_from(0)), "default: 0,2,...,20", key=None)
    ] = None
    grid: Annotated[
        tuple[Axis, ...],
        replace(
            _GRID,
            help="what to sweep in place of r and c: a parameter, as in C=1,10, or distance, "
            "scaling, metric, training_size or label_noise",
        ),
    ] = ()
    measure: Measure = "average_precision"
    nested: Annotated[bool, Option(switch, "also pick the setting inside each training fold")] = (
        False
    )
    bands: Annotated[bool | None, Option(switch, "draw the spread over the folds")] = None


@dataclass(frozen=True, kw_only=True)
class AlgorithmsRequest(ExperimentRequest):
    """The algorithms of a comparison, on one set or on several."""

    algorithms: Annotated[tuple[str, ...], _ALGORITHMS] = DEFAULT_COMPARISON
    r: References = None
    c: Citers = None
    grid: Annotated[tuple[Axis, ...], _GRID] = ()
    measure: Measure = "average_precision"
    against: Annotated[
        str | None,
        replace(
            _ALGORITHM, help="the one to test all others against", key="baseline", goes_stale=True
        ),
    ] = None


@dataclass(frozen=True, kw_only=True)
class CompareRequest(AlgorithmsRequest):
    """Cross-validate algorithms on the same folds."""

    command, view = "compare", "miml_core.views.compare:CompareView"
    more: Annotated[bool, Option(switch, "show all measures, and not only the papers' five")] = (
        False
    )
    first: Annotated[
        str | None, replace(_ALGORITHM, help="one of the two drawn by label", goes_stale=True)
    ] = None
    second: Annotated[
        str | None, replace(_ALGORITHM, help="the other one", key="rival", goes_stale=True)
    ] = None
    label: Annotated[str | None, _LABEL] = None


@dataclass(frozen=True, kw_only=True)
class RankRequest(AlgorithmsRequest):
    """Rank algorithms across several data sets."""

    command, view = "rank", "miml_core.views.rank:RankView"


@dataclass(frozen=True, kw_only=True)
class WhatIfRequest(ExperimentRequest):
    """The questions that can be asked of one opened bag."""

    without: Annotated[
        str | None,
        Option(str, "with --bag, switch these instances off", "1,3", key="off", goes_stale=True),
    ] = None
    flip: Annotated[
        str | None,
        replace(_LABEL, help="with --bag, find the fewest instances that flip this label"),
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
    label: Annotated[str | None, _LABEL] = None
    under: Annotated[
        str | None, Option(str, "the side whose mistakes count", "TITLE", goes_stale=True)
    ] = None
    shuffle: Annotated[int, Option(whole_from(0), "another order of equal bags", "N")] = 0
    page: Page = 0
    show: Shown = ()
    bag: Annotated[str | None, _BAG] = None
    side: Annotated[
        str | None, Option(str, "the side whose match or atlas is shown", "TITLE", goes_stale=True)
    ] = None
    pair: Annotated[
        str | None, replace(_BAG, help="with --bag, the neighbor to match it with", goes_stale=True)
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
        str | None, replace(_BAG, help="mark its neighbors in the atlas", goes_stale=True)
    ] = None


@dataclass(frozen=True, kw_only=True)
class InstancesRequest(WhatIfRequest):
    """Show which instance earned which label."""

    command, view = "instances", "miml_core.views.instances:InstancesView"
    algorithm: Annotated[str, replace(_ALGORITHM, key="scorer")] = INSTANCE_SCORER
    label: Annotated[str | None, replace(_LABEL, key="for")] = None
    bag: Annotated[str | None, replace(_BAG, key="scored")] = None


@dataclass(frozen=True, kw_only=True)
class PredictRequest(ExperimentRequest):
    """Label new bags, or a set's unlabelled ones."""

    command, view = "predict", "miml_core.views.predict:PredictView"
    algorithm: Annotated[
        str | None,
        Option(
            parsing.labeller,
            "default: the one saved with the set, or auto, which chooses among quick ones",
            key="labeller",
        ),
    ] = None
    precision: Annotated[
        float | None,
        Option(
            parsing.precision, "such as 0.95: accept only labels of which that share is right", "P"
        ),
    ] = None
    trial: Annotated[bool, Option(switch, "hold back the first fold, and label that", key=None)] = (
        False
    )
    part: Annotated[
        str | None, Option(str, "which bags to list: review, accepted, unusual", goes_stale=True)
    ] = None
    label: Annotated[str | None, replace(_LABEL, key="having")] = None
    search: Annotated[str | None, Option(str, "list only these bags", "WORDS", key="find")] = None
    page: Page = 0
    show: Shown = ()
    bag: Annotated[str | None, replace(_BAG, key="row", goes_stale=True)] = None


@dataclass(frozen=True, kw_only=True)
class AuditRequest(ExperimentRequest):
    """Find doubtful labels."""

    command, view = "audit", "miml_core.views.audit:AuditView"
    algorithm: Annotated[str, replace(_ALGORITHM, key="auditor")] = AUDITOR


@dataclass(frozen=True, kw_only=True)
class PapersRequest(Request):
    """Set the papers' tables beside ours."""

    command, view = "reproduce", "miml_core.views.papers:PapersView"
    only: Annotated[
        tuple[str, ...], Option(list_of(str.lower), "such as scene,corel", "SECTIONS", key=None)
    ] = ()


REQUESTS: dict[str, type[Request]] = {
    request.command: request
    for request in (
        SweepRequest,
        CompareRequest,
        RankRequest,
        NeighborsRequest,
        InstancesRequest,
        PredictRequest,
        AuditRequest,
        PapersRequest,
    )
}
