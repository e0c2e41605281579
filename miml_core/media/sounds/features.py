"""A sound as a bag: its instances are overlapping windows, described by their spectra."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import dct, next_fast_len, rfft, rfftfreq

from miml_core.datasets.bags import Floats
from miml_core.media.sounds.audio_options import AudioOptions
from miml_core.media.sounds.decoding import Sound

_BANDS = 40
_CEPSTRA = 13
_FRAMES_PER_WINDOW = 44
_RANGE_DB = 80
_QUIET_DB = 40
_FRAMES_AT_ONCE = 1024
_SUMMARIES = ("mean", "spread", "change")


def _band_edges(options: AudioOptions, count: int) -> Floats:
    """Space the bands evenly on the mel scale, which is how ears space pitches."""
    low, high = np.log1p(np.array(options.band) / 700)
    return 700 * np.expm1(np.linspace(low, high, count + 2))


def spectrogram(sound: Sound, options: AudioOptions, bands: int = _BANDS) -> Floats:
    """Return (frames, bands) levels in decibels, which do not depend on the sound's rate."""
    step = sound.rate * options.window / _FRAMES_PER_WINDOW
    length = max(4, round(2 * step))
    size, taper = next_fast_len(length, real=True), np.hanning(length).astype(np.float32)
    edges, pitches = _band_edges(options, bands), rfftfreq(size, 1 / sound.rate)[:, None]
    # A band narrower than the spectrum's steps would fall between them.
    gaps = np.maximum(np.diff(edges), pitches[1])
    offsets = pitches - edges[1:-1]
    filters = (1 - np.maximum(-offsets / gaps[:-1], offsets / gaps[1:])).clip(0)
    filters = (filters / (size * (taper**2).sum())).astype(np.float32)
    frames = sliding_window_view(np.pad(sound.samples, (length // 2, length)), length)
    starts = (np.arange(max(2, round(len(sound.samples) / step))) * step).round().astype(int)
    power = np.concatenate(
        [
            abs(rfft(frames[batch] * taper, size)) ** 2 @ filters
            for batch in np.array_split(starts, 1 + len(starts) // _FRAMES_AT_ONCE)
        ]
    )
    levels = 10 * np.log10(power.astype(float) + 1e-20)
    return np.maximum(levels, levels.max() - _RANGE_DB)


def feature_names(generator: str, options: AudioOptions) -> list[str]:
    """Name the features that `sound_bag` gives."""
    names = ["loudness", "tilt", *(f"timbre {number}" for number in range(2, _CEPSTRA))]
    if generator == "mel":
        names = [f"{pitch:,.0f} Hz" for pitch in _band_edges(options, _BANDS)[1:-1]]
    return [f"{name} {summary}" for summary in _SUMMARIES for name in names]


def sound_bag(sound: Sound, generator: str, options: AudioOptions) -> tuple[Floats, Floats]:
    """Return a sound's instances, and their starts and ends. Very quiet windows are dropped."""
    levels = spectrogram(sound, options)
    values = levels if generator == "mel" else dct(levels, norm="ortho")[:, :_CEPSTRA]
    length, hop = min(_FRAMES_PER_WINDOW, len(levels)), _FRAMES_PER_WINDOW // 2
    starts = np.arange(0, len(levels) - length + 1, hop)
    # One more window, if otherwise much of the end would go unheard.
    if len(levels) - length - starts[-1] > hop // 2:
        starts = np.append(starts, len(levels) - length)
    power = sliding_window_view((10 ** (levels / 10)).sum(axis=1), length)[starts].mean(axis=1)
    starts = starts[power >= power.max() * 10 ** (-_QUIET_DB / 10)]
    windows = sliding_window_view(values, length, axis=0)[starts]
    summaries = windows.mean(axis=2), windows.std(axis=2), abs(np.diff(windows)).mean(axis=2)
    times = np.column_stack([starts, starts + length]) * options.window / _FRAMES_PER_WINDOW
    return np.hstack(summaries), np.minimum(times, sound.seconds)
