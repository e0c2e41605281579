"""Sound files as people have them, turned into one channel of samples, and compressed again."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import IO, Any, NamedTuple

import numpy as np
from soundfile import SoundFile, SoundFileError

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import MAX_SOUND_HOURS
from miml_core._runtime.progress import check
from miml_core.media.sounds.containers import with_frame_count, without_trailing_tag

_BLOCK = 2**16
_STEREO_SAMPLES_PER_SECOND = 2 * 48_000
_PLAYED_RATE = 32_000
_HIGHEST_FLAC_RATE = 655_350
_SILENCE = 2e-4  # a few steps of 16 bits
_CUT_OFF = "A sound file ends before it should. Copy or save it again."
# libsndfile opens a file that is cut off, and says so only in its log.
_SHORT_CHUNK = re.compile(r"data : (\d+) \(should be (\d+)\)")
_NO_LAST_PAGE = re.compile(r"lacks an end-of-stream|ended unexpectedly|Junk after the last page")
_UNKNOWN_SIZE = 2**31 - 2**16  # what a recorder writes that cannot go back to the header


class Sound(NamedTuple):
    """One channel of samples, and how many of them make a second."""

    samples: Any  # A NumPy array, which hashlib's stubs would refuse.
    rate: int

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    @property
    def is_silent(self) -> bool:
        return not len(self.samples) or np.ptp(self.samples) < _SILENCE

    def at_rate(self, rate: int) -> "Sound":
        """Resample the sound."""
        from scipy.signal import resample_poly

        return Sound(resample_poly(self.samples, rate, self.rate).astype(np.float32), rate)


@contextmanager
def decoding(stream: IO[bytes]) -> Iterator[SoundFile]:
    """Open a sound. A decoder's fault within the block is put down to its file."""
    start = stream.read(4)
    stream.seek(0)
    if start == b"OggS":
        stream = BytesIO(without_trailing_tag(stream.read()))
    elif start.startswith((b"\xff", b"ID3")):
        stream = BytesIO(with_frame_count(stream.read()))
    try:
        with SoundFile(stream) as file:
            yield file
    except SoundFileError as error:
        raise MIMLError(
            "A sound is not a whole WAV, FLAC, Ogg or MP3 file. Save it again or remove it."
        ) from error


def hours_of(file: SoundFile) -> float:
    """Return the hours to decode, by the header. More samples than 48 kHz stereo count more."""
    seconds = max(
        file.frames / file.samplerate, file.frames * file.channels / _STEREO_SAMPLES_PER_SECOND
    )
    return seconds / 3600


def check_hours(hours: float) -> None:
    """Refuse more hours of sound than the limit."""
    if hours > MAX_SOUND_HOURS:
        raise MIMLError(
            f"The sounds come to {hours:,.1f} hours, past the limit of {MAX_SOUND_HOURS} (more "
            "samples than 48 kHz stereo count as more time). Use a subset."
        )


def check_whole(file: SoundFile) -> None:
    """Refuse a file whose header shows that it was cut off."""
    sizes = _SHORT_CHUNK.search(file.extra_info)
    is_short = sizes and int(sizes[2]) + 1 < int(sizes[1]) < _UNKNOWN_SIZE
    if is_short or _NO_LAST_PAGE.search(file.extra_info) or file.frames >= 2**62:
        raise MIMLError(_CUT_OFF)


def _next_samples(file: SoundFile, count: int) -> np.ndarray:
    """Read up to `count` samples, as the mean of the channels."""
    blocks = [np.empty(0, np.float32)]
    while count > 0 and len(block := file.read(min(count, _BLOCK), "float32", always_2d=True)):
        check()
        blocks.append(np.nan_to_num(block.mean(axis=1), posinf=0, neginf=0))
        count -= len(block)
    return np.concatenate(blocks)


def pieces_of(file: SoundFile, seconds: float) -> Iterator[tuple[float, Sound]]:
    """Yield pieces of this length with their starts. A rest of under half joins the last."""
    size, done = max(1, round(seconds * file.samplerate)), 0
    for left in range(max(1, int(file.frames / size + 0.5)), 0, -1):
        samples = _next_samples(file, size if left > 1 else file.frames - done)
        yield done / file.samplerate, Sound(samples, file.samplerate)
        done += len(samples)
    # An MP3's length is in whole frames.
    if done < 0.95 * file.frames:
        raise MIMLError(_CUT_OFF)


def open_sound(encoded: bytes) -> Sound:
    """Decode a whole sound."""
    with decoding(BytesIO(encoded)) as file:
        return Sound(_next_samples(file, file.frames), file.samplerate)


def _written(sound: Sound, file_format: str, subtype: str | None = None) -> bytes:
    buffer = BytesIO()
    with SoundFile(buffer, "w", sound.rate, 1, subtype, format=file_format) as file:
        for start in range(0, len(sound.samples), _BLOCK):  # Vorbis crashes on a long block
            file.write(sound.samples[start : start + _BLOCK])
    return buffer.getvalue()


def encode_sound(sound: Sound) -> bytes:
    """Encode a sound for a set: as Ogg Vorbis, or without loss if its rate is not for ears."""
    if 8_000 <= sound.rate <= 48_000:
        return _written(sound, "OGG")
    fits_flac = sound.rate < 2**16 or (sound.rate % 10 == 0 and sound.rate <= _HIGHEST_FLAC_RATE)
    if fits_flac and abs(sound.samples).max() <= 1:
        return _written(sound, "FLAC", "PCM_24")
    return _written(sound, "WAV", "FLOAT")


def playable(encoded: bytes, slowed: int = 1) -> bytes:
    """Convert a sound to MP3, which every browser plays."""
    samples, rate = open_sound(encoded)
    return _written(Sound(samples, max(1, rate // slowed)).at_rate(_PLAYED_RATE), "MP3")
