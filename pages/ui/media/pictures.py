"""Bags that have a picture."""

from functools import cached_property, partial
from html import escape

import numpy as np
import streamlit as st

from miml_core._runtime import Workspace, key_of
from miml_core.datasets import Bags, Dataset, Regions, open_picture, patch
from miml_core.explain import Matching
from pages.ui import markup
from pages.ui.media import overlays, thumbnails
from pages.ui.media.medium import Medium, grid

_MOST_PATCHES = 16


class PictureMedium(Medium):
    legend = ""

    def __init__(self, data: Dataset, workspace: Workspace, pixels: int) -> None:
        super().__init__(data, workspace)
        self.pictures, self._pixels = data.pictures or (), pixels

    def thumbnail(self, bag: int, pixels: int = thumbnails.LARGE) -> thumbnails.Thumbnail:
        make = partial(thumbnails.thumbnail, self.pictures[bag], pixels)
        return self.workspace.cached(key_of("thumbnail", self.pictures[bag], pixels), make)

    @cached_property
    def _shape(self) -> str:
        return "square" if self.thumbnail(0, self._pixels).ratio == 1 else "wide"

    def face(self, bag: int) -> str:
        source = self.thumbnail(bag, self._pixels).address
        return thumbnails.image_tag(source, self._shape, f"Bag {self.data.bag_ids[bag]}")


class RegionMedium(PictureMedium):
    """Each instance has a known place in the picture."""

    shows_instances = True

    def _framed(self, bag: int) -> tuple[thumbnails.Thumbnail, Regions]:
        return self.thumbnail(bag), (self.data.regions or ())[bag]

    def instance_card(self, bag: int, instance: int, caption: str) -> str:
        part = patch(open_picture(self.pictures[bag]), (self.data.regions or ())[bag], instance)
        alt = f"Instance {instance + 1} of bag {self.data.bag_ids[bag]}"
        return (
            f'<div class="card">{thumbnails.image_tag(thumbnails.address(part), "square", alt)}'
            f'<span class="caption start">{caption}</span></div>'
        )

    def show_opened(self, bag: int) -> None:
        whole, parts = st.columns([1, 2], gap="large")
        with whole:
            markup.show(overlays.outlined(*self._framed(bag)), "outlined")
        with parts:
            instances = range(min(_MOST_PATCHES, self.data.sizes[bag]))
            cards = (self.instance_card(bag, n, self._caption(bag, n)) for n in instances)
            markup.show(grid(cards, 105), "patches")
        super().show_opened(bag)

    def _caption(self, bag: int, instance: int) -> str:
        if self.data.instance_labels is None:
            return f"<b>{instance + 1}</b>"
        names = np.compress(self.data.instance_labels[bag][instance], self.data.label_names)
        return f"<b>{instance + 1}</b> {escape(', '.join(names)) or 'no label'}"

    def show_matched(self, pair: tuple[int, int], seen: Bags, matching: Matching) -> None:
        first, second = map(self._framed, pair)
        markup.show(overlays.matched(first, second, matching), "matches")
