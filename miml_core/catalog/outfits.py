"""What the `outfits` set has besides its file."""

from colorsys import rgb_to_hsv
from dataclasses import replace

from miml_core.datasets.dataset import Dataset

_HUES = ("red", "yellow", "green", "cyan", "blue", "magenta")


def with_palettes(outfits: Dataset) -> Dataset:
    """Name each picture's palette. Its parts share one hue, so its mean color has that hue too."""
    hues = (rgb_to_hsv(*bag[:, :3].mean(axis=0))[0] for bag in outfits.bags)
    palettes = [_HUES[round(hue * len(_HUES)) % len(_HUES)] for hue in hues]
    return replace(outfits, label_titles={"bag": "handbag"}, details={"palette": palettes})
