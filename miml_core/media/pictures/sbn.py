"""Single blob with neighbors (Maron and Ratan, 1998), as used for the Scene set."""

import numpy as np
import scipy  # loads its parts on first use
from PIL import Image

from miml_core.datasets.bags import Floats
from miml_core.datasets.dataset import Regions
from miml_core.media.pictures.generator import Generator

_SAMPLES = 8
_BLUR_SIGMA = 2
_CORNERS = [(row, column) for row in (2, 3, 4) for column in (2, 3, 4)]
_NEIGHBORS = {"left": (0, -2), "up": (-2, 0), "right": (0, 2), "down": (2, 0)}

FEATURE_NAMES = [
    f"{part} {channel}"
    for part in ("blob", *(f"{side} − blob" for side in _NEIGHBORS))
    for channel in ("red", "green", "blue")
]
# A blob averages the samples at its box's four corners.
REGIONS = Regions(np.array([(x, y, x + 1, y + 1) for y, x in _CORNERS]) / (_SAMPLES - 1))


def _blobs(image: Image.Image) -> Floats:
    pixels = np.asarray(image, dtype=np.float64)
    for axis in (0, 1):
        samples = np.linspace(0, pixels.shape[axis] - 1, _SAMPLES).round().astype(int)
        pixels = scipy.ndimage.gaussian_filter(pixels, _BLUR_SIGMA, axes=axis).take(samples, axis)
    blob = (pixels[:-1, :-1] + pixels[1:, :-1] + pixels[:-1, 1:] + pixels[1:, 1:]) / 4
    return np.array(
        [
            np.concatenate(
                [blob[y, x], *(blob[y + dy, x + dx] - blob[y, x] for dy, dx in _NEIGHBORS.values())]
            )
            for y, x in _CORNERS
        ]
    )


SBN = Generator(lambda images: [(_blobs(i), REGIONS) for i in images], FEATURE_NAMES, "minmax")
