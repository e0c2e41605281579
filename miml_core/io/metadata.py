"""A set's name, description, credit, terms, presets and details, as one line of JSON.

ARFF carries the line in a comment and MATLAB in a variable, where other programs ignore it.
"""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.dataset import Dataset, Presets

_TEXTS = ("name", "description", "credit", "terms")
# The only release that saved an algorithm, and did not say so itself.
_LAST_WITHOUT_A_RECORD = "0.2.0"
METADATA_FIELDS = (*_TEXTS, "presets", "details")


def metadata_of(data: Dataset) -> dict[str, Any]:
    parameters = {owner: dict(values) for owner, values in data.presets.parameters.items()}
    presets = vars(data.presets) | {"parameters": parameters}
    # By id, so that they stay with their bags if someone deletes rows from the file.
    details = {
        name: dict(zip(data.bag_ids, own, strict=True)) for name, own in data.details.items()
    }
    return {key: getattr(data, key) for key in _TEXTS} | {"presets": presets, "details": details}


def dataset_fields(metadata: Mapping[str, Any]) -> dict[str, Any]:
    """The reverse of `metadata_of`: arguments for Dataset."""
    stored = metadata["presets"]
    parameters = {owner: dict(values) for owner, values in stored["parameters"].items()}
    presets = Presets(stored["scaling"], stored["distance"], parameters, stored.get("split"))
    presets = replace(
        presets, **{name: stored.get(name, 0) for name in ("summarize", "dimensions")}
    )
    if stored.get("algorithm") is not None:
        release = str(stored.get("release", _LAST_WITHOUT_A_RECORD))
        presets = replace(
            presets, algorithm=str(stored["algorithm"]), seed=int(stored["seed"]), release=release
        )
    details = {name: dict(own) for name, own in metadata.get("details", {}).items()}
    return {key: str(metadata[key]) for key in _TEXTS} | {"presets": presets, "details": details}


def metadata_line(data: Dataset) -> str:
    # A parameter may be a NumPy number. Presets are parsed from their text, so nothing is lost.
    return json.dumps(metadata_of(data), default=str)


def parse_metadata_line(line: str, place: str) -> dict[str, Any]:
    """Arguments for Dataset. `place` says where the line stands in its file."""
    try:
        return dataset_fields(json.loads(line))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        detail = f" {error}" if isinstance(error, MIMLError) else ""
        raise MIMLError(
            f"{place} should hold the set's name and presets, but cannot be read.{detail} "
            "Delete it, or export the set again."
        ) from error
