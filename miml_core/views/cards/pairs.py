"""What the drawings of a match share. lights.js lights the parts of the pair under the pointer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from miml_core.datasets import Bags, Floats
from miml_core.explain import Pair
from miml_core.views.charts import palette

HEAVIEST = 3


@dataclass(frozen=True)
class Matched:
    """Two bags, their instances where they were matched, and the pairs that are drawn.

    Pairs go by their place in `pairs`. `opening` is the one that is lit at first. `off` has each
    bag's instances that are switched off, and `maps` is from `InstanceSpace.match_maps`.
    """

    bags: tuple[int, int]
    instances: Bags
    pairs: Sequence[Pair]
    opening: int = 0
    off: Sequence[Sequence[int]] = ((), ())
    maps: Floats | None = None

    def ends(self, end: int) -> list[int]:
        """Each pair's instance in the first bag (0) or in the second (1)."""
        return [(pair.first, pair.second)[end] for pair in self.pairs]

    def numbers_by_instance(self, end: int) -> dict[int, list[int]]:
        """The pairs that each instance is in, with the one of its own choosing first."""
        found: dict[int, list[int]] = {}
        for number in sorted(
            range(len(self.pairs)), key=lambda n: self.pairs[n].arrow == "←→"[end]
        ):
            found.setdefault(self.ends(end)[number], []).append(number)
        return found

    def color(self, number: int) -> str:
        return palette.color(self.pairs[number].first)

    def part(self, numbers: Iterable[int], look: str, *, lights: bool = False) -> str:
        """The attributes of an element that belongs to these pairs, and may light the first."""
        own = list(numbers)
        return (
            f'class="{look}{" lit" * (self.opening in own)}" data-part="{" ".join(map(str, own))}" '
            f'style="--pair:{self.color(own[0])}"' + f' data-lights="{own[0]}"' * lights
        )

    def overlay(self, first: Floats, second: Floats) -> str:
        """SVG of the lines and the numbers, given where each bag's instances are drawn."""
        parts = []
        heavy = {number for number, pair in enumerate(self.pairs[:HEAVIEST]) if pair.share}
        for number, pair in enumerate(self.pairs):
            look = "link heavy" if number in heavy else "link"
            path = "M{:.0f} {:.0f}L{:.0f} {:.0f}".format(*first[pair.first], *second[pair.second])
            lines = f'<path class="halo" d="{path}"/><path d="{path}"/>'
            parts.append(f"<g {self.part([number], look)}>{lines}</g>")
        for end, places in enumerate((first, second)):
            for instance, numbers in self.numbers_by_instance(end).items():
                look = "number heavy" if heavy.intersection(numbers) else "number"
                attributes = self.part(numbers, look, lights=True)
                parts.append(tag(places[instance], str(instance + 1), attributes, square=bool(end)))
        return "".join(parts)


def tag(place: Floats, text: str, attributes: str = 'class="number"', square: bool = False) -> str:
    (x, y), half = place, max(10, 4.2 * len(text) + 2)
    return (
        f'<g {attributes}><rect x="{x - half:.1f}" y="{y - 10:.1f}" width="{2 * half:.1f}" '
        f'height="20" rx="{3 if square else 10}"/><text x="{x:.1f}" y="{y:.1f}">{text}</text></g>'
    )


def svg(width: float, height: float, body: str, alt: str, look: str = "") -> str:
    box = f'viewBox="0 0 {width:.0f} {height:.0f}"'
    return f'<svg class="{look}" {box} role="img" aria-label="{alt}">{body}</svg>'
