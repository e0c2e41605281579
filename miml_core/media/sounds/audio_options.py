"""How a sound is listened to: the length of a window, the band of frequencies, a bag's length."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from miml_core._runtime.errors import MIMLError

LONGEST_BAG_SECONDS = 300
_HIGHEST_HERTZ = 330_000
_NUMBER = r"\s*(\d+(?:[.,]\d+)?|\.\d+)\s*"
_SECONDS = re.compile(rf"{_NUMBER}(ms|s|sec)?\s*", re.IGNORECASE)
_BAND = re.compile(rf"{_NUMBER}(k?)(?:hz)?\s*(?:-|–|to){_NUMBER}(k?)(?:hz)?\s*", re.IGNORECASE)


@dataclass(frozen=True)
class AudioOptions:
    """The options of a generator for sounds. `band` is in Hz, and the others are in seconds."""

    window: float = 1.0
    band: tuple[float, float] = (0.0, 11_025.0)
    bag_seconds: float = 10.0

    @classmethod
    def of(cls, options: Mapping) -> "AudioOptions":
        """Read the options as people type them, such as "250 ms" or "2-10 kHz"."""
        given = cls().options | dict(options)
        window = _seconds("window", given["window"], 0.01, 10)
        length = _seconds("bag_seconds", given["bag_seconds"], window, LONGEST_BAG_SECONDS)
        return cls(window, _band(given["band"]), length)

    @property
    def options(self) -> dict[str, str]:
        """The options as text, as a set keeps them."""
        return {
            "window": f"{self.window:g}",
            "band": "{:g}-{:g}".format(*self.band),
            "bag_seconds": f"{self.bag_seconds:g}",
        }

    @property
    def slowed(self) -> int:
        """How many times slower a sound is played, so that people can hear the band."""
        return 10 if self.band[1] > 24_000 else 1


def _seconds(name: str, typed: object, least: float, most: float) -> float:
    if match := _SECONDS.fullmatch(str(typed)):
        value = float(match[1].replace(",", ".")) / (1000 if str(match[2]).lower() == "ms" else 1)
        if least <= value <= most:
            return value
    raise MIMLError(f"{name} must be from {least:g} to {most:g} seconds, not {typed!r}.")


def _band(typed: object) -> tuple[float, float]:
    text = "-".join(map(str, typed)) if isinstance(typed, tuple | list) else str(typed)
    # In 2,000 the comma separates thousands, and in 2,5 kHz it is a decimal mark.
    if match := _BAND.fullmatch(re.sub(r",(?=\d{3}\b)", "", text)):
        low, high = (float(match[group].replace(",", ".")) for group in (1, 3))
        low *= 1000 if match[2] or (match[4] and low < high) else 1
        high *= 1000 if match[4] else 1
        if low + 100 <= high <= _HIGHEST_HERTZ:
            return low, high
    raise MIMLError(
        f"band must be two frequencies in Hz, at least 100 apart and up to {_HIGHEST_HERTZ:,}, "
        f"such as 2000-10000 or 2-10kHz. It is {text!r}."
    )
