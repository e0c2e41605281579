"""How a sound is listened to: the length of a window, the band of frequencies, a bag's length."""

import re
from dataclasses import dataclass, fields
from typing import Any

from miml_core._runtime.errors import MIMLError

LONGEST_BAG_SECONDS = 300
_HIGHEST_HERTZ = 330_000
_NUMBER = r"\s*(\d+(?:[.,]\d+)?|\.\d+)\s*"
_SECONDS = re.compile(rf"{_NUMBER}(ms|s|sec)?\s*", re.IGNORECASE)
_BAND = re.compile(rf"{_NUMBER}(k?)(?:hz)?\s*(?:-|–|to){_NUMBER}(k?)(?:hz)?\s*", re.IGNORECASE)


@dataclass(frozen=True)
class AudioOptions:
    """`window` and `bag_seconds` are in seconds, and `band` in Hz."""

    window: float = 1.0
    band: tuple[float, float] = (0.0, 11_025.0)
    bag_seconds: float = 10.0

    @classmethod
    def of(cls, options: Any) -> "AudioOptions":
        """From a generator's options, as people type them."""
        given = cls().options | dict(options)
        window = _seconds("window", given["window"], 0.01, 10)
        length = _seconds("bag_seconds", given["bag_seconds"], window, LONGEST_BAG_SECONDS)
        return cls(window, _band(given["band"]), length)

    @property
    def options(self) -> dict[str, str]:
        values = f"{self.window:g}", "{:g}-{:g}".format(*self.band), f"{self.bag_seconds:g}"
        return {field.name: value for field, value in zip(fields(self), values, strict=True)}

    @property
    def slowed(self) -> int:
        """How many times slower it is played, so that people can hear the band."""
        return 10 if self.band[1] > 24_000 else 1


def _seconds(name: str, typed: object, least: float, most: float) -> float:
    if found := _SECONDS.fullmatch(str(typed)):
        value = float(found[1].replace(",", ".")) / (1000 if str(found[2]).lower() == "ms" else 1)
        if least <= value <= most:
            return value
    raise MIMLError(f"{name} must be from {least:g} to {most:g} seconds, not {typed!r}.")


def _band(typed: Any) -> tuple[float, float]:
    text = "-".join(map(str, typed)) if isinstance(typed, tuple | list) else str(typed)
    # In 2,000 the comma separates thousands, and in 2,5 kHz it is a decimal mark.
    if found := _BAND.fullmatch(re.sub(r",(?=\d{3}\b)", "", text)):
        low, high = (float(found[at].replace(",", ".")) for at in (1, 3))
        low *= 1000 if found[2] or (found[4] and low < high) else 1
        high *= 1000 if found[4] else 1
        if low + 100 <= high <= _HIGHEST_HERTZ:
            return low, high
    raise MIMLError(
        f"band must be two frequencies in Hz, at least 100 apart and up to {_HIGHEST_HERTZ:,}, "
        f"such as 2000-10000 or 2-10kHz. It is {text!r}."
    )
