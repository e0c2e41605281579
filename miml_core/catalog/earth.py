"""The tiles' places and groups, for the `earth` set."""

from dataclasses import replace

from miml_core.datasets.dataset import Dataset

BLOCK_DEGREES = 20


def with_places(earth: Dataset) -> Dataset:
    """Give each tile its place, and as its group the block of 5 × 5 tiles that it lies in."""
    centers = [list(map(_degrees, bag_id.split())) for bag_id in earth.bag_ids]
    latitudes, longitudes = zip(*centers, strict=True)
    return replace(
        earth,
        groups=[f"{_block(north, 'NS')} {_block(east, 'EW')}" for north, east in centers],
        details={"latitude": latitudes, "longitude": longitudes},
    )


def _degrees(word: str) -> int:
    """Read "76N" as 76, and "122W" as -122."""
    return int(word[:-1]) * (1 if word[-1] in "NE" else -1)


def _block(degrees: int, sides: str) -> str:
    """Name a block by its middle, such as "70N"."""
    middle = degrees // BLOCK_DEGREES * BLOCK_DEGREES + BLOCK_DEGREES // 2
    return f"{abs(middle)}{sides[middle < 0]}"
