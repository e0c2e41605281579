"""Rebuild outfits.miml from Fashion-MNIST (Debian: apt-get install dataset-fashion-mnist).

Usage: python data/build_outfits.py [FOLDER_WITH_THE_IDX_FILES]
"""

import colorsys
import gzip
import sys
from pathlib import Path

import numpy as np
from PIL import Image

from miml_core.datasets.dataset import Dataset
from miml_core.datasets.picture_files import encode_picture
from miml_core.io.formats.native import write_native
from miml_core.media.bagging import generated

DEBIAN_FOLDER = "/usr/share/datasets/fashion-mnist"
KINDS = {
    "T-shirt": 0,
    "trousers": 1,
    "dress": 3,
    "coat": 4,
    "sandal": 5,
    "sneaker": 7,
    "bag": 8,
    "ankle boot": 9,
}
PICTURES, CELL, PHOTO, SEED = 1000, 32, 28, 0


def read_idx(path: Path, header_bytes: int) -> np.ndarray:
    return np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=header_bytes)


def compose(photos: dict[int, np.ndarray], random: np.random.Generator) -> bytes:
    """Compose photos, given by cell, in a palette that has nothing to do with what they show."""
    hue = random.random()
    background = colorsys.hsv_to_rgb(hue, random.uniform(0.1, 0.3), random.uniform(0.88, 1.0))
    canvas = np.full((2 * CELL, 2 * CELL, 3), background)
    for cell, photo in photos.items():
        shade = (
            (hue + random.normal(0, 0.04)) % 1,
            random.uniform(0.6, 0.95),
            random.uniform(0.4, 0.75),
        )
        brightness = photo[..., None] / 255
        garment = np.array(colorsys.hsv_to_rgb(*shade)) * (0.55 + 0.45 * brightness)
        cover = np.clip(4 * brightness, 0, 1)
        top, left = (CELL * place + (CELL - PHOTO) // 2 for place in divmod(cell, 2))
        area = canvas[top : top + PHOTO, left : left + PHOTO]
        area[:] = cover * garment + (1 - cover) * area
    image = Image.fromarray((255 * canvas).round().astype(np.uint8))
    return encode_picture(image, quality=95, subsampling=0, optimize=True)


def build(folder: Path) -> Dataset:
    photos = read_idx(folder / "train-images-idx3-ubyte.gz", 16).reshape(-1, PHOTO, PHOTO)
    classes = read_idx(folder / "train-labels-idx1-ubyte.gz", 8)
    random = np.random.default_rng(SEED)
    unused = [iter(random.permutation(np.flatnonzero(classes == code))) for code in KINDS.values()]
    pictures, instance_labels = [], []
    for _ in range(PICTURES):
        kinds = random.choice(len(KINDS), random.integers(1, 4), replace=False)
        cells = random.permutation(4)[: random.integers(3, 5)]
        worn = np.concatenate([kinds, random.choice(kinds, len(cells) - len(kinds))])
        chosen = {cell: photos[next(unused[kind])] for cell, kind in zip(cells, worn, strict=True)}
        pictures.append(compose(chosen, random))
        instance_labels.append(np.zeros((4, len(KINDS)), bool))
        instance_labels[-1][cells, worn] = True
    fields = generated(pictures, "grid-2")
    # Single precision halves the file.
    fields["bags"] = [bag.astype(np.float32) for bag in fields["bags"]]
    return Dataset(
        labels=np.array([truth.any(axis=0) for truth in instance_labels]),
        label_names=list(KINDS),
        name="outfits",
        instance_labels=instance_labels,
        **fields,
    )


if __name__ == "__main__":
    outfits = build(Path(sys.argv[1] if len(sys.argv) > 1 else DEBIAN_FOLDER))
    with Path(__file__).with_name("outfits.miml").open("wb") as file:
        write_native(outfits, file)
