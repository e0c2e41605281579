"""The algorithms by name. A line here puts one on the command line and on the Compare page.

Classes are imported when first needed, so that `miml --help` does not wait for scikit-learn.
"""

from collections.abc import Iterable
from pkgutil import resolve_name
from typing import Any

from miml_core._runtime.errors import MIMLError, require_choice
from miml_core._runtime.user_code import OwnCode, Registry
from miml_core.models.parameters import Parameter, settable_parameters

_ALGORITHMS = {
    "miml-knn": "miml_core.models.classifiers.miml_knn:MIMLkNN",
    "citation-knn": "miml_core.models.classifiers.citation_knn:CitationKNN",
    "mimlsvm": "miml_core.models.classifiers.mimlsvm:MIMLSVM",
    "mimlboost": "miml_core.models.classifiers.mimlboost:MIMLBoost",
    "mimlrbf": "miml_core.models.classifiers.mimlrbf:MIMLRBF",
    "ml-knn": "miml_core.models.classifiers.ml_knn:MLkNN",
    "mimlnn": "miml_core.models.classifiers.mimlnn:MIMLNN",
    "mimlfast": "miml_core.models.classifiers.mimlfast:MIMLfast",
    "set-kernel": "miml_core.models.classifiers.set_kernel_ridge:SetKernelRidge",
    "pooling-net": "miml_core.models.classifiers.pooling_net:PoolingNet",
    "pooled-forest": "miml_core.models.classifiers.pooled_forest:PooledForest",
    "ensemble": "miml_core.models.wrappers.ensemble:Ensemble",
    "pooled-logistic": "miml_core.models.classifiers.pooled_logistic:PooledLogistic",
    "label-prior": "miml_core.models.classifiers.label_prior:LabelPrior",
}
_LEARNERS = {
    "metric": "miml_core.models.transformers.metric_learner:MIMLMetricLearner",
    "nca": "miml_core.models.transformers.bag_nca:BagNCA",
}
WRAPPERS = {
    "tuned": "miml_core.models.wrappers.tuned:Tuned",
    "calibrated": "miml_core.models.wrappers.calibrated:Calibrated",
}
ALGORITHMS = Registry(_ALGORITHMS, lambda code: code.algorithms)
LEARNERS = Registry(_LEARNERS, lambda code: code.learners)
SUFFIXES = Registry(_LEARNERS | WRAPPERS, lambda code: code.learners)
"""What a name such as "miml-knn+metric+tuned" adds to its algorithm, from the inside out."""

LINEUPS = {
    "The papers' algorithms": ("miml-knn", "mimlsvm", "mimlboost"),
    "The learned metrics": ("miml-knn", "miml-knn+metric", "miml-knn+nca"),
    "The strongest": ("ensemble", "set-kernel", "pooling-net", "pooled-forest"),
    "The fastest": ("miml-knn", "citation-knn", "ml-knn", "pooled-logistic"),
}
NEIGHBOR_ALGORITHMS = ("miml-knn", "citation-knn")
DEFAULT_COMPARISON = ("miml-knn", "miml-knn+metric", "citation-knn", "citation-knn+metric")
REFERENCE = "label-prior"
INSTANCE_SCORER = AUDITOR = "set-kernel"
AUTO = "auto"
"""Stands for the algorithm that cross-validation chooses for labelling."""


def own_code_in(algorithms: Iterable[str], distances: Iterable[str] = ()) -> OwnCode:
    """Find the user's code in names like "mine.py:Mine+mine.py:Learner" and "mine.py:far"."""
    owners = [_split(name) for name in algorithms]

    def places(names: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for name in names if ":" in name))

    return OwnCode(
        places(base for base, *_ in owners),
        places(suffix for _, *suffixes in owners for suffix in suffixes),
        places(distances),
    )


def _split(name: str) -> list[str]:
    """Split a name at its plus signs, except those in the file name of a user's class."""
    owners: list[str] = []
    pieces: list[str] = []
    for piece in name.split("+"):
        is_ours = not pieces and piece.lower() in (SUFFIXES if owners else ALGORITHMS)
        pieces.append(piece)
        if is_ours or (":" in piece and piece.rpartition(":")[2].isidentifier()):
            owners, pieces = [*owners, "+".join(pieces)], []
    return [*owners, "+".join(pieces)] if pieces else owners


def is_name(name: str) -> bool:
    """Tell whether a text is a known algorithm, with any known suffixes once each."""
    base, *suffixes = _split(name)
    return base in ALGORITHMS and len(SUFFIXES.keys() & suffixes) == len(suffixes)


def spelled(typed: str) -> str:
    """Put a typed name into lower case, but for the places of a user's classes."""
    return "+".join(owner if ":" in owner else owner.lower() for owner in _split(typed.strip()))


def owners_in(name: str) -> list[str]:
    """List the parts of a name, each of which owns parameters: the algorithm, then its suffixes."""
    if not is_name(name):
        raise MIMLError(
            f"Unknown algorithm {name!r}. Choose from: {', '.join(ALGORITHMS)}, "
            f"each with any of +{', +'.join(SUFFIXES)}."
        )
    base, *suffixes = _split(name)
    learners = [suffix for suffix in suffixes if suffix in LEARNERS]
    return [base, *learners, *(wrapper for wrapper in WRAPPERS if wrapper in suffixes)]


def short_name(owner: str) -> str:
    """Drop the file from the place of a user's class, as titles and a pipeline's steps do."""
    return owner.rpartition(":")[2]


def estimator_class(owner: str) -> Any:
    """Import the class of an algorithm or a suffix."""
    places = {**ALGORITHMS, **SUFFIXES}
    require_choice("algorithm", owner, places)
    if places[owner].startswith("miml_core."):
        return resolve_name(places[owner])
    from miml_core.models.user_classes import own_class  # imports scikit-learn

    return own_class(places[owner])


def require_classifier(owner: str) -> None:
    kind = estimator_class(owner)
    if hasattr(kind, "transform") and not hasattr(kind, "predict"):
        raise MIMLError(f"{owner} transforms bags. Put it after an algorithm: miml-knn+{owner}.")


def owner_title(owner: str) -> str:
    kind = estimator_class(owner)
    return getattr(kind, "title", kind.__name__)


def title_of(name: str) -> str:
    """Return an algorithm's title for pages and tables. A name that is not ours stays as it is."""
    if not is_name(name):
        return name
    base, *suffixes = owners_in(name)
    return " + ".join([owner_title(base), *map(short_name, suffixes)])


def summary_of(owner: str) -> str:
    """Return the first line of a class's docstring, which describes it on the pages."""
    return (estimator_class(owner).__doc__ or "").strip().partition("\n")[0]


def parameters_of(owner: str) -> dict[str, Parameter]:
    return settable_parameters(estimator_class(owner))


def parameter_of(owner: str, name: str) -> Parameter:
    if fault := getattr(estimator_class(owner), "fault", None):
        raise MIMLError(fault)
    require_choice(f"parameter of {owner}", name, parameters_of(owner))
    return parameters_of(owner)[name]
