"""The parts of a set that not every format has room for, put into words."""

from collections.abc import Collection

from miml_core._runtime.wording import in_a_row
from miml_core.datasets.choices import MEDIA_FIELDS
from miml_core.datasets.dataset import Dataset, usual_presets
from miml_core.io.iterables import without

# By Dataset's fields. Every format has room for the others.
_TITLES = {
    **{field: field for field in (*MEDIA_FIELDS, "name", "description", "credit")},
    "terms": "terms of use",
    "instance_labels": "instance labels",
    "by_person": "marks on a person's labels",
    "by_model": "labels from a model",
    "label_titles": "labels' full names",
    "generator": "choice of bag generator",
    "bag_notes": "notes on single bags",
    "bag_credits": "credits for single bags",
}


def lost_presets_advice(data: Dataset, room_for: Collection[str]) -> str:
    """Name the flags that give the same results, if a file has no room for the presets."""
    presets = data.presets
    usual = usual_presets(data.bags)
    flags = [
        f"--{name} {getattr(presets, name)}"
        for name in ("scaling", "distance", "split", "algorithm", "seed", "summarize", "dimensions")
        if getattr(presets, name) != getattr(usual, name)
    ] + [
        f"--set {owner}.{name}={value}"
        for owner, values in presets.parameters.items()
        for name, value in values.items()
    ]
    if "presets" in room_for or not flags:
        return ""
    return f"For the same results from this file, use {' '.join(flags)}"


def describe_contents(data: Dataset, room_for: Collection[str]) -> str:
    """Say what a format with room for these fields leaves out of a set."""
    lost = [_TITLES[field] for field in without(_TITLES, room_for) if getattr(data, field)]
    if not lost:
        return "This format keeps all of the set."
    return (
        "This format keeps the bags with their ids, features and labels. It leaves out the set's "
        f"{in_a_row(lost)}. {lost_presets_advice(data, room_for)}"
    ).strip()
