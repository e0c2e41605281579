"""The sidebar's settings of an experiment: how bags are measured, and how they are split."""

from typing import Any

import streamlit as st

from miml_core.datasets import OFFERED_DISTANCES, SCALINGS, SPLITS, Dataset
from miml_core.evaluation import LARGEST_SEED, Settings, default_folds, default_split
from miml_core.models import short_name
from miml_core.reporting import describe_folds
from pages.ui import controls, own_folds, state
from pages.ui.server import visitor
from pages.ui.text import plain

_FOLD_COUNTS = (2, 3, 5, 10)
_MOST_REPEATS = 20
_SUMMARY_SIZES, _LARGE_BAG, _MOST_KEPT = (4, 8, 16, 32, 64, 128), 50, 100_000
_STALE = ("fold", "page")


def seed(data: Dataset) -> int:
    return int(controls.number("seed", data.presets.seed, 0, LARGEST_SEED))


def settings(data: Dataset, shows_measuring: bool, shows_folds: bool) -> Settings:
    """Their controls are folded into one line, which says what they come to."""
    scaling = controls.chosen("scaling", SCALINGS, data.presets.scaling)
    usual_distance = visitor.server().distance or data.presets.distance
    distance = controls.chosen("distance", OFFERED_DISTANCES, usual_distance)
    way = _Folds(data)
    shown = {key for key in ("scaling", "distance") if shows_measuring or state.text(key)}
    words = [
        *[f"{SCALINGS[scaling]} scaling".replace("None", "No")] * ("scaling" in shown),
        *[f"{short_name(distance)} distance"] * ("distance" in shown),
        *[way.in_words, f"seed {seed(data)}"] * shows_folds,
    ]
    if line := ", ".join(words):
        # Under its key it stays open while its title changes.
        with st.expander(plain(line[0].upper() + line[1:]), key="protocol"):
            if "scaling" in shown:
                controls.select("Scaling", "scaling", SCALINGS, scaling)
            if "distance" in shown:
                look = controls.explained("Bag distance of the kNN algorithms")
                controls.select("Bag distance", "distance", OFFERED_DISTANCES, distance, **look)
            if shows_folds:
                way.draw()
    split, repeats = (way.split, way.repeats) if way.are_ours else (None, 1)
    return Settings(scaling, distance, way.folds, seed(data), split, repeats, *_summary(data))


class _Folds:
    """Published folds and a file's leave nothing to choose. Others have a split and repeats."""

    def __init__(self, whole: Dataset) -> None:
        self.whole, self.data = whole, whole.only_labelled() if whole.n_labelled else whole
        data, listed = self.data, own_folds.chosen(whole)
        self.splits = {
            name: one for name, one in SPLITS.items() if data.groups or name != "grouped"
        }
        self.split = controls.chosen("split", self.splits, default_split(data))
        usual = int(default_folds(data, split=self.split))
        counts = sorted({*_FOLD_COUNTS, usual, controls.number("folds", usual, 2, 100)})
        ways: list[Any] = [*["published"] * (data.folds is not None), *counts, "holdout"]
        self.ways = {way: way for way in ways} | ({state.text("folds"): listed} if listed else {})
        is_plain = not (state.text("split") or state.text("repeats"))
        self.default = "published" if data.folds is not None and is_plain else usual
        self.folds = self.ways[controls.chosen("folds", self.ways, self.default)]
        self.are_ours = self.folds != "published" and not listed
        if not self.are_ours:
            state.correct({"split": None, "repeats": None})
        self.repeats = controls.number("repeats", 1, 1, _MOST_REPEATS)
        self.in_words = describe_folds(data, self.folds, self.split, self.repeats).removeprefix(
            "the "
        )

    def draw(self) -> None:
        titles = {
            key: describe_folds(self.data, way, self.split).removeprefix("the ")
            for key, way in self.ways.items()
        }
        titles = {key: title[0].upper() + title[1:] for key, title in titles.items()}
        controls.select("Folds", "folds", titles, self.default, _STALE)
        if self.are_ours:
            controls.select("Split", "split", self.splits, self.split, _STALE)
            binding = controls.bound("repeats", self.repeats, _STALE)
            st.number_input("Repeats", 1, _MOST_REPEATS, **binding, **controls.explained("Repeats"))
        binding = controls.bound("seed", seed(self.data))
        st.number_input("Seed", 0, LARGEST_SEED, **binding, **controls.explained("Seed"))
        own_folds.file_box(self.whole)


def _summary(data: Dataset) -> tuple[int, int]:
    """Instances per bag and dimensions. Each is offered only where there is much to save."""

    def limit(title: str, key: str, present: int, offered_from: int) -> int:
        value = controls.number(key, getattr(data.presets, key), 0, _MOST_KEPT)
        if value or present > offered_from:
            sizes = sorted({size for size in _SUMMARY_SIZES if size < present} | {value} - {0})
            controls.select(title, key, {0: "All"} | {n: f"At most {n:,}" for n in sizes}, value)
        return int(value)

    most = limit("Instances per bag", "summarize", data.sizes.max(), _LARGE_BAG)
    is_worth_it = most or data.sizes.max() > _LARGE_BAG
    return most, limit(
        "Dimensions", "dimensions", data.n_features, _LARGE_BAG if is_worth_it else _MOST_KEPT
    )
