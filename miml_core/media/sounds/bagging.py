"""Making bags from the sounds that a set keeps."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.parallel import in_threads
from miml_core.datasets.bags import Floats
from miml_core.datasets.dataset import Presets
from miml_core.media.sounds.audio_options import AudioOptions
from miml_core.media.sounds.decoding import open_sound
from miml_core.media.sounds.features import feature_names, sound_bag

_HIGHEST_HERTZ_IN_VORBIS = 19_500


class SoundBag(NamedTuple):
    """A sound as a set keeps it, with the bag that was made before it was compressed."""

    encoded: bytes
    instances: Floats
    windows: Floats


def sound_bags(sources: Sequence[bytes | SoundBag], generator: str, typed_options: Mapping) -> dict:
    """Make a Dataset's fields from a sound per bag. One that comes with its bag keeps that."""
    options = AudioOptions.of(typed_options)

    def with_bag(source: bytes | SoundBag) -> SoundBag:
        if isinstance(source, SoundBag):
            return source
        sound = open_sound(source)
        highest = min(options.band[1], sound.rate / 2)
        if source.startswith(b"OggS") and highest > _HIGHEST_HERTZ_IN_VORBIS:
            raise MIMLError(
                f"The set keeps its sounds only up to {_HIGHEST_HERTZ_IN_VORBIS:,} Hz. End the "
                "band there, or read the recordings again with this band."
            )
        return SoundBag(source, *sound_bag(sound, generator, options))

    works = [partial(with_bag, source) for source in sources]
    results = in_threads(works, f"Listening to {len(works):,} sounds")
    sounds, bags, windows = zip(*results, strict=True)
    return {
        "bags": bags,
        "feature_names": feature_names(generator, options),
        "sounds": sounds,
        "windows": windows,
        "generator_options": options.options,
        "presets": Presets(),
    }
