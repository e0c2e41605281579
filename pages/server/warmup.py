"""Work that is done before anyone asks: slow imports, and the distances of the open set.

Go through a stage of imports before importing from it: two threads that import one package at once
can see it half made.
"""

import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from miml_core._runtime.workspace import Workspace
    from miml_core.datasets import Dataset

_FIRST_SCREEN = "pages.ui.shell", "pages.ui.learn.bags"
_EVERYTHING = (
    *_FIRST_SCREEN,
    *("pages.ui.learn.neighbors", "pages.ui.sweep.picking", "pages.ui.across_sets"),
    *("pages.ui.neighbors.gallery", "miml_core.views.writers.document"),
)
# Pairs of instances times features. Nobody can stop this work, so it is a second at the most.
_MOST_WORK_AHEAD = 1.5e10
# The others may first have to be made from pictures, texts or sounds, which a visitor can stop.
_QUICK_TO_LOAD = "outfits", "scene", "birds", "msrc"
_lock, _loaded, _is_working_ahead = threading.Lock(), set[str](), threading.Lock()


def first_screen() -> None:
    _load(_FIRST_SCREEN)


def everything() -> None:
    """Import scikit-learn, the panels of the main pages, and the algorithms that they list."""
    _load(_EVERYTHING)
    from miml_core.models import ALGORITHMS

    ours = (place for place in ALGORITHMS.values() if place.startswith("miml_core."))
    _load(place.partition(":")[0] for place in ours)


def start(work: Callable[[], None] = first_screen) -> None:
    """Do this in the background, while the browser loads the page or the visitor reads it."""
    threading.Thread(target=work, daemon=True).start()


def _load(modules: Iterable[str]) -> None:
    for module in modules:
        if module not in _loaded:  # so the first screen never waits behind a later stage
            with _lock:
                import_module(module)
                _loaded.add(module)


def open_set(choices: Mapping[str, str]) -> None:
    """Load the catalog set of an address whose page the browser is still fetching."""
    everything()
    from miml_core import MIMLError
    from miml_core.catalog import CATALOG
    from pages.ui import sets

    name = choices.get("dataset", "")
    if name in _QUICK_TO_LOAD and CATALOG[name].is_present:
        with suppress(MIMLError):
            measure_ahead(sets.catalog_set(name)[0], sets.workspace_of(name), choices)


def measure_ahead(data: "Dataset", workspace: "Workspace", choices: Mapping[str, str]) -> None:
    """Find a set's neighbors, which nearly every page starts from. One set at a time."""
    everything()
    from miml_core import MIMLError
    from miml_core.datasets import DISTANCES
    from miml_core.evaluation import Experiment

    is_cheap = data.n_instances**2 * data.n_features <= _MOST_WORK_AHEAD
    scaling, distance = choices.get("scaling"), choices.get("distance", data.presets.distance)
    is_usual = distance in DISTANCES and not {"sample", "summarize", "dimensions"} & set(choices)
    if is_cheap and is_usual and not data.n_unlabelled and _is_working_ahead.acquire(False):
        try:
            experiment = Experiment(data, scaling, distance, workspace=workspace)
            with experiment.running() as space:
                if space.keeps_matrix:
                    space.lists(distance, 1, experiment.fewest_training_bags)
        except MIMLError:  # The page that needs them will say what is wrong.
            pass
        finally:
            _is_working_ahead.release()
