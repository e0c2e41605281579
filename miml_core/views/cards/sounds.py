"""Bags that have a sound. player.js plays whatever has a data-sound."""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from html import escape
from typing import NamedTuple

import numpy as np
from PIL import Image

from miml_core import media
from miml_core._runtime.keys import key_of
from miml_core._runtime.wording import fixed
from miml_core.datasets import Floats, encode_picture, open_picture
from miml_core.media import AudioOptions
from miml_core.views.cards import thumbnails
from miml_core.views.cards.attachments import Attachment
from miml_core.views.cards.lights import Lights
from miml_core.views.cards.medium import Medium, OwnQuery

_BANDS, _WIDEST, _SHOWN_DB = 64, 440, 60
_SHADES = np.array([(12, 10, 38), (88, 24, 116), (190, 58, 92), (248, 142, 40), (252, 250, 190)])


class _Drawn(NamedTuple):
    picture: bytes
    seconds: float


def _drawn(encoded: bytes, hearing: AudioOptions) -> _Drawn:
    sound = media.open_sound(encoded)
    levels = media.spectrogram(sound, hearing, _BANDS).T[::-1]
    shares, stops = 1 + (levels - levels.max()) / _SHOWN_DB, np.linspace(0, 1, len(_SHADES))
    pixels = np.dstack([np.interp(shares, stops, part) for part in _SHADES.T]).astype(np.uint8)
    image = Image.fromarray(pixels).resize((min(_WIDEST, pixels.shape[1]), _BANDS))
    return _Drawn(encode_picture(image, quality=80), sound.seconds)


class SoundMedium(Medium):
    legend = (
        "A card is a spectrogram: time runs to the right, pitch rises, and louder is brighter. "
        "Press ▶ to hear it."
    )
    own_query = OwnQuery("sound", ("wav", "flac", "ogg", "mp3"), can_record=True)
    tile_ratio = 1.0
    card_width = 110

    @cached_property
    def _hearing(self) -> AudioOptions:
        return AudioOptions.of(self.data.generator_options)

    def _sound(self, bag: int) -> bytes:
        return (self.data.sounds or ())[bag]

    def _drawn(self, bag: int) -> _Drawn:
        key = key_of("spectrogram", self._sound(bag), self._hearing)
        return self.workspace.cached(key, partial(_drawn, self._sound(bag), self._hearing))

    def _play_button(self, bag: int, span: Sequence[float] = ()) -> str:
        """Draw the button that plays a sound, or a stretch of it."""
        sound, slowed = self._sound(bag), self._hearing.slowed
        key = key_of("playable", sound, slowed)
        make = partial(Attachment, key, "audio/mpeg", partial(media.playable, sound, slowed))
        part = [self.workspace.cached(key, make).address, *(round(slowed * s, 3) for s in span)]
        credit = self.data.bag_credits.get(self.data.bag_ids[bag])
        title = "Play." + f" By {credit}." * bool(credit) + " Ten times slower." * (slowed > 1)
        return (
            f'<span class="play" role="button" tabindex="0" title="{escape(title)}" '
            f'data-sound="{escape(json.dumps([part]))}"></span>'
        )

    def _face(self, bag: int, picture: bytes, span: Sequence[float] = (), over: str = "") -> str:
        image = thumbnails.Thumbnail(thumbnails.data_address(picture, "JPEG"), 1.0, "")
        alt = f"Spectrogram of {self.data.bag_ids[bag]}"
        return (
            f'<span class="sound">{self._play_button(bag, span)}'
            f'<span class="spectrogram">{image.tag("", alt)}{over}</span></span>'
        )

    def face(self, bag: int) -> str:
        return self._face(bag, self._drawn(bag).picture)

    def preview(self, bag: int) -> str:
        return self._play_button(bag)

    def gist(self, bag: int) -> str:
        return ""

    def tile_text(self, bag: int) -> str:
        return ""

    def tile_picture(self, bag: int) -> bytes:
        picture = open_picture(self._drawn(bag).picture)
        return encode_picture(picture.resize((2 * _BANDS, 2 * _BANDS)), quality=90)


class WindowMedium(SoundMedium):
    """Each instance has a known start and end in the sound."""

    switch_width = 56

    def _spans(self, bag: int) -> list[list[float]]:
        return (self.data.windows or ())[bag].tolist()

    def _windows(self, bag: int, attributes: Mapping[int, str]) -> str:
        """Draw the spectrogram, with an element of these attributes over some of its windows."""
        drawn, spans, windows = self._drawn(bag), self._spans(bag), ""
        for instance, own in attributes.items():
            start, end = (second / drawn.seconds for second in spans[instance])
            windows += (
                f'<span style="left:{start:.2%};width:{end - start:.2%}"><i {own}></i></span>'
            )
        return self._face(bag, drawn.picture, over=windows)

    def lit(self, bag: int, lights: Lights) -> str:
        look = "handle" if lights.handle else "spot"
        return self._windows(bag, {n: lights.spot([n], look) for n in lights.lit_by})

    def instance_face(self, bag: int, instance: int) -> str:
        drawn, span = self._drawn(bag), self._spans(bag)[instance]
        image = open_picture(drawn.picture)
        left, right = (min(1, second / drawn.seconds) * image.width for second in span)
        part = image.resize((_BANDS, _BANDS), box=(left, 0, right, image.height))
        return self._face(bag, encode_picture(part, quality=80), span)

    def scored(self, bag: int, scores: Floats, strengths: Floats, color: str) -> str:
        best = int(scores.argmax())
        bars = {
            n: f'class="{"lit" * (n == best)}" style="border-bottom:{share:.2f}rem solid {color}"'
            for n, share in enumerate(strengths)
        }
        about = f"Best: {self.data.media.quote(bag, best)}, {fixed(scores[best], 2, signed=True)}"
        return f"{self._windows(bag, bars)}<small>{about}</small>"
