"""DINOv2 patch tokens, averaged on a 3 x 3 grid. Needs the optional `dinov2` extra."""

import os
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from PIL import Image

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.bags import Floats
from miml_core.datasets.dataset import Regions
from miml_core.datasets.generators.base import Generator, grid_regions

_HUB_MODEL = "facebook/dinov2-small"
_PIXELS = 126  # 9 x 9 patches of 14 px
_IMAGENET_MEAN = (0.485, 0.456, 0.406)
_IMAGENET_DEVIATION = (0.229, 0.224, 0.225)


@lru_cache(maxsize=1)
def _load(source: str) -> Any:
    try:
        import torch  # noqa: F401  (transformers imports without it, then fails later)
        from transformers import Dinov2Model
    except ImportError as error:
        raise MIMLError(
            'DINOv2 is an optional extra. In the project folder, run: pip install ".[dinov2]"'
        ) from error
    try:
        return Dinov2Model.from_pretrained(source, use_safetensors=True).eval()
    except (OSError, ValueError) as error:
        raise MIMLError(
            f"The model {source} could not be loaded. Check the connection, or set MIML_DINOV2 "
            "to a folder that holds its config.json and model.safetensors."
        ) from error


def dinov2() -> Generator:
    model = _load(os.environ.get("MIML_DINOV2") or _HUB_MODEL)
    regions = grid_regions(3)

    def describe(images: Sequence[Image.Image]) -> list[tuple[Floats, Regions]]:
        import torch

        small = [image.resize((_PIXELS, _PIXELS), Image.Resampling.BICUBIC) for image in images]
        pixels = (np.array(small) / 255.0 - _IMAGENET_MEAN) / _IMAGENET_DEVIATION
        with torch.inference_mode():
            batch = torch.from_numpy(pixels).permute(0, 3, 1, 2).float()
            patches = model(pixel_values=batch).last_hidden_state[:, 1:].double().numpy()
        cells = patches.reshape(len(images), 3, 3, 3, 3, -1).mean(axis=(2, 4))
        cells /= np.linalg.norm(cells, axis=-1, keepdims=True)
        return [(bag.reshape(9, -1), regions) for bag in cells]

    names = [f"DINOv2 {number}" for number in range(1, model.config.hidden_size + 1)]
    return Generator(describe, names, "unit", threaded=True)
