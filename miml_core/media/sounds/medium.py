"""Sounds as a set's medium."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from io import BytesIO
from typing import Any, NamedTuple, Self

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.parallel import in_threads
from miml_core._runtime.progress import checking
from miml_core.datasets.bags import Floats, Indices
from miml_core.datasets.dataset import Presets
from miml_core.datasets.medium import Medium
from miml_core.datasets.packing import cut_rows, packed, unpacked
from miml_core.media.sounds.audio_options import LONGEST_BAG_SECONDS, AudioOptions

_TOP_OF_VORBIS = 19_500


class Heard(NamedTuple):
    """A sound as a set keeps it, with the bag that was made before it was compressed."""

    encoded: bytes
    instances: Floats
    windows: Floats


class Sounds(Medium):
    """A bag's source is an encoded sound, and its places are each window's start and end."""

    name = "sounds"

    def checked(self, bag_ids: Sequence[str], sizes: Indices) -> Self:
        if self.places is None:
            return self
        windows = tuple(np.asarray(own, np.float64) for own in self.places)
        for bag_id, size, own in zip(bag_ids, sizes, windows, strict=True):
            is_table = own.shape == (size, 2) and np.isfinite(own).all()
            if not (is_table and (own[:, 0] >= 0).all() and (own[:, 0] < own[:, 1]).all()):
                raise MIMLError(f"Bag {bag_id!r} needs a start and an end in seconds per instance.")
        return replace(self, places=windows)

    def check_sources(self) -> None:
        from miml_core.media.sounds.decoding import check_hours, check_whole, decoding, hours_of

        total = 0.0
        for sound in checking(self.sources or ()):
            with decoding(BytesIO(sound)) as file:
                check_whole(file)
                check_hours(total := total + hours_of(file))
                if file.frames > 2 * LONGEST_BAG_SECONDS * file.samplerate:
                    raise MIMLError("A bag's sound is past the limit of ten minutes. Cut it up.")

    def to_arrays(self) -> dict[str, Any]:
        arrays = {} if self.sources is None else packed("sounds", self.sources)
        return arrays | ({} if self.places is None else {"windows": np.concatenate(self.places)})

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any], sizes: Indices) -> Self:
        return cls(
            unpacked("sounds", arrays) if "sounds" in arrays else None,
            cut_rows(arrays["windows"], sizes) if "windows" in arrays else None,
        )

    @classmethod
    def generate(
        cls, sources: Sequence[Any], generator: str, like: Any, options: Mapping[str, Any]
    ) -> dict[str, Any]:
        from miml_core.media.sounds.decoding import open_sound
        from miml_core.media.sounds.features import feature_names, sound_bag

        hearing = AudioOptions.of(options)

        def hear(source: bytes | Heard) -> Heard:
            if isinstance(source, Heard):
                return source
            sound = open_sound(source)
            if source.startswith(b"OggS") and min(hearing.band[1], sound.rate / 2) > _TOP_OF_VORBIS:
                raise MIMLError(
                    f"The set keeps its sounds only up to {_TOP_OF_VORBIS:,} Hz. End the band "
                    "there, or read the recordings again with this band."
                )
            return Heard(source, *sound_bag(sound, generator, hearing))

        works = [partial(hear, source) for source in sources]
        heard = in_threads(works, f"Listening to {len(works):,} sounds")
        sounds, bags, windows = zip(*heard, strict=True)
        return {
            "bags": bags,
            "feature_names": feature_names(generator, hearing),
            "sounds": sounds,
            "windows": windows,
            "generator_options": hearing.options,
            "presets": Presets(),
        }

    def times(self, bag: int) -> Floats | None:
        return None if self.places is None else self.places[bag]

    def quote(self, bag: int, instance: int) -> str | None:
        times = self.times(bag)
        return None if times is None else "{:.4g} to {:.4g} s".format(*times[instance])
