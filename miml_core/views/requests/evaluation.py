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
    f"the algorithms to run, out of {', '.join(ALGORITHMS)}, or your own as mine.py:Class. Add "
    "+metric, +nca or +mine.py:Learner to a name to learn a distance first, +tuned to pick its "
    "parameters, and +calibrated to get probabilities",
    "A,B",
    key=None,
)
_GRID = Option(
    parsing.axis,
    "the values of a parameter among which a +tuned algorithm picks, as in C=1,10",
    "NAME=A,B",
    key=None,
    is_repeated=True,
    spell=parsing.spelled_axis,
)


@dataclass(frozen=True, kw_only=True)
class SweepRequest(ExperimentRequest):
    """Try many settings of an algorithm, and see which of them matter."""

    command, view = "sweep", "miml_core.views.sweep:SweepView"
    algorithms: Annotated[tuple[str, ...], replace(_ALGORITHMS, alias="algorithm")] = ("miml-knn",)
    r: Annotated[
        tuple[int, ...] | None,
        Option(
            list_of(whole_from(1)),
            "the numbers of references to try (default: 2,4,6,8,10)",
            "A,B",
            key=None,
        ),
    ] = None
    c: Annotated[
        tuple[int, ...] | None,
        Option(
            list_of(whole_from(0)),
            "the reaches of citers to try (default: 0,2,...,20)",
            "A,B",
            key=None,
        ),
    ] = None
    grid: Annotated[
        tuple[Axis, ...],
        replace(
            _GRID,
            help="what to vary in place of r and c: a parameter, as in C=1,10, or one of distance, "
            "generator, scaling, metric, training_size and label_noise. A name alone tries its "
            "usual values, so --grid distance tells whether the bag helps",
        ),
    ] = ()
    measure: Measure = "average_precision"
    nested: Annotated[
        bool,
        Option(
            switch,
            "also give a fair figure for the best setting, picked inside each training fold",
        ),
    ] = False
    bands: Annotated[
        bool | None, Option(switch, "shade the spread over the folds around each curve")
    ] = None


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
            help="the algorithm to test all the others against",
            key="baseline",
            goes_stale=True,
        ),
    ] = None


@dataclass(frozen=True, kw_only=True)
class CompareRequest(AlgorithmsRequest):
    """Test several algorithms on the same folds, and tell which is better."""

    command, view = "compare", "miml_core.views.compare:CompareView"
    more: Annotated[
        bool, Option(switch, "show all ten measures, and not only the papers' five")
    ] = False
    label: Annotated[str | None, replace(LABEL_OPTION, help="the label whose curves are drawn")] = (
        None
    )


@dataclass(frozen=True, kw_only=True)
class RankRequest(AlgorithmsRequest):
    """Rank algorithms across several data sets."""

    command, view = "rank", "miml_core.views.rank:RankView"


@dataclass(frozen=True, kw_only=True)
class PapersRequest(Request):
    """Compute the two papers' results again, and set them beside the published ones."""

    command, view = "reproduce", "miml_core.views.papers:PapersView"
    only: Annotated[
        tuple[str, ...],
        Option(
            list_of(str.lower),
            "the results to reproduce, out of scene, reuters, repair, figure-1, "
            "data, time, corel and keywords (default: all)",
            "SECTIONS",
            key=None,
        ),
    ] = ()
