"""Single blob with neighbors (Maron and Ratan, 1998), as used for the Scene set."""

from functools import partial
from itertools import product

import numpy as np
import scipy  # loads its parts on first use
from PIL.Image import Image

from miml_core.datasets.bags import Floats
from miml_core.datasets.medium import Regions
from miml_core.media.pictures.generator import PictureGenerator

_SAMPLES = 8
_BLUR_SIGMA = 2
_CORNERS = list(product((2, 3, 4), repeat=2))
_NEIGHBORS = {"left": (0, -2), "up": (-2, 0), "right": (0, 2), "down": (2, 0)}

FEATURE_NAMES = [
    f"{part} {channel}"
    for part in ("blob", *(f"{side} − blob" for side in _NEIGHBORS))
    for channel in ("red", "green", "blue")
]
# A blob averages the samples at its box's four corners.
REGIONS = Regions(np.array([(x, y, x + 1, y + 1) for y, x in _CORNERS]) / (_SAMPLES - 1))


def sbn_generator() -> PictureGenerator:
    """Make the generator of nine blobs around a picture's center."""
    return PictureGenerator(partial(map, _describe), FEATURE_NAMES, "minmax")


def _describe(image: Image) -> tuple[Floats, Regions]:
    pixels = np.asarray(image, float)
    for axis in (0, 1):
        samples = np.linspace(0, pixels.shape[axis] - 1, _SAMPLES).round().astype(int)
        pixels = scipy.ndimage.gaussian_filter(pixels, _BLUR_SIGMA, axes=axis).take(samples, axis)
    blobs = (pixels[:-1, :-1] + pixels[1:, :-1] + pixels[:-1, 1:] + pixels[1:, 1:]) / 4
    y, x = np.transpose(_CORNERS)
    differences = [blobs[y + down, x + right] - blobs[y, x] for down, right in _NEIGHBORS.values()]
    return np.hstack([blobs[y, x], *differences]), REGIONS
