"""Files that a page refers to, which are made and sent only when the browser asks for one."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from weakref import WeakValueDictionary

ADDRESS = re.compile(r"attachment/([0-9a-f]{64})")


@dataclass(frozen=True, eq=False)
class Attachment:
    """A file that can be fetched while someone keeps this object. `key` must not be guessable."""

    key: str
    mime: str
    make: Callable[[], str | bytes]

    def __post_init__(self) -> None:
        _kept[self.key] = self

    @property
    def address(self) -> str:
        return f"attachment/{self.key}"


_kept: WeakValueDictionary[str, Attachment] = WeakValueDictionary()


def find(key: str) -> Attachment | None:
    return _kept.get(key)
