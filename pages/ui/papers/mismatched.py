"""Scene's bags that carry another picture's labels."""

from math import ceil

from miml_core.papers import Lab
from pages.ui import display, markup
from pages.ui.media import medium_of
from pages.ui.media.medium import row

_SHOWN = 6


def show(lab: Lab) -> None:
    scene, repaired = lab.datasets["scene"], lab.datasets["scene-repaired"]
    display.section(
        f"Some of the {len(scene.bag_notes)} mismatched bags",
        "Each with its labels in the distributed file, and a tick where the picture truly has one.",
    )
    medium, marked = medium_of(scene, lab.workspace), list(scene.bag_notes)
    tiles = (
        medium.card(
            bag,
            shared_with=repaired.labels[bag],
            footer=f"<small>Truly: {', '.join(repaired.labels_of(bag))}</small>",
        )
        for bag in marked[:: ceil(len(marked) / _SHOWN)]
    )
    markup.show(row(tiles, _SHOWN), "mismatched")
