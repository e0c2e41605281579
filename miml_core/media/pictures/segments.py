"""Making segment maps, in which each pixel holds the number of its region."""

import numpy as np
from PIL import Image
from scipy import ndimage

from miml_core.datasets.bags import Bools, Indices
from miml_core.datasets.medium import Regions
from miml_core.datasets.picture_files import encode_picture


def keeping(segments: Indices, stays: Bools) -> Indices:
    """Give each other pixel to the nearest one that stays, and number the regions from 0."""
    nearest = ndimage.distance_transform_edt(~stays, return_distances=False, return_indices=True)
    return np.unique(segments[tuple(nearest)], return_inverse=True)[1].reshape(segments.shape)


def regions_of(segments: Indices) -> Regions:
    """Return a segment map in the form that a set keeps."""
    boxes = [(x.start, y.start, x.stop, y.stop) for y, x in ndimage.find_objects(segments + 1)]
    stored = encode_picture(Image.fromarray(segments.astype(np.uint8)), "PNG")
    return Regions(boxes / np.tile(segments.shape[::-1], 2), stored)
