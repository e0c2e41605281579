"""Which of a bag's instances light up as a part of the query is pointed at. See lights.js."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Lights:
    """`lit_by` has for some of a bag's instances the query's parts that light each.

    `opening` is the part that is lit at first. Only the query itself has a `handle`, which gives
    the attributes that let an instance be pointed at, and instances that are switched `off`.
    In a match, the parts are its pairs, both bags have handles, and `under` is SVG for a picture.
    """

    lit_by: Mapping[int, Sequence[int]]
    opening: int
    handle: Callable[[int], str] | None = None
    off: Sequence[int] = ()
    under: str = ""

    @classmethod
    def of_each(cls, parts: Iterable[int], opening: int) -> "Lights":
        """Make the lights of parts that each light themselves when they are pointed at."""
        return cls({part: [part] for part in parts}, opening, 'data-lights="{}"'.format)

    def spot(self, instances: Sequence[int], look: str) -> str:
        """Give the attributes of an element that is lit with any of these instances."""
        parts = [part for instance in instances for part in self.lit_by.get(instance, ())]
        if self.opening in parts:
            look += " lit"
        if all(instance in self.off for instance in instances):
            look += " off"
        handle = self.handle(instances[-1]) if self.handle else ""
        return f'class="{look}" data-part="{" ".join(map(str, parts))}" {handle}'
