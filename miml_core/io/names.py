"""Comparing names as people mean them, and quoting them in messages."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence

from miml_core.io.iterables import grouped_by

NameTest = Callable[[str], bool]


def cleaned(text: str) -> str:
    """Remove what cannot be seen, and give each accent one spelling."""
    for invisible in "\ufeff\u200b\x1a":
        text = text.replace(invisible, "")
    return unicodedata.normalize("NFC", text)


def folded(name: str) -> str:
    """Remove the differences that people do not mean: case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def keyword(name: str) -> str:
    """Reduce a name to its letters and digits, to compare it with the customary ones."""
    return re.sub(r"[\W_]+", "", folded(name))


def name_test(pattern: str) -> NameTest:
    """Make a function that tells whether the whole `keyword` of a name fits this pattern."""
    return lambda name: bool(re.fullmatch(pattern, keyword(name)))


def nearly_alike(names: Iterable[str]) -> list[str]:
    """List those of some distinct names that may be one name typed in two ways."""
    spellings = grouped_by(_as_meant, names).values()
    return [name for forms in spellings if len(forms) > 1 for name in forms]


def _as_meant(name: str) -> str:
    plain = folded(unicodedata.normalize("NFKC", name)).removesuffix(".0")
    return plain.lstrip("0").rstrip(".,;:!? ")


def finder(candidates: Sequence[str]) -> Callable[[str], str | None]:
    """Make a function that looks a name up as it is, or `folded` if that leaves one candidate."""
    exact = set(candidates)
    alike = grouped_by(folded, candidates)

    def look_up(name: str) -> str | None:
        matches = [name] if name in exact else alike[folded(name)]
        return matches[0] if len(matches) == 1 else None

    return look_up


def find(name: str, candidates: Sequence[str]) -> str | None:
    """Look one name up as `finder` does."""
    return finder(candidates)(name)


def places_among(names: Sequence[str], wanted: Iterable[str]) -> list[int]:
    """List the place of each wanted name, which `finder` must find."""
    look_up = finder(names)
    places = {name: at for at, name in enumerate(names)}
    return [places[str(look_up(name))] for name in wanted]


def quoted(text: object) -> str:
    """Quote a text for a message, without its middle if it is long."""
    shown = str(text)
    return repr(shown if len(shown) <= 60 else f"{shown[:28]}…{shown[-28:]}")


def listed(names: Iterable[str], most: int = 12) -> str:
    """Quote names for a message. A long list keeps both ends, since labels usually come last."""
    names = list(names)
    if len(names) <= most:
        return ", ".join(map(quoted, names))
    return f"{listed(names[: most // 2])} … {listed(names[-most // 2 :])} ({len(names):,} in all)"


def numbered(count: int, prefix: str = "") -> list[str]:
    """Name things by their numbers from 1, such as f1, f2 and f3."""
    return [f"{prefix}{number + 1}" for number in range(count)]
