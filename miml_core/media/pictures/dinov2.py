"""DINOv2 patch tokens, averaged on a 3 x 3 grid. Needs the optional `dinov2` extra."""

from collections.abc import Sequence

import numpy as np
from PIL.Image import Image

from miml_core.datasets.bags import Floats
from miml_core.datasets.medium import Regions
from miml_core.media.pictures.generator import PictureGenerator, grid_regions
from miml_core.media.pretrained import pretrained

_HUB_MODEL = "facebook/dinov2-small"
_PIXELS = 126  # 9 x 9 patches of 14 px
_IMAGENET_MEAN = (0.485, 0.456, 0.406)
_IMAGENET_DEVIATION = (0.229, 0.224, 0.225)


def dinov2_generator() -> PictureGenerator:
    """Load the model, and make a generator of it."""
    model = pretrained("dinov2", _HUB_MODEL, "Dinov2Model")
    regions = grid_regions(3)

    def describe(images: Sequence[Image]) -> list[tuple[Floats, Regions]]:
        import torch

        small = [image.resize((_PIXELS, _PIXELS)) for image in images]
        pixels = (np.array(small) / 255.0 - _IMAGENET_MEAN) / _IMAGENET_DEVIATION
        with torch.inference_mode():
            batch = torch.from_numpy(pixels).permute(0, 3, 1, 2).float()
            patches = model(pixel_values=batch).last_hidden_state[:, 1:].double().numpy()
        cells = patches.reshape(len(images), 3, 3, 3, 3, -1).mean(axis=(2, 4))
        cells /= np.linalg.norm(cells, axis=-1, keepdims=True)
        return [(bag.reshape(9, -1), regions) for bag in cells]

    names = [f"DINOv2 {number + 1}" for number in range(model.config.hidden_size)]
    return PictureGenerator(describe, names, "unit", uses_all_cores=True)
