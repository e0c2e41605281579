"""Groups of neighboring tiles for the `earth` set."""

from dataclasses import replace

from miml_core.datasets.dataset import Dataset

BLOCK_DEGREES = 20


def with_blocks(earth: Dataset) -> Dataset:
    """Each tile's group is the block of 5 × 5 tiles that it lies in."""
    groups = [_block(bag_id) for bag_id in earth.bag_ids]
    return replace(earth, groups=groups)


def _block(center: str) -> str:
    """From a tile's center, such as "76N 122W", to its block's: "70N 130W"."""
    words = []
    for word, (positive, negative) in zip(center.split(), (("N", "S"), ("E", "W")), strict=True):
        degrees = int(word[:-1]) * (1 if word[-1] == positive else -1)
        middle = degrees // BLOCK_DEGREES * BLOCK_DEGREES + BLOCK_DEGREES // 2
        words.append(f"{abs(middle)}{positive if middle > 0 else negative}")
    return " ".join(words)
