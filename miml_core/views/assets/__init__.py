"""The scripts and style sheets of cards and saved views."""

from functools import cache
from pathlib import Path

STYLES = ("cards.css", "neighbors.css", "sounds.css", "stored.css", "blocks.css")


@cache
def source(*files: str | Path) -> str:
    """Join the texts of these files. A bare name is one in this folder."""
    return "\n".join((Path(__file__).parent / file).read_text("utf-8") for file in files)
