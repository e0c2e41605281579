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
    label: Annotated[str | None, replace(LABEL_OPTION, key="having")] = None
    search: Annotated[str | None, Option(str, "list only these bags", "WORDS", key="find")] = None
    page: Page = 0
    show: Shown = ()
    bag: Annotated[str | None, replace(BAG_OPTION, key="row", goes_stale=True)] = None


@dataclass(frozen=True, kw_only=True)
class AuditRequest(ExperimentRequest):
    """Find doubtful labels."""

    command, view = "audit", "miml_core.views.audit:AuditView"
    algorithm: Annotated[str, replace(ALGORITHM_OPTION, key="auditor")] = AUDITOR
