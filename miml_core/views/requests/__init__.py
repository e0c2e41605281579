"""The request of each view. A line in REQUESTS gives one its command, and a place in studies."""

from miml_core.views.options import Request
from miml_core.views.requests.evaluation import AlgorithmsRequest as AlgorithmsRequest
from miml_core.views.requests.evaluation import CompareRequest as CompareRequest
from miml_core.views.requests.evaluation import PapersRequest as PapersRequest
from miml_core.views.requests.evaluation import RankRequest as RankRequest
from miml_core.views.requests.evaluation import SweepRequest as SweepRequest
from miml_core.views.requests.experiment import ExperimentRequest as ExperimentRequest
from miml_core.views.requests.explanation import InstancesRequest as InstancesRequest
from miml_core.views.requests.explanation import NeighborsRequest as NeighborsRequest
from miml_core.views.requests.explanation import WhatIfRequest as WhatIfRequest
from miml_core.views.requests.labelling import AuditRequest as AuditRequest
from miml_core.views.requests.labelling import PredictRequest as PredictRequest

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
