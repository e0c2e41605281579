"""Instances that are means of DINOv2's patch vectors: over regions, or over a grid's cells."""

from collections.abc import Sequence
from functools import partial
from math import sqrt

import numpy as np
from PIL import Image
from scipy import ndimage
from scipy.cluster.hierarchy import fcluster, ward
from scipy.special import softmax
from skimage.measure import label

from miml_core._runtime.threads import single_blas_thread
from miml_core.datasets.bags import Floats, Indices
from miml_core.datasets.picture_files import open_picture
from miml_core.media.encoder import PictureEncoder, bicubic
from miml_core.media.pictures.generator import Described, PictureGenerator, grid_regions
from miml_core.media.pictures.segments import keeping, regions_of

# docs/datasets.md says how these two were chosen.
_PATCHES, _MOST_REGIONS = 150, 5
_FEWEST_PATCHES_ACROSS = 3
_SMALLEST_PIECE = 3  # patches
# Pixels along a patch: in the segment map, and where its outlines are fitted to the picture.
_MAP_PIXELS, _FITTING_PIXELS = 15, 4
_SHARPNESS = 6
_WINDOW, _RIDGE = 11, 0.001
_FRAME_SHARE, _DARK = 0.05, 50


def dinov2_generator() -> PictureGenerator:
    """Make the generator of a 3 x 3 grid, whose cells each hold 3 x 3 patches."""
    encoder, regions = PictureEncoder.load(), grid_regions(3)

    def describe(images: Sequence[Image.Image]) -> list[Described]:
        cells = encoder(images, 9, 9).reshape(len(images), 3, 3, 3, 3, -1).mean((2, 4))
        return [(bag.reshape(9, -1), regions) for bag in _unit(cells)]

    return PictureGenerator(describe, encoder.feature_names, "unit", encoder.key)


def regions_generator() -> PictureGenerator:
    """Make the generator of a handful of regions of alike patches."""
    encoder = PictureEncoder.load()

    def describe(image: Image.Image) -> Described:
        terms, numbers, segments = _segmented(encoder, image)
        bag = [terms[numbers == region].sum(axis=0) for region in range(numbers.max() + 1)]
        return np.array(bag, np.float32), regions_of(segments)

    return PictureGenerator(partial(map, describe), encoder.feature_names, "unit", encoder.key)


def patch_terms(picture: bytes) -> tuple[Floats, Indices]:
    """Take a stored picture's "dinov2-regions" bag apart, by encoding the picture again.

    Returns
    -------
    terms : ndarray of shape (rows, columns, features)
        Each patch's term. The patches tile the whole picture evenly.
    numbers : ndarray of shape (rows, columns)
        Each patch's region. Instance k is `terms[numbers == k].sum(axis=0)`.
    """
    with single_blas_thread():
        return _segmented(PictureEncoder.load(), open_picture(picture))[:2]


def _segmented(encoder: PictureEncoder, image: Image.Image) -> tuple[Floats, Indices, Indices]:
    """Return each patch's term and region, and each pixel's region."""
    rows = round(sqrt(_PATCHES * image.height / image.width))
    rows = min(max(rows, _FEWEST_PATCHES_ACROSS), _PATCHES // _FEWEST_PATCHES_ACROSS)
    image = _without_dark_frame(image)
    terms = encoder([image], rows, round(_PATCHES / rows))[0].astype(float)
    segments = _segments(_memberships(terms), image)
    # A patch belongs to the region at its center, and a region needs a patch.
    centers = (slice(_MAP_PIXELS // 2, None, _MAP_PIXELS),) * 2
    pieces = label(segments + 1, connectivity=1)
    areas = np.bincount(pieces[centers].ravel(), minlength=pieces.max() + 1)
    segments = keeping(segments, areas[pieces] >= min(_SMALLEST_PIECE, areas.max()))
    numbers = segments[centers]
    for region in range(numbers.max() + 1):
        terms[numbers == region] /= np.linalg.norm(terms[numbers == region].sum(axis=0))
    return terms, numbers, segments


def _without_dark_frame(image: Image.Image) -> Image.Image:
    """Mirror a picture into its dark frame, such as a slide's, which would take a region."""
    pixels = np.asarray(image)
    edge = np.vstack([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    if np.quantile(edge, 0.9) > _DARK:
        return image
    x, y = (round(side * _FRAME_SHARE) for side in image.size)
    inside = pixels[y : image.height - y, x : image.width - x]
    return Image.fromarray(np.pad(inside, [(y, y), (x, x), (0, 0)], "symmetric"))


def _memberships(patches: Floats) -> Floats:
    """Cluster the patches by Ward's linkage, and return how much each belongs to each cluster."""
    smooth = _unit(ndimage.gaussian_filter(_unit(patches), 0.5, axes=(0, 1)))
    vectors = smooth.reshape(-1, smooth.shape[2])
    clusters = fcluster(ward(vectors), _MOST_REGIONS, "maxclust")
    centers = np.array([vectors[clusters == number].mean(axis=0) for number in np.unique(clusters)])
    return softmax(_SHARPNESS * smooth @ _unit(centers).T, axis=2)


def _segments(memberships: Floats, image: Image.Image) -> Indices:
    """Give each pixel a cluster, with outlines that follow the picture's edges.

    This is the guided filter (He, Sun and Tang, 2013). In each window it fits the memberships as a
    linear function of color, and a pixel takes the mean of the fits that cover it.
    """

    def window_mean(values: np.ndarray) -> Floats:
        return ndimage.uniform_filter(values, _WINDOW, axes=(0, 1))

    rows, columns = memberships.shape[:2]
    height, width = rows * _FITTING_PIXELS, columns * _FITTING_PIXELS
    colors = np.asarray(image.resize((width, height))) / 255
    guide = np.dstack([colors, np.ones((height, width))])[..., None]
    gram = window_mean(guide * guide.mT) + np.diag([_RIDGE, _RIDGE, _RIDGE, 0])
    targets = window_mean(guide * bicubic(memberships, height, width)[:, :, None])
    fitted = (window_mean(np.linalg.solve(gram, targets)) * guide).sum(axis=2)
    fitted = ndimage.gaussian_filter(fitted, 0.7, axes=(0, 1))
    return bicubic(fitted, rows * _MAP_PIXELS, columns * _MAP_PIXELS).argmax(axis=2)


def _unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
