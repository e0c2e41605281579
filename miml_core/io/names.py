"""Comparing names as people mean them, and quoting them in messages."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

_INVISIBLE = "\ufeff\u200b\x1a"


def cleaned(text: str) -> str:
    """Without what cannot be seen, and with one spelling of each accent."""
    for character in _INVISIBLE:
        text = text.replace(character, "")
    return unicodedata.normalize("NFC", text)


def folded(name: str) -> str:
    """A name without the differences that people do not mean: case, spacing, Unicode form."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def keyword(name: str) -> str:
    """A name reduced to its letters and digits, to compare with the customary ones."""
    return re.sub(r"[\W_]+", "", folded(name))


def nearly_alike(names: Iterable[str]) -> list[str]:
    """Those of some distinct names that may be one name typed in two ways."""
    plain = {name: _as_meant(name) for name in names}
    spellings: dict[str, list[str]] = {
        key: [] for key, n in Counter(plain.values()).items() if n > 1
    }
    for name, key in plain.items():
        if key in spellings:
            spellings[key].append(name)
    return [name for forms in spellings.values() for name in forms]


def _as_meant(name: str) -> str:
    plain = folded(unicodedata.normalize("NFKC", name)).removesuffix(".0")
    return plain.lstrip("0").rstrip(".,;:!? ")


def finder(candidates: Sequence[str]) -> Callable[[str], str | None]:
    """Looks a name up as it is, or else `folded` if that leaves one candidate."""
    exact, alike = set(candidates), defaultdict(list)
    for candidate in candidates:
        alike[folded(candidate)].append(candidate)

    def look_up(name: str) -> str | None:
        found = [name] if name in exact else alike.get(folded(name), [])
        return found[0] if len(found) == 1 else None

    return look_up


def find(name: str, candidates: Sequence[str]) -> str | None:
    return name if name in candidates else finder(candidates)(name)


def quoted(text: object) -> str:
    shown = str(text)
    return repr(shown if len(shown) <= 60 else f"{shown[:28]}…{shown[-28:]}")


def listed(names: Sequence[str], most: int = 12) -> str:
    """The ends of a long list: a table's labels are usually its last columns."""
    if len(names) <= most:
        return ", ".join(map(quoted, names))
    return f"{listed(names[: most // 2])} … {listed(names[-most // 2 :])} ({len(names):,} in all)"
