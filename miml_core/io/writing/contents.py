"""The parts of a set that not every format has room for, put into words."""

from collections.abc import Collection, Sequence

from miml_core.datasets.choices import MEDIA_FIELDS
from miml_core.datasets.dataset import Dataset, usual_presets

_ARRAYS = ("folds", "groups", *MEDIA_FIELDS, "instance_labels")
_TITLES = {
    **{field: field for field in _ARRAYS},
    "labelled": "marks on unlabelled bags",
    "by_person": "marks on a person's labels",
    "by_model": "labels from a model",
    "label_titles": "labels' full names",
    "generator": "choice of bag generator",
    "instance_labels": "instance labels",
    "bag_notes": "notes on single bags",
    "bag_credits": "credits for single bags",
    "details": "details",
    "name": "name",
    "description": "description",
    "credit": "credit",
    "terms": "terms of use",
    "presets": "presets",
}


def optional_parts(data: Dataset) -> dict[str, str]:
    """List what a set has besides bags, labels and their names, as titles by Dataset's fields."""
    amounts = {
        **{field: getattr(data, field) is not None for field in _ARRAYS},
        "labelled": data.n_unlabelled,
        "details": [*data.details],
        "presets": preset_flags(data),
    }
    return {
        field: title for field, title in _TITLES.items() if amounts.get(field, getattr(data, field))
    }


def preset_flags(data: Dataset) -> list[str]:
    """List the command's flags that give a set without presets those of this one."""
    presets, usual = data.presets, usual_presets(data.bags)
    flags = [
        f"--{name} {getattr(presets, name)}"
        for name in ("scaling", "distance", "split", "algorithm", "seed", "summarize", "dimensions")
        if getattr(presets, name) != getattr(usual, name)
    ]
    return flags + [
        f"--set {owner}.{name}={value}"
        for owner, values in presets.parameters.items()
        for name, value in values.items()
    ]


def lost_presets_advice(data: Dataset, room_for: Collection[str]) -> str:
    """Say how to get the same results from a file without the presets, if any is lost."""
    flags = [] if "presets" in room_for else preset_flags(data)
    return f"For the same results from this file, use {' '.join(flags)}" if flags else ""


def describe_contents(data: Dataset, room_for: Collection[str]) -> str:
    """Say what a format with room for these fields holds of a set, and what it leaves out."""
    parts = optional_parts(data)
    held = [title for field, title in parts.items() if field in room_for]
    lost = [title for field, title in parts.items() if field not in room_for]
    bags = f"{len(data):,} bags with their" if len(data) > 1 else "1 bag with its"
    text = f"Holds {bags} ids, features and labels"
    text += f", and the set's {_joined(held)}." if held else "."
    if lost:
        text += f" Leaves out the set's {_joined(lost)}."
    return f"{text} {lost_presets_advice(data, room_for)}".strip()


def _joined(titles: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(titles[:-1]), titles[-1])))
