"""Bags that have a picture."""

from collections.abc import Sequence
from functools import cached_property

from miml_core._runtime.keys import key_of
from miml_core.datasets import Bags, Floats, Regions, open_picture
from miml_core.explain import Pair
from miml_core.media import patch, tinted
from miml_core.views.cards import overlays, thumbnails
from miml_core.views.cards.lights import Lights
from miml_core.views.cards.medium import Medium, OwnQuery


class PictureMedium(Medium):
    legend = ""
    own_query = OwnQuery("photo", ("jpg", "jpeg", "png", "webp"))
    tile_ratio = 1.0
    card_width = 84

    @property
    def pictures(self) -> Sequence[bytes]:
        return self.data.media.sources or ()

    def thumbnail(self, bag: int, pixels: int = thumbnails.LARGE) -> thumbnails.Thumbnail:
        picture = self.pictures[bag]
        return self.workspace.cached(
            key_of("thumbnail", picture, pixels),
            lambda: thumbnails.Thumbnail.of(open_picture(picture, pixels)),
        )

    @cached_property
    def _shape(self) -> str:
        return "square" if self.thumbnail(0, self._pixels).ratio == 1 else "wide"

    def face(self, bag: int) -> str:
        return self.thumbnail(bag, self._pixels).tag(self._shape, f"Bag {self.data.bag_ids[bag]}")

    def tile_text(self, bag: int) -> str:
        return ""


class RegionMedium(PictureMedium):
    """Each instance has a known place in the picture."""

    switch_width = 56

    def _regions(self, bag: int) -> Regions:
        return (self.data.regions or ())[bag]

    def lit(self, bag: int, lights: Lights) -> str:
        picture = self.thumbnail(bag, self._pixels)
        return overlays.lit(picture, self._regions(bag), lights, f"photo {self._shape}")

    def instance_face(self, bag: int, instance: int) -> str:
        part = patch(open_picture(self.pictures[bag]), self._regions(bag), instance)
        alt = f"Instance {instance + 1} of bag {self.data.bag_ids[bag]}"
        # A photo's patch is small too, but it is smooth, and looks best drawn so.
        face = thumbnails.Thumbnail.of(part)._replace(look=self.thumbnail(bag).look)
        if self._regions(bag).segments is None:
            return face.tag("square", alt)
        return overlays.cut_out(self.thumbnail(bag), face, self._regions(bag), instance)

    def scored(self, bag: int, scores: Floats, strengths: Floats, color: str) -> str:
        image = open_picture(self.pictures[bag], thumbnails.LARGE)
        picture = thumbnails.Thumbnail.of(tinted(image, self._regions(bag), strengths, color))
        return overlays.scored(picture, self._regions(bag), scores)

    def matched(
        self, bags: Sequence[int], lights: Sequence[Lights], pairs: Sequence[Pair], mapped: Bags
    ) -> str:
        pictures, regions = list(map(self.thumbnail, bags)), list(map(self._regions, bags))
        return overlays.matched(pictures, regions, lights, pairs) + self._names(bags)
