"""The sidebar's settings of an experiment: how bags are measured, and how they are split."""

import streamlit as st

from miml_core.datasets import OFFERED_DISTANCES, SCALINGS, SPLITS, Dataset, detail_classes
from miml_core.evaluation import BY_DETAIL, LARGEST_SEED, default_folds, default_split
from miml_core.models import short_name
from miml_core.views import parsing
from miml_core.views.requests import ExperimentRequest
from miml_core.views.words import describe_folds
from pages.ui import address, controls, own_folds
from pages.ui.text import plain

_FOLD_COUNTS, _MOST_FOLDS = (2, 3, 5, 10), 100
_MOST_REPEATS = 20
_SUMMARY_SIZES, _LARGE_BAG = (4, 8, 16, 32, 64, 128), 50
_STALE = ("fold", "page")


def folds(data: Dataset) -> object:
    """Give the folds that the address names, if any. It never names a file of the server's."""
    typed = own_folds.chosen(data) or address.text("folds")
    if typed == "holdout":
        return typed
    if not isinstance(typed, str) or (typed == "published" and data.folds is not None):
        address.correct({"split": None, "repeats": None})  # These folds leave nothing to choose.
        return typed
    count = address.get("folds", None, parsing.whole_from(2, _MOST_FOLDS))
    if typed and not count:
        address.drop_misspelled(["folds"])
    return count


def _splits(data: Dataset) -> dict[str, str]:
    splits = {name: title for name, title in SPLITS.items() if data.groups or name != "grouped"}
    return splits | {BY_DETAIL + name: f"Grouped by {name}" for name in detail_classes(data)}


def check(request: ExperimentRequest, data: Dataset) -> None:
    """Refuse what the controls could not show."""
    if request.split and request.split not in _splits(data):
        raise request.error("split", "This set has no such groups.")
    for name, most in (("repeats", _MOST_REPEATS), ("seed", LARGEST_SEED)):
        if (getattr(request, name) or 0) > most:
            raise request.error(name, f"It may be {most:,} at most.")


def draw(
    request: ExperimentRequest, whole: Dataset, shows_measuring: bool, shows_folds: bool
) -> None:
    """Draw the controls, folded into one line that says what they come to."""
    data = whole.only_labelled() if whole.n_labelled else whole
    scaling, distance = (
        request.scaling or data.presets.scaling,
        request.distance or data.presets.distance,
    )
    shows_measuring = shows_measuring or bool(request.scaling or request.distance)
    way = request.folds or default_folds(data, request.split, request.repeats)
    words = []
    if shows_measuring:
        words += [
            f"{SCALINGS[scaling]} scaling".replace("None", "No"),
            f"{short_name(distance)} distance",
        ]
    if shows_folds:
        words += [
            _in_words(data, way, request.split, request.repeats),
            f"seed {request.seed_for(data)}",
        ]
    if words:
        # Under its key it stays open while its title changes.
        with st.expander(plain(_capitalized(", ".join(words))), key="protocol"):
            if shows_measuring:
                controls.select("Scaling", "scaling", SCALINGS, scaling)
                titles = {name: short_name(title) for name, title in OFFERED_DISTANCES.items()}
                controls.select(
                    "Bag distance",
                    "distance",
                    titles,
                    distance,
                    term="Bag distance of the kNN algorithms",
                )
            if shows_folds:
                _draw_folds(request, data, way)
                own_folds.file_box(whole)
    is_large = data.sizes.max() > _LARGE_BAG or bool(request.summarize or data.presets.summarize)
    _limit("Instances per bag", "summarize", data, data.sizes.max(), is_large)
    _limit(
        "Dimensions", "dimensions", data, data.n_features, is_large and data.n_features > _LARGE_BAG
    )


def _in_words(data: Dataset, way: object, split: str | None, repeats: int = 1) -> str:
    return describe_folds(data, way, split, repeats).removeprefix("the ")


def _capitalized(words: str) -> str:
    return words[0].upper() + words[1:]


def _draw_folds(request: ExperimentRequest, data: Dataset, way: object) -> None:
    usual = default_folds(data, request.split or default_split(data))
    counts = sorted({count for count in (*_FOLD_COUNTS, usual, way) if isinstance(count, int)})
    ways: dict[str, object] = {"published": "published"} if data.folds is not None else {}
    ways |= {str(other): other for other in [*counts, "holdout"]}
    chosen = address.text("folds") or str(way)
    ways[chosen] = way
    titles = {key: _capitalized(_in_words(data, each, request.split)) for key, each in ways.items()}
    controls.select("Folds", "folds", titles, chosen, _STALE)
    if isinstance(way, int) or way == "holdout":
        controls.select("Split", "split", _splits(data), default_split(data), _STALE)
        controls.whole_number("Repeats", "repeats", request.repeats, 1, _MOST_REPEATS, _STALE)
    controls.whole_number("Seed", "seed", request.seed_for(data), 0, LARGEST_SEED)


def _limit(title: str, key: str, data: Dataset, present: int, is_worth_it: bool) -> None:
    """Offer to keep fewer instances or dimensions, where there is much to save."""
    value = address.get(key, getattr(data.presets, key), int)
    if value or is_worth_it:
        sizes = sorted({size for size in _SUMMARY_SIZES if size < present} | {value} - {0})
        controls.select(
            title, key, {0: "All"} | {size: f"At most {size:,}" for size in sizes}, value
        )
