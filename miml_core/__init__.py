"""Multi-instance multi-label learning: data sets, bag distances, estimators and evaluation."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Imported on first use, so that `miml --help` does not wait for scikit-learn.
_HOMES = {
    "MIMLError": "errors",
    "Dataset": "datasets.dataset",
    "load_dataset": "datasets.catalog",
    "read_dataset": "datasets.reading",
    "write_dataset": "datasets.writing",
    "rebag": "datasets.generators",
    "scale_bags": "scaling",
    "bag_distances": "distances",
    "MIMLkNN": "models.miml_knn",
    "CitationKNN": "models.citation_knn",
    "MIMLSVM": "models.mimlsvm",
    "MIMLBoost": "models.mimlboost",
    "MIMLRBF": "models.mimlrbf",
    "PooledLogistic": "models.pooled_logistic",
    "LabelPrior": "models.label_prior",
    "MIMLMetricLearner": "models.metric_learner",
    "evaluate": "evaluation.metrics",
    "label_report": "evaluation.metrics",
    "sweep": "evaluation.sweep",
    "iter_sweep": "evaluation.sweep",
    "compare": "evaluation.comparison",
    "match_instances": "explain.matches",
    "explain_prediction": "explain.prediction",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
