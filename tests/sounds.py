"""Made-up sounds."""

from io import BytesIO

import numpy as np
import soundfile


def tone(pitch, seconds, rate=22_050):
    times = np.arange(round(seconds * rate)) / rate
    hiss = np.random.default_rng(int(pitch)).normal(0, 0.002, len(times))
    return 0.3 * np.sin(2 * np.pi * pitch * times) + hiss


def recorded(samples, rate=22_050, suffix="wav"):
    soundfile.write(buffer := BytesIO(), samples, rate, format=suffix)
    return buffer.getvalue()


def chirps(folder, count=20):
    """A folder of low tones and one of high ones."""
    for name, pitch in {"low": 400, "high": 2900}.items():
        (folder / name).mkdir(parents=True)
        for number in range(count):
            (folder / name / f"{number}.wav").write_bytes(recorded(tone(pitch + 9 * number, 3)))
    return folder
