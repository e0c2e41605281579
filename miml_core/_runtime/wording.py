"""Numbers and lists as text. All that is printed comes from here, so equal results read alike."""

from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal
from math import ceil, isfinite

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
MISSING, BEST_MARK = "–", "★"
# A mean's last bits depend on the order of its sum, and must not decide how it rounds.
_EXACT_DIGITS = 12


def fixed(value: float, digits: int = 3, *, signed: bool = False) -> str:
    """Round halves away from zero, and give no sign to what rounds to zero."""
    if not isfinite(value):
        return MISSING
    exact = Decimal(f"{value:.{_EXACT_DIGITS}g}")
    rounded = Decimal(exact.scaleb(digits).to_integral_value(ROUND_HALF_UP)).scaleb(-digits)
    return f"{rounded:{'+' if signed and rounded else ''}z.{digits}f}"


def digits_to_show_sign(values: Floats, least: int = 2) -> int:
    """Count the decimals at which none of these rounds to 0, unless it is 0."""
    sizes = np.abs(values)
    return max(least, ceil(-np.log10(1.99 * sizes[sizes > 0].min(initial=1))))


def plus_minus(mean: float, deviation: float = np.nan, digits: int = 3) -> str:
    return fixed(mean, digits) + (f" ± {fixed(deviation, digits)}" if isfinite(deviation) else "")


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else fixed(p)


def rounded_to_add_up(parts: Floats, total: float, digits: int) -> Floats:
    """Round each part up or down, so that they still sum to `total` as printed."""
    units = np.round(np.asarray(parts) * 10**digits, 6)
    lower = np.floor(units)
    short = round(float(fixed(total, digits)) * 10**digits - lower.sum())
    lower[np.argsort(lower - units, kind="stable")[: max(0, short)]] += 1
    return lower / 10**digits


def duration(seconds: float) -> str:
    """Round a length of time as an estimate deserves."""
    for unit, length in (("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{max(1, round(seconds, -1 if seconds > 30 else 0)):.0f} s"


def as_printed(value: float) -> float:
    """Round a value that a chart prints, or that is subtracted after printing."""
    return float(fixed(value)) if isfinite(value) else np.nan


def printed_gap(value: float, other: float) -> float:
    """Give the difference at three decimals, so that it agrees with the two as they are printed."""
    return round(as_printed(value) - as_printed(other), 3)


def counted(count: int, thing: str) -> str:
    """Write a count like "1 bag" or "2,000 bags"."""
    return f"1 {thing}" if count == 1 else f"{count:,} {thing}s"


def percent(share: float) -> str:
    return f"{fixed(100 * share, 0)}%"


def in_a_row(words: Sequence[str]) -> str:
    """Join words as in "a, b and c"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def ordinal(number: int) -> str:
    is_teen = number % 100 // 10 == 1
    ending = "th" if is_teen else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number:,}{ending}"


def nth_nearest(place: int) -> str:
    return "nearest" if place == 1 else f"{ordinal(place)} nearest"
