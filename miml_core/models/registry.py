"""The algorithms by name. A line here puts one on the command line and on the Compare page.

Classes are imported when first needed, so that `miml --help` does not wait for scikit-learn.
"""

from pkgutil import resolve_name
from typing import Any

from miml_core._runtime.errors import MIMLError, require_choice
from miml_core.models.parameters import Parameter, settable_parameters

ALGORITHMS = {
    "miml-knn": "miml_core.models.miml_knn:MIMLkNN",
    "citation-knn": "miml_core.models.citation_knn:CitationKNN",
    "mimlsvm": "miml_core.models.mimlsvm:MIMLSVM",
    "mimlboost": "miml_core.models.mimlboost:MIMLBoost",
    "mimlrbf": "miml_core.models.mimlrbf:MIMLRBF",
    "ml-knn": "miml_core.models.ml_knn:MLkNN",
    "mimlnn": "miml_core.models.mimlnn:MIMLNN",
    "mimlfast": "miml_core.models.mimlfast:MIMLfast",
    "set-kernel": "miml_core.models.set_kernel_ridge:SetKernelRidge",
    "pooling-net": "miml_core.models.pooling_net:PoolingNet",
    "pooled-forest": "miml_core.models.pooled_forest:PooledForest",
    "ensemble": "miml_core.models.ensemble:Ensemble",
    "pooled-logistic": "miml_core.models.pooled_logistic:PooledLogistic",
    "label-prior": "miml_core.models.label_prior:LabelPrior",
}
SUFFIXES = {"metric": "miml_core.models.metric_learner:MIMLMetricLearner"}
"""The steps that a name such as "miml-knn+metric" puts in front of its algorithm."""

NEIGHBOR_ALGORITHMS = ("miml-knn", "citation-knn")
DEFAULT_COMPARISON = ("miml-knn", "miml-knn+metric", "citation-knn", "citation-knn+metric")
REFERENCE = "label-prior"


def is_name(name: str) -> bool:
    base, *suffixes = name.split("+")
    return base in ALGORITHMS and len(SUFFIXES.keys() & suffixes) == len(suffixes)


def owners_in(name: str) -> list[str]:
    """The parts of a name, each of which owns parameters: the algorithm, then its suffixes."""
    if not is_name(name):
        raise MIMLError(
            f"Unknown algorithm {name!r}. Choose from: {', '.join(ALGORITHMS)}, "
            f"each with or without +{', +'.join(SUFFIXES)}."
        )
    return name.split("+")


def estimator_class(owner: str) -> Any:
    places = ALGORITHMS | SUFFIXES
    require_choice("algorithm", owner, places)
    return resolve_name(places[owner])


def title_of(name: str) -> str:
    """What pages and tables call an algorithm. A name that is none of ours stays as it is."""
    if not is_name(name):
        return name
    base, *suffixes = owners_in(name)
    return " + ".join([estimator_class(base).title, *suffixes])


def summary_of(owner: str) -> str:
    return (estimator_class(owner).__doc__ or "").partition("\n")[0]


def parameters_of(owner: str) -> dict[str, Parameter]:
    return settable_parameters(estimator_class(owner))


def parameter_of(owner: str, name: str) -> Parameter:
    require_choice(f"parameter of {owner}", name, parameters_of(owner))
    return parameters_of(owner)[name]
