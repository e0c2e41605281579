"""The requests for sweeps, comparisons, ranks and the papers' tables."""

from dataclasses import dataclass, replace
from typing import Annotated

from miml_core.models.registry import (
    ALGORITHMS,
    DEFAULT_COMPARISON,
)
from miml_core.views import parsing
from miml_core.views.options import Option, Request, switch
from miml_core.views.parsing import Axis, list_of, whole_from
from miml_core.views.requests.experiment import (
    ALGORITHM_OPTION,
    LABEL_OPTION,
    Citers,
    ExperimentRequest,
    Measure,
    References,
)

_ALGORITHMS = Option(
    list_of(parsing.algorithm),
    f"from {', '.join(ALGORITHMS)}, or your own as mine.py:Class; each with any of +metric, +nca, "
    "+mine.py:Learner, +tuned, +calibrated",
    "A,B",
    key=None,
)
_GRID = Option(
    parsing.axis,
    "the values that +tuned tries of a parameter, as in C=1,10",
    "NAME=A,B",
    key=None,
    is_repeated=True,
    spell=parsing.spelled_axis,
)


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
            ALGORITHM_OPTION,
            help="the one to test all others against",
            key="baseline",
            goes_stale=True,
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
        str | None, replace(ALGORITHM_OPTION, help="one of the two drawn by label", goes_stale=True)
    ] = None
    second: Annotated[
        str | None, replace(ALGORITHM_OPTION, help="the other one", key="rival", goes_stale=True)
    ] = None
    label: Annotated[str | None, LABEL_OPTION] = None


@dataclass(frozen=True, kw_only=True)
class RankRequest(AlgorithmsRequest):
    """Rank algorithms across several data sets."""

    command, view = "rank", "miml_core.views.rank:RankView"


@dataclass(frozen=True, kw_only=True)
class PapersRequest(Request):
    """Set the papers' tables beside ours."""

    command, view = "reproduce", "miml_core.views.papers:PapersView"
    only: Annotated[
        tuple[str, ...], Option(list_of(str.lower), "such as scene,corel", "SECTIONS", key=None)
    ] = ()
