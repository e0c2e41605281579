"""Where released names used to live. Old imports need them, and so do pickles of old models."""

import sys
from collections.abc import Callable
from importlib import import_module
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

from miml_core._runtime.dashboard import dashboard_module

_RENAMED_MODULES = {
    "bags": "datasets.bags",
    "datasets.catalog": "catalog",
    "datasets.catalog.entries": "catalog.named_sets",
    "datasets.generators": "media.bagging",
    "datasets.reading": "io.reading",
    "datasets.writing": "io.writing.exports",
    "distances": "neighbors.distances",
    "errors": "_runtime.errors",
    "evaluation.metrics": "evaluation.measures",
    "evaluation.sweep": "evaluation.sweeps",
    "explain.instances": "models.instance_scores",
    "explain.labelling": "labelling.predictions",
    "explain.suspects": "labelling.doubtful_labels",
    "models.borrowed": "models.wrappers.per_label",
    "models.own": "models.user_classes",
    "models.transformer": "models.transformers.base",
    "nearest": "neighbors.search",
    "scaling": "datasets.scaling",
}
# These modules were beside the folder that they are in now.
_FILED_MODULES = {
    "evaluation.protocol": "folds fold_report",
    "evaluation.statistics": "friedman ranks significance",
    "models._solvers": "adamw batches instance_learners kernel_ridge label_centers medoids "
    "normal_equations pooling weighted_ridge",
    "models.classifiers": "citation_knn label_prior miml_knn mimlboost mimlfast mimlnn mimlrbf "
    "mimlsvm ml_knn neighbor_classifier pooled_forest pooled_logistic pooling_net set_kernel_ridge",
    "models.transformers": "bag_scaler bag_summarizer metric_learner",
    "models.wrappers": "calibrated ensemble inner_folds instance_classifier pooled_classifier",
}
_MODULES = _RENAMED_MODULES | {
    f"{folder.partition('.')[0]}.{name}": f"{folder}.{name}"
    for folder, names in _FILED_MODULES.items()
    for name in names.split()
}


class _OldModule(ModuleType):
    def __getattr__(self, name: str) -> Any:
        # Tools probe every loaded module for names like __file__, which must import nothing.
        if name.startswith("__"):
            raise AttributeError(name)
        home = _MODULES[self.__name__.removeprefix("miml_core.")]
        return getattr(import_module(f"miml_core.{home}"), name)


def register_old_modules() -> None:
    for old in _MODULES:
        sys.modules[f"miml_core.{old}"] = _OldModule(f"miml_core.{old}")


def with_old_names(
    find: Callable[[str], Any], *packages: str, **renamed: str
) -> Callable[[str], Any]:
    """Extend a package's `__getattr__` to the exports that moved to `packages` or were renamed."""

    def find_anywhere(name: str) -> Any:
        try:
            return find(renamed.get(name, name))
        except AttributeError:
            for package in packages:
                if name in import_module(f"miml_core.{package}").__all__:
                    return resolve_name(f"miml_core.{package}:{name}")
            raise

    return find_anywhere


def with_stored_sets(find: Callable[[str], Any]) -> Callable[[str], Any]:
    """The same for visitors' stored sets, which now belong to the dashboard."""
    moved = "Shelf", "StoredSet", "delete_expired"
    return lambda name: (
        getattr(dashboard_module("server.shelf"), name) if name in moved else find(name)
    )
