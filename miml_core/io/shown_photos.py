"""Photos that show the bags of a set whose features come from other files."""

from collections.abc import Sequence
from dataclasses import replace
from math import isqrt

from miml_core.datasets.dataset import Dataset, Regions, as_folds
from miml_core.io.albums import Album, load
from miml_core.io.files import InputFile
from miml_core.io.findings import Findings
from miml_core.io.formats.pictures import PHOTOS
from miml_core.io.names import listed
from miml_core.io.subfolders import from_subfolders
from miml_core.io.tables.bag_index import BagIndex
from miml_core.media.pictures.generator import grid_regions


def with_photos(data: Dataset, photos: Sequence[InputFile], findings: Findings) -> Dataset:
    """Give each bag the photo of its name. Without other labels, their subfolders are those."""
    album = Album.of(photos, PHOTOS)
    index = BagIndex([file.path for file in photos], "photo", PHOTOS.suffixes, any_suffix=True)
    found = {bag_id: index.named(bag_id) for bag_id in data.bag_ids}
    names = {bag_id: own[0] for bag_id, own in found.items() if len(own) == 1}
    if not names:
        return data
    pictures = load(album, list(dict.fromkeys(names.values())), PHOTOS.read, findings)
    if bare := [bag_id for bag_id in data.bag_ids if names.get(bag_id) not in pictures]:
        findings.notice(
            "No photos are shown, since not every bag has exactly one that can be read: "
            f"{listed(bare, 6)}. Add those, or name them by their folders too."
        )
        return data
    if spare := sorted(album.files.keys() - pictures.keys()):
        findings.notice(f"Left out photos that have no vectors: {listed(spare, 6)}.")
    data = replace(
        data,
        pictures=[pictures[names[bag_id]] for bag_id in data.bag_ids],
        regions=data.regions or _squares(data),
    )
    if data.n_labelled or findings.like or not (filed := from_subfolders(album.index, findings)):
        return data
    own = filed.for_ids([names[bag_id] for bag_id in data.bag_ids])
    folds = data.folds if own.folds is None else as_folds(own.folds)
    return replace(
        data, labels=own.matrix, label_names=own.names, labelled=own.labelled, folds=folds
    )


def _squares(data: Dataset) -> list[Regions] | None:
    """Place the instances row by row, if all bags have the same square number of them."""
    side = isqrt(data.sizes[0])
    return [grid_regions(side)] * len(data) if (data.sizes == side**2).all() else None
