"""The requests for new labels and doubtful ones."""

from dataclasses import dataclass, replace
from typing import Annotated

from miml_core.models.registry import (
    AUDITOR,
)
from miml_core.views import parsing
from miml_core.views.options import Option, switch
from miml_core.views.requests.experiment import (
    ALGORITHM_OPTION,
    BAG_OPTION,
    LABEL_OPTION,
    ExperimentRequest,
    Page,
    Shown,
)


@dataclass(frozen=True, kw_only=True)
class PredictRequest(ExperimentRequest):
    """Label new bags, or a set's unlabelled ones."""

    command, view = "predict", "miml_core.views.predict:PredictView"
    algorithm: Annotated[
        str | None,
        Option(
            parsing.labeller,
            "the model; by default the one saved with the set, or else auto, which tries several",
            key="labeller",
        ),
    ] = None
    precision: Annotated[
        float | None,
        Option(
            parsing.precision,
            "accept only so many labels that this share of them, such as 0.95, is right",
            "P",
        ),
    ] = None
    trial: Annotated[
        bool, Option(switch, "try it out: hide the labels of one fold, and predict them", key=None)
    ] = False
    part: Annotated[
        str | None, Option(str, "list only some bags: review, accepted or unusual", goes_stale=True)
    ] = None
    label: Annotated[str | None, replace(LABEL_OPTION, key="having")] = None
    search: Annotated[
        str | None, Option(str, "list only the bags that have these words", "WORDS", key="find")
    ] = None
    page: Page = 0
    show: Shown = ()
    bag: Annotated[str | None, replace(BAG_OPTION, key="row", goes_stale=True)] = None


@dataclass(frozen=True, kw_only=True)
class AuditRequest(ExperimentRequest):
    """Find doubtful labels."""

    command, view = "audit", "miml_core.views.audit:AuditView"
    algorithm: Annotated[str, replace(ALGORITHM_OPTION, key="auditor")] = AUDITOR
