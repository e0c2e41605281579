"""The algorithms by name. An entry here puts one in the command line and on the Compare page."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from math import isfinite
from typing import Any

from miml_core._runtime.errors import MIMLError, require_choice

METRIC_SUFFIX = "+metric"


@dataclass(frozen=True)
class Parameter:
    """An argument that users may set: a flag, a number of the type of `low`, or one of `words`."""

    name: str
    title: str
    default: Any
    low: float = 0
    high: float = 1
    words: tuple[str, ...] = ()

    def parse(self, typed: str) -> Any:
        text = typed.strip().lower()
        if isinstance(self.default, bool):
            require_choice(f"value of {self.name}", text, ("true", "false"))
            return text == "true"
        if text in self.words:
            return text
        try:
            value = type(self.low)(text)
        except ValueError:
            value = float("nan")
        if not (isfinite(value) and self.low <= value <= self.high):
            number = "whole number" if isinstance(self.low, int) else "number"
            words = "".join(f', or "{word}"' for word in self.words)
            raise MIMLError(
                f"{self.name} must be a {number} from {self.low:g} to {self.high:g}{words}, "
                f"not {typed!r}."
            )
        return value


@dataclass(frozen=True)
class Size:
    """What the time of fitting a fold depends on."""

    bags: float
    instances: float
    features: int
    labels: int


@dataclass(frozen=True)
class Algorithm:
    """`estimator` is "module.Class" under miml_core.models, imported when first needed.

    `distance` is the bag distance that it uses: "chosen" for the user's, a fixed kind, or None.
    `seconds` roughly predicts one fold on one core, distances aside.
    """

    title: str
    estimator: str
    summary: str
    parameters: tuple[Parameter, ...] = ()
    distance: str | None = None
    seconds: Callable[[Size, Mapping[str, Any]], float] = lambda size, values: 0.0

    def build(self, values: Mapping[str, Any], distance: str, seed: int) -> Any:
        module, _, name = self.estimator.rpartition(".")
        estimator = getattr(import_module(f"miml_core.models.{module}"), name)(**values)
        if self.distance == "chosen":
            estimator.set_params(distance=distance)
        if "random_state" in estimator.get_params():
            estimator.set_params(random_state=seed)
        return estimator


_R = Parameter("r", "References r", 10, 1, 1000)
_GAMMA = Parameter("gamma", "Kernel gamma", "scale", 1e-9, 1e6, ("scale",))
_C = Parameter("C", "Penalty C", 1.0, 1e-6, 1e6)

ALGORITHMS = {
    "miml-knn": Algorithm(
        "MIML-kNN",
        "miml_knn.MIMLkNN",
        "Counts labels over references and citers, then weighs the counts.",
        (
            _R,
            Parameter("c", "Citers c", 20, 0, 1000),
            Parameter("count_twice", "Count a reference that cites twice", False),
        ),
        "chosen",
        lambda n, _: n.bags * (2e-7 * n.labels + 5e-10 * n.labels**2),
    ),
    "citation-knn": Algorithm(
        "Citation-kNN",
        "citation_knn.CitationKNN",
        "References and citers vote.",
        (_R, Parameter("c", "Citers c", 10, 0, 1000)),
        "chosen",
        lambda n, _: 2e-8 * n.bags * n.labels,
    ),
    "mimlsvm": Algorithm(
        "MIMLSVM",
        "mimlsvm.MIMLSVM",
        "SVMs on a bag's maximal Hausdorff distances to medoid bags.",
        (Parameter("medoid_share", "Medoids, share of bags", 0.2, 0.001, 1.0), _GAMMA, _C),
        "maximal",
        lambda n, _: n.bags**2 * (4e-8 + 8e-9 * n.labels),
    ),
    "mimlboost": Algorithm(
        "MIMLBoost",
        "mimlboost.MIMLBoost",
        "Boosts an instance classifier: here a least-squares SVM, not the original's full SVM.",
        (
            Parameter("rounds", "Rounds", 25, 1, 500),
            Parameter("landmarks", "Kernel landmarks", 400, 1, 5000),
            _GAMMA,
            Parameter("ridge", "Ridge", 1.0, 0.01, 1e6),
        ),
        None,
        lambda n, p: 1.7e-11 * p["rounds"] * n.labels * (n.instances + 2000) * p["landmarks"] ** 2,
    ),
    "mimlrbf": Algorithm(
        "MIMLRBF",
        "mimlrbf.MIMLRBF",
        "An RBF network on average Hausdorff distances to each label's medoids.",
        (
            Parameter("medoid_share", "Medoids, share of a label's bags", 0.1, 0.001, 1.0),
            Parameter("width", "Width", 0.6, 0.001, 100.0),
        ),
        "average",
        lambda n, p: (
            1e-8 * n.bags**2 + 6e-10 * n.bags * (p["medoid_share"] * n.bags + n.labels) ** 2
        ),
    ),
    "pooled-logistic": Algorithm(
        "Pooled logistic",
        "pooled_logistic.PooledLogistic",
        "Baseline: logistic regression on each bag's mean, minimum and maximum.",
        (_C,),
        None,
        lambda n, _: n.labels * (0.005 + 1e-7 * n.bags * n.features),
    ),
    "label-prior": Algorithm(
        "Label prior", "label_prior.LabelPrior", "Baseline: the training frequencies alone."
    ),
}

METRIC = Algorithm(
    "Learned metric",
    "metric_learner.MIMLMetricLearner",
    "A linear map learned on each fold's training bags.",
    (
        Parameter("n_components", "Components", "auto", 1, 100_000, ("auto", "all", "labels")),
        Parameter("n_centers", "Centers a label", 1, 1, 8),
        Parameter("max_iter", "Iterations", 10, 1, 50),
        Parameter("orthonormal", "Orthonormalize", False),
    ),
    "chosen",
    lambda n, p: (
        p["max_iter"]
        * (2 if p["n_components"] == "auto" else 1)
        * (
            n.instances * (5e-7 + 2e-10 * n.features**2)
            + 1e-9 * n.features**3
            + 2e-7 * (n.labels * p["n_centers"]) ** 2
        )
    ),
)

NEIGHBOR_ALGORITHMS = ("miml-knn", "citation-knn")
DEFAULT_COMPARISON = ("miml-knn", "miml-knn+metric", "citation-knn", "citation-knn+metric")


def split_name(name: str) -> tuple[str, bool]:
    """ "miml-knn+metric" is ("miml-knn", True)."""
    base = name.removesuffix(METRIC_SUFFIX)
    if base not in ALGORITHMS:
        raise MIMLError(
            f"Unknown algorithm {name!r}. Choose from: {', '.join(ALGORITHMS)}, "
            f"each with or without {METRIC_SUFFIX}."
        )
    return base, base != name


def title_of(name: str) -> str:
    base, learned = split_name(name)
    return ALGORITHMS[base].title + (" + metric" if learned else "")


def configurable(owner: str) -> Algorithm:
    """An algorithm by its name, or the metric learner by "metric"."""
    require_choice("algorithm", owner, [*ALGORITHMS, "metric"])
    return ALGORITHMS.get(owner, METRIC)


def parameter_of(owner: str, name: str) -> Parameter:
    parameters = {parameter.name: parameter for parameter in configurable(owner).parameters}
    require_choice(f"parameter of {owner}", name, parameters)
    return parameters[name]
