"""Photos that show the bags of a set whose features come from other files."""

from dataclasses import replace
from math import isqrt

from miml_core.datasets.dataset import Dataset
from miml_core.io.bag_files import BagFiles
from miml_core.io.facts import label_fields
from miml_core.io.files import Files
from miml_core.io.formats.pictures import PHOTOS
from miml_core.io.iterables import unique, without
from miml_core.io.names import listed
from miml_core.io.report import warn
from miml_core.io.request import ReadRequest
from miml_core.io.subfolders import from_subfolders
from miml_core.media.pictures.generator import grid_regions


def with_photos(data: Dataset, files: Files, request: ReadRequest) -> Dataset:
    """Give each bag the photo of its name. Without other labels, their subfolders are those."""
    photos = BagFiles(files, replace(PHOTOS, generators={}))
    index = photos.index
    names = {id_: index.named(id_)[0] for id_ in data.bag_ids if len(index.named(id_)) == 1}
    if not names:
        return data
    pictures = photos.load(unique(names.values()), PHOTOS.read, request)
    if bare := [id_ for id_ in data.bag_ids if names.get(id_) not in pictures]:
        warn(
            "No photos are shown, since not every bag has exactly one that can be read: "
            f"{listed(bare, 6)}. Add those, or name them by their folders too."
        )
        return data
    if spare := without(index.ids, pictures):
        warn(f"Left out photos that have no vectors: {listed(spare, 6)}.")
    # If all bags have the same square number of instances, those lie on the photo row by row.
    side = isqrt(data.sizes[0])
    regions = data.regions
    if not regions and (data.sizes == side**2).all():
        regions = [grid_regions(side)] * len(data)
    data = replace(data, pictures=[pictures[name] for name in names.values()], regions=regions)
    if data.n_labelled or request.like or not (filed := from_subfolders(index, request)):
        return data
    bags = [filed[name] for name in names.values()]
    return replace(data, **label_fields(bags, filed.names))
