"""The native .miml file: a NumPy .npz archive, free of pickles, that keeps a whole Dataset."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any, BinaryIO

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core._runtime.progress import report
from miml_core.datasets.bags import as_labels
from miml_core.datasets.choices import MEDIA
from miml_core.datasets.dataset import Dataset
from miml_core.datasets.medium import medium_class
from miml_core.datasets.packing import cut_rows
from miml_core.io.files import InputFile, if_damaged, open_zip
from miml_core.io.join import with_groups_checked
from miml_core.io.metadata import dataset_fields, metadata_of
from miml_core.io.new_bags import made_like
from miml_core.io.request import ReadRequest
from miml_core.media.checking import check_medium

FORMAT = "miml-explorer"
VERSION = 4
_NAME_LISTS = ("label_names", "feature_names", "bag_ids")
_TEXT_MAPS = ("label_titles", "generator_options", "bag_credits")


def write_native(data: Dataset, file: BinaryIO) -> None:
    """Write a .miml to a file that is open for writing bytes, and leave it open."""
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        **metadata_of(data),
        **{key: getattr(data, key) for key in (*_NAME_LISTS, "generator", "id_column")},
        **{key: dict(getattr(data, key)) for key in (*_TEXT_MAPS, "bag_notes", "by_model")},
        "by_person": sorted(data.by_person),
        "precision": data.bags[0].dtype.name,
    }
    arrays: dict[str, Any] = {
        "manifest": np.frombuffer(json.dumps(manifest).encode(), np.uint8),
        "sizes": data.sizes,
        "instances": np.concatenate(data.bags),
        "labels": data.labels,
    }
    if data.n_unlabelled:
        arrays["labelled"] = data.labelled
    if data.folds is not None:
        arrays["folds"] = data.folds
    if data.groups is not None:
        arrays["groups"] = data.groups
    if data.instance_labels is not None:
        arrays["instance_labels"] = np.concatenate(data.instance_labels)
    for medium in data.all_media():
        arrays |= medium.to_arrays()
    np.savez_compressed(file, **arrays)


def read_native(file: Path | IO[bytes], *, check_sources: bool = True) -> Dataset:
    """Read a .miml file. `check_sources` decodes every picture, which our own files can skip."""
    with (
        open_zip(file, ".miml"),
        if_damaged("This is not a whole .miml file. Export or copy it again."),
        np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays,  # type: ignore[arg-type]
    ):
        data = _dataset(arrays)
    for medium in data.all_media() if check_sources else ():
        check_medium(medium)
    return data


def _dataset(arrays: Mapping) -> Dataset:
    manifest = json.loads(arrays["manifest"].tobytes())
    if manifest["format"] != FORMAT:
        raise ValueError("another program's archive")
    if manifest["version"] > VERSION:
        raise MIMLError(
            f"This file has format version {manifest['version']}, and this release reads up to "
            f"{VERSION}. Upgrade MIML Explorer."
        )
    sizes = arrays["sizes"]
    check_counts(
        bags=len(sizes),
        instances=int(sizes.sum()),
        labels=len(manifest["label_names"]),
        features=len(manifest["feature_names"]),
    )
    # Each version only adds parts, so an older file migrates by taking their defaults. Before
    # version 3, all labels were the file's.
    fields = dataset_fields(manifest)
    for name in MEDIA:
        fields |= medium_class(name).from_arrays(arrays, sizes).fields()
    for key in _TEXT_MAPS:
        fields[key] = {name: str(text) for name, text in manifest.get(key, {}).items()}
    if "instance_labels" in arrays:
        fields["instance_labels"] = cut_rows(as_labels(arrays["instance_labels"]), sizes)
    precision = np.float32 if manifest.get("precision") == "float32" else float
    return Dataset(
        bags=cut_rows(np.asarray(arrays["instances"], precision), sizes),
        labels=arrays["labels"],
        generator=manifest["generator"],
        folds=arrays.get("folds"),
        groups=arrays.get("groups"),
        labelled=arrays.get("labelled", ()),
        id_column=str(manifest.get("id_column", "")),
        by_person=list(map(str, manifest.get("by_person", ()))),
        by_model={id_: [*map(str, names)] for id_, names in manifest.get("by_model", {}).items()},
        bag_notes={int(index): str(note) for index, note in manifest["bag_notes"].items()},
        **fields,
        **{key: manifest[key] for key in _NAME_LISTS},
    )


def read_miml(file: InputFile, _: object, request: ReadRequest) -> Dataset:
    """Read a user's .miml file, which may hold anything."""
    report("Reading the set", 0.0)
    with file.seekable() as stream:
        data = read_native(stream)
    return with_groups_checked(made_like(data, request.like) if request.like else data, request)
