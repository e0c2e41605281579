"""Reading what is left of damaged JSON."""

import json
import re
from collections.abc import Iterator

_OPENING = re.compile(r"[\[{]")


def whole_values(damaged: bytes) -> Iterator[list | dict]:
    """Yield the outermost lists and objects that are whole.

    An object that is cut off after one of its members counts as whole. A list does not, since a
    part of a bag's labels would pass for all of them.
    """
    text, decoder, place = damaged.decode(errors="replace") + "}}}", json.JSONDecoder(), 0
    while opening := _OPENING.search(text, place):
        try:
            value, place = decoder.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            place = opening.end()
        else:
            yield value
