"""Bags that have a sound. player.js plays whatever has a data-sound."""

import json
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from html import escape
from typing import NamedTuple

import numpy as np
from PIL import Image

from miml_core import media
from miml_core._runtime.keys import key_of
from miml_core._runtime.wording import fixed
from miml_core.datasets import Floats, Indices, encode_picture, open_picture
from miml_core.explain import Pair
from miml_core.media import AudioOptions
from miml_core.views.cards import thumbnails
from miml_core.views.cards.attachments import Attachment
from miml_core.views.cards.lights import Lights
from miml_core.views.cards.medium import Medium, OwnQuery, grid, id_tag, row
from miml_core.views.cards.pairs import Matched
from miml_core.views.charts import palette

_BANDS, _WIDEST, _SHOWN_DB = 64, 440, 60
_SHADES = np.array([(12, 10, 38), (88, 24, 116), (190, 58, 92), (248, 142, 40), (252, 250, 190)])
_MOST_NUMBERS, _MOST_CARDS = 30, 20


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

    def _part(self, bag: int, span: Sequence[float] = ()) -> list[object]:
        """What the player is told of a sound, or of a stretch of it."""
        sound, slowed = self._sound(bag), self._hearing.slowed
        key = key_of("playable", sound, slowed)
        make = partial(Attachment, key, "audio/mpeg", partial(media.playable, sound, slowed))
        return [self.workspace.cached(key, make).address, *(round(slowed * s, 3) for s in span)]

    def _plays(self, parts: Sequence[object], title: str) -> str:
        title += " Played ten times slower." * (self._hearing.slowed > 1)
        return (
            f'role="button" tabindex="0" data-sound="{escape(json.dumps(parts))}" '
            f'title="{escape(title)}"'
        )

    def _face(self, bag: int, picture: bytes, span: Sequence[float] = (), over: str = "") -> str:
        credit = self.data.bag_credits.get(self.data.bag_ids[bag])
        plays = self._plays([self._part(bag, span)], "Play." + f" By {credit}." * bool(credit))
        image = thumbnails.Thumbnail(thumbnails.data_address(picture, "JPEG"), 1.0, "")
        alt = f"Spectrogram of {self.data.bag_ids[bag]}"
        return (
            f'<span class="sound"><span class="play" {plays}></span>'
            f'<span class="spectrogram">{image.tag("", alt)}{over}</span></span>'
        )

    def face(self, bag: int) -> str:
        return self._face(bag, self._drawn(bag).picture)

    def preview(self, bag: int) -> str:
        return f'<span class="play" {self._plays([self._part(bag)], "Play.")}></span>'

    def gist(self, bag: int) -> str:
        return ""

    def tile_text(self, bag: int) -> str:
        return ""

    def sheet(self, bags: Indices) -> thumbnails.Sheet:
        def make() -> thumbnails.Sheet:
            return thumbnails.sheet(bags.tolist(), square)

        def square(bag: int) -> bytes:
            picture = open_picture(self._drawn(bag).picture)
            return encode_picture(picture.resize((2 * _BANDS, 2 * _BANDS)), quality=90)

        return self.workspace.cached(key_of("sheet", self.data.digest, self.data.name, bags), make)

    def opened(self, bag: int) -> str:
        return self.face(bag)


class WindowMedium(SoundMedium):
    """Each instance has a known start and end in the sound."""

    switch_width = 56

    def _spans(self, bag: int) -> list[list[float]]:
        return (self.data.windows or ())[bag].tolist()

    def lit(self, bag: int, lights: Lights) -> str:
        drawn, spans, windows = self._drawn(bag), self._spans(bag), ""
        for instance in lights.lit_by:
            start, end = (second / drawn.seconds for second in spans[instance])
            attributes = lights.spot([instance], "handle" if lights.handle else "spot")
            windows += f'<i {attributes} style="left:{start:.2%};width:{end - start:.2%}"></i>'
        return self._face(bag, drawn.picture, over=windows)

    def instance_face(self, bag: int, instance: int) -> str:
        drawn, span = self._drawn(bag), self._spans(bag)[instance]
        image = open_picture(drawn.picture)
        left, right = (min(1, second / drawn.seconds) * image.width for second in span)
        part = image.resize((_BANDS, _BANDS), box=(left, 0, right, image.height))
        return self._face(bag, encode_picture(part, quality=80), span)

    def _timeline(self, bag: int, look: Callable[[int], str], note: str = "") -> str:
        """The spectrogram over its windows, each a bar with the attributes that `look` gives."""
        seconds, spans, bars = self._drawn(bag).seconds, self._spans(bag), []
        [address], slowed, row_ends = self._part(bag), self._hearing.slowed, [0.0] * 3
        for number, (start, end) in enumerate(spans):
            level = next((n for n, last in enumerate(row_ends) if last <= start + 1e-6), 0)
            row_ends[level] = end
            title = f"Instance {number + 1}: {self.data.media.quote(bag, number)}. Click to play."
            plays = self._plays([[address, slowed * start, slowed * end]], title)
            place = f"left:{start / seconds:.2%};width:{(end - start) / seconds:.2%};--row:{level}"
            text = str(number + 1) * (len(spans) <= _MOST_NUMBERS)
            bars.append(f'<span style="{place}"><span {look(number)} {plays}>{text}</span></span>')
        low, high = self._hearing.band
        note = note or f"{low / 1000:.3g} to {high / 1000:.3g} kHz"
        return (
            f'<div class="timeline">{self.face(bag)}<div class="windows" '
            f'style="--rows:{np.count_nonzero(row_ends)}">{"".join(bars)}</div>'
            f'<div class="caption"><small>0 s</small><small>{note}</small>'
            f"<small>{seconds:.3g} s</small></div></div>"
        )

    def scored(self, bag: int, scores: Floats, strengths: Floats, color: str) -> str:
        def look(number: int) -> str:
            shade = palette.translucent(color, round(0.9 * strengths[number], 2))
            return f'class="window{" lit" * (number == best)}" style="background:{shade}"'

        best = int(scores.argmax())
        return self._timeline(
            bag, look, f"best: no. {best + 1}, {fixed(scores[best], 2, signed=True)}"
        )

    def opened(self, bag: int) -> str:
        data, known = self.data, self.data.instance_truth(bag)

        def look(number: int) -> str:
            own = [] if known is None else np.flatnonzero(known[number]).tolist()
            shades = (
                f"{palette.translucent(palette.color(label), 0.6)} 0 {(n + 1) / len(own):.0%}"
                for n, label in enumerate(own)
            )
            style = f' style="background:linear-gradient({",".join(shades)})"'
            return 'class="window"' + style * bool(own)

        cards = (
            self.instance_card(bag, n, self.instance_caption(bag, n))
            for n in range(min(_MOST_CARDS, data.sizes[bag]))
        )
        about = "Each bar is an instance: click it to hear it."
        about += " Its colors are its true labels." * (known is not None)
        if credit := data.bag_credits.get(data.bag_ids[bag]):
            about += f" Recorded by {escape(credit)}."
        timeline = self._timeline(bag, look)
        return f'<div class="stack">{timeline}<small>{about}</small>{grid(cards, 90)}</div>'

    def matched(self, match: Matched) -> str:
        def timeline(end: int) -> str:
            pairs, bag = match.numbers_by_instance(end), match.bags[end]
            return self._timeline(
                bag,
                lambda n: (
                    match.part(pairs[n], "window", lights=True) if n in pairs else 'class="window"'
                ),
                id_tag(self.data.bag_ids[bag]),
            )

        both = self._in_turn(list(map(self._part, match.bags)), "Both sounds")
        return timeline(0) + timeline(1) + both

    def enlarged(self, bags: tuple[int, int], pair: Pair) -> str:
        ends = list(zip(bags, (pair.first, pair.second), strict=True))
        faces = row((f'<div class="card">{self.instance_face(*end)}</div>' for end in ends), 2)
        parts = [self._part(bag, self._spans(bag)[instance]) for bag, instance in ends]
        return faces + self._in_turn(parts, "This pair")

    def _in_turn(self, parts: Sequence[object], what: str) -> str:
        plays = self._plays(parts, "Play.")
        return f'<span class="play in-turn" {plays}>{what}, one after the other</span>'
