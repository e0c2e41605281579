"""The sidebar's settings of an experiment: how bags are measured, and how they are split."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from miml_core.datasets import OFFERED_DISTANCES, SCALINGS, SPLITS, Dataset
from miml_core.evaluation import LARGEST_SEED, Settings, default_folds, default_split
from miml_core.reporting import describe_folds
from pages.ui import controls, state
from pages.ui.server import visitor

_FOLD_COUNTS = (2, 3, 5, 10)
_MOST_REPEATS = 20
_SUMMARY_SIZES, _LARGE_BAG, _MOST_KEPT = (4, 8, 16, 32, 64, 128), 50, 100_000
_STALE = ("fold", "page")


def seed(data: Dataset) -> int:
    return int(controls.number("seed", data.presets.seed, 0, LARGEST_SEED))


def settings(data: Dataset, shows_measuring: bool, shows_folds: bool) -> Settings:
    def measuring(title: str, key: str, options: Mapping[str, str], usual: str, **look: Any) -> str:
        if shows_measuring or state.text(key):
            controls.select(title, key, options, usual, **look)
        return controls.chosen(key, options, usual)

    scaling = measuring("Scaling", "scaling", SCALINGS, data.presets.scaling)
    distance = measuring(
        "Bag distance",
        "distance",
        OFFERED_DISTANCES,
        visitor.server().distance or data.presets.distance,
        **controls.explained("Bag distance of the kNN algorithms"),
    )
    summary = _summary(data)
    folds, split, repeats = _folds(data.only_labelled() if data.n_labelled else data, shows_folds)
    return Settings(scaling, distance, folds, seed(data), split, repeats, *summary)


def _folds(data: Dataset, is_shown: bool) -> tuple[int | str, str | None, int]:
    """Published folds leave nothing to choose, so only the others get a split and repeats."""
    splits = {name: title for name, title in SPLITS.items() if data.groups or name != "grouped"}
    split = controls.chosen("split", splits, default_split(data))
    usual = int(default_folds(data, fit_to_size=True, split=split))
    counts = sorted({*_FOLD_COUNTS, usual, controls.number("folds", usual, 2, 100)})
    ways: list[int | str] = [*(["published"] if data.folds is not None else []), *counts, "holdout"]
    options = {
        way: describe_folds(data, way, split).removeprefix("the ").capitalize() for way in ways
    }
    is_plain = not (state.text("split") or state.text("repeats"))
    default = "published" if data.folds is not None and is_plain else usual
    folds = controls.chosen("folds", options, default)
    repeats, is_ours = controls.number("repeats", 1, 1, _MOST_REPEATS), folds != "published"
    if not is_ours:
        state.correct({"split": None, "repeats": None})
    if is_shown:
        line = describe_folds(data, folds, split, repeats if is_ours else 1).removeprefix("the ")
        # Under its key it stays open while its title changes.
        with st.expander(f"{line.capitalize()}, seed {seed(data)}", key="protocol"):
            controls.select("Folds", "folds", options, default, _STALE)
            if is_ours:
                controls.select("Split", "split", splits, split, _STALE)
                binding = controls.bound("repeats", repeats, _STALE)
                st.number_input(
                    "Repeats", 1, _MOST_REPEATS, **binding, **controls.explained("Repeats")
                )
            binding = controls.bound("seed", seed(data))
            st.number_input("Seed", 0, LARGEST_SEED, **binding, **controls.explained("Seed"))
    return (folds, split, repeats) if is_ours else (folds, None, 1)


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
