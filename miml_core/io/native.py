"""The native .miml file: a NumPy .npz archive, free of pickles, that keeps a whole Dataset."""

import json
import os
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts, check_unpacked
from miml_core._runtime.progress import report
from miml_core.datasets.bags import as_labels, unstack
from miml_core.datasets.dataset import Dataset, Regions
from miml_core.datasets.pictures import check_picture
from miml_core.io.metadata import dataset_fields, metadata_of

FORMAT = "miml-explorer"
VERSION = 2
_NAME_LISTS = ("label_names", "feature_names", "bag_ids")
_ANY_TEXT = "surrogatepass"


def write_native(data: Dataset, file: BinaryIO) -> None:
    """Write a .miml to a file that is open for writing bytes, and leave it open."""
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        **metadata_of(data),
        **{key: getattr(data, key) for key in (*_NAME_LISTS, "generator")},
        "bag_notes": dict(data.bag_notes),
        "label_titles": dict(data.label_titles),
        "id_column": data.id_column,
    }
    arrays: dict[str, Any] = {
        "manifest": np.frombuffer(json.dumps(manifest).encode(), np.uint8),
        "sizes": data.sizes.astype(np.int64),
        "instances": np.concatenate(data.bags),
        "labels": data.labels,
    }
    if data.n_unlabelled:
        arrays["labelled"] = data.labelled
    if data.folds is not None:
        arrays["folds"] = data.folds.astype(np.int64)
    if data.groups is not None:
        arrays["groups"] = np.array(data.groups, np.str_)
    if data.instance_labels is not None:
        arrays["instance_labels"] = np.concatenate(data.instance_labels)
    if data.pictures is not None:
        arrays |= _joined("pictures", data.pictures)
    if data.regions is not None:
        arrays["boxes"] = np.concatenate([regions.boxes for regions in data.regions])
        arrays |= _joined("segments", [regions.segments or b"" for regions in data.regions])
    if data.texts is not None:
        arrays |= _joined("texts", [text.encode(errors=_ANY_TEXT) for text in data.texts])
    if data.passages is not None:
        arrays["passages"] = np.concatenate(data.passages).astype(np.int64)
    np.savez_compressed(file, **arrays)


def read_native(file: Path | BinaryIO, *, check_pictures: bool = True) -> Dataset:
    """`check_pictures` decodes every picture; files that we wrote ourselves can skip that."""
    try:
        with zipfile.ZipFile(file) as archive:
            check_unpacked(sum(member.file_size for member in archive.infolist()))
        if not isinstance(file, os.PathLike | str):
            file.seek(0)
        with np.load(file, allow_pickle=False) as arrays:
            data = _dataset(arrays)
    except MIMLError:
        raise
    except Exception as error:  # Damage surfaces in NumPy as almost any type.
        raise MIMLError("This is not a whole .miml file. Export or copy it again.") from error
    if check_pictures:
        segments = [regions.segments for regions in data.regions or () if regions.segments]
        pictures = (*(data.pictures or ()), *segments)
        for done, picture in enumerate(pictures):
            report("Checking the pictures", done / len(pictures))
            check_picture(picture)
    return data


def _dataset(arrays: Any) -> Dataset:
    manifest = json.loads(arrays["manifest"].tobytes())
    if manifest["format"] != FORMAT:
        raise ValueError("another program's archive")
    if manifest["version"] > VERSION:
        raise MIMLError(
            f"This file has format version {manifest['version']}, and this release reads up to "
            f"{VERSION}. Upgrade MIML Explorer."
        )
    sizes = arrays["sizes"]
    check_counts(bags=len(sizes), instances=int(sizes.sum()), labels=len(manifest["label_names"]))
    check_counts(instances=int(sizes.sum()), features=len(manifest["feature_names"]))
    regions = instance_labels = texts = None
    if "texts" in arrays:
        texts = tuple(text.decode(errors=_ANY_TEXT) for text in _parted("texts", arrays))
    # Version 2 only adds optional parts, so version 1 needs no migration.
    titles = manifest.get("label_titles", {})
    if "boxes" in arrays:
        boxes = _cut(arrays["boxes"].astype(np.float64), sizes)
        pairs = zip(boxes, _parted("segments", arrays), strict=True)
        regions = tuple(Regions(box, segments or None) for box, segments in pairs)
    if "instance_labels" in arrays:
        instance_labels = _cut(as_labels(arrays["instance_labels"]), sizes)
    return Dataset(
        bags=_cut(arrays["instances"], sizes),
        labels=arrays["labels"],
        pictures=_parted("pictures", arrays) if "pictures" in arrays else None,
        regions=regions,
        generator=manifest["generator"],
        instance_labels=instance_labels,
        folds=arrays.get("folds"),
        groups=arrays.get("groups"),
        texts=texts,
        passages=_cut(arrays["passages"], sizes) if "passages" in arrays else None,
        labelled=arrays.get("labelled"),
        id_column=str(manifest.get("id_column", "")),
        label_titles={name: str(title) for name, title in titles.items()},
        bag_notes={int(index): str(note) for index, note in manifest["bag_notes"].items()},
        **dataset_fields(manifest),
        **{key: manifest[key] for key in _NAME_LISTS},
    )


def _cut(rows: Any, sizes: Any) -> list[Any]:
    if len(rows) != sizes.sum() or sizes.min() < 0:
        raise ValueError("the sizes do not add up")
    return unstack(rows, sizes)


def _joined(name: str, blobs: Sequence[bytes]) -> dict[str, Any]:
    return {
        name: np.frombuffer(b"".join(blobs), np.uint8),
        f"{name}_lengths": np.array([len(blob) for blob in blobs], np.int64),
    }


def _parted(name: str, arrays: Any) -> tuple[bytes, ...]:
    return tuple(part.tobytes() for part in _cut(arrays[name], arrays[f"{name}_lengths"]))
