"""A set's name, description, credit, terms, presets and details, as one line of JSON.

ARFF carries the line in a comment and MATLAB in a variable, where other programs ignore it.
"""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from miml_core.datasets.dataset import Dataset, Presets
from miml_core.io.files import if_damaged

_TEXTS = ("name", "description", "credit", "terms")
# The only release that saved an algorithm, and did not say so itself.
_LAST_WITHOUT_A_RECORD = "0.2.0"
METADATA_FIELDS = (*_TEXTS, "presets", "details")


def _as_dicts(nested: Mapping[str, Mapping]) -> dict[str, dict]:
    return {name: dict(values) for name, values in nested.items()}


def metadata_of(data: Dataset) -> dict[str, Any]:
    """Return a set's metadata as plain values."""
    presets = vars(data.presets) | {"parameters": _as_dicts(data.presets.parameters)}
    # By id, so that they stay with their bags if someone deletes rows from the file.
    details = data.details.set_axis(pd.Index(data.bag_ids, object)).to_dict()
    return {key: getattr(data, key) for key in _TEXTS} | {"presets": presets, "details": details}


def dataset_fields(metadata: Mapping[str, Any]) -> dict[str, Any]:
    """Turn what `metadata_of` gives back into arguments for Dataset."""
    stored = metadata["presets"]
    presets = Presets(
        stored["scaling"],
        stored["distance"],
        _as_dicts(stored["parameters"]),
        **{name: stored[name] for name in ("split", "summarize", "dimensions") if name in stored},
    )
    if stored.get("algorithm") is not None:
        release = str(stored.get("release", _LAST_WITHOUT_A_RECORD))
        presets = replace(
            presets, algorithm=str(stored["algorithm"]), seed=int(stored["seed"]), release=release
        )
    details = _as_dicts(metadata.get("details", {}))
    return {key: str(metadata[key]) for key in _TEXTS} | {"presets": presets, "details": details}


def metadata_line(data: Dataset) -> str:
    """Write a set's metadata as one line of JSON."""
    # A parameter may be a NumPy number. Presets are parsed from their text, so nothing is lost.
    return json.dumps(metadata_of(data), default=str)


def parse_metadata_line(line: str, place: str) -> dict[str, Any]:
    """Turn such a line into arguments for Dataset. `place` says where it stands in its file."""
    with if_damaged(f"{place} should hold the set's name and presets. Delete it, or export again."):
        return dataset_fields(json.loads(line))
