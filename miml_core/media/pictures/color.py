"""The color statistics that grid cells and regions share."""

import numpy as np
from PIL.Image import Image
from skimage.color import rgb2lab

from miml_core.datasets.bags import Floats

_CHANNELS = ("red", "green", "blue", "lightness", "green-red", "blue-yellow")
COLOR_NAMES = [f"{channel} {what}" for what in ("mean", "deviation") for channel in _CHANNELS]
LIGHTNESS = _CHANNELS.index("lightness")


def color_channels(image: Image) -> Floats:
    """Return a (height, width, 6) array of RGB from 0 to 255, and then CIE Lab."""
    rgb = np.asarray(image, float)
    return np.dstack([rgb, rgb2lab(rgb / 255)])


def color_statistics(pixels: Floats) -> Floats:
    """Return the mean and then the deviation of each channel of these pixels."""
    return np.concatenate([pixels.mean(axis=0), pixels.std(axis=0)])
