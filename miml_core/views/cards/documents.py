"""Bags that have a text."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from html import escape
from itertools import pairwise

import numpy as np

from miml_core._runtime.wording import fixed
from miml_core.datasets import Bags, Floats, covers_whole_text, headline
from miml_core.explain import Pair, Span, shared_words
from miml_core.views.cards.lights import Lights
from miml_core.views.cards.medium import Medium, OwnQuery, row

_MOST_PASSAGES = 24
_LONGEST_SNIPPET = 400
_LONGEST_TEXT, _LONGEST_GAP = 20_000, 400


class TextMedium(Medium):
    legend = ""
    own_query = OwnQuery("text", ("txt", "md"))
    card_width = 190

    @property
    def texts(self) -> Sequence[str]:
        return self.data.media.sources or ()

    def face(self, bag: int) -> str:
        title = escape(self.tile_text(bag))
        body = escape(self.texts[bag].lstrip().partition("\n")[2][:_LONGEST_SNIPPET])
        words = f"<b>{title}</b> {body}" if body else title
        return f'<span class="words" title="{title}"><span>{words}</span></span>'

    def tile_text(self, bag: int) -> str:
        return headline(self.texts[bag])

    def whole(self, bag: int) -> str:
        return _article(self.texts[bag], {}, lambda _: "")


class PassageMedium(TextMedium):
    """Each instance has a known place in the text. Passages may overlap."""

    switch_width = 190

    def _span(self, bag: int, instance: int) -> Span:
        start, end = (self.data.passages or ())[bag][instance].tolist()
        return start, end

    def _is_sum(self, bag: int, instance: int) -> bool:
        return bool(covers_whole_text(self.texts[bag], (self.data.passages or ())[bag])[instance])

    def lit(self, bag: int, lights: Lights) -> str:
        title = f"<b>{escape(self.tile_text(bag))}</b>"
        if lights.handle:
            spans = {instance: [self._span(bag, instance)] for instance in lights.lit_by}
            text = _article(self.texts[bag], spans, lambda inside: lights.spot(inside, "passage"))
            return f"<div><small>{title}</small>{text}</div>"
        passages = "".join(
            f"<span {lights.spot([n], 'spot passage')}>{self._snippet(bag, n)}</span>"
            for n in lights.lit_by
        )
        return f'<span class="words long"><span>{title}<br>{passages}</span></span>'

    def _snippet(self, bag: int, instance: int) -> str:
        words = " ".join(self.texts[bag][slice(*self._span(bag, instance))].split())
        if len(words) > _LONGEST_SNIPPET:
            words = f"{words[:_LONGEST_SNIPPET]}…"
        return escape(f"(The whole text.) {words}" if self._is_sum(bag, instance) else words)

    def instance_face(self, bag: int, instance: int) -> str:
        shown = self._snippet(bag, instance)
        return f'<span class="words long" title="{shown}"><span>{shown}</span></span>'

    def scored(self, bag: int, scores: Floats, strengths: Floats, color: str) -> str:
        order = np.argsort(-scores, kind="stable").tolist()
        parts = [one for one in order if not self._is_sum(bag, one)][:_MOST_PASSAGES] or order

        def attributes(inside: list[int]) -> str:
            best = min(inside, key=parts.index)
            shade = f"color-mix(in srgb, {color} {55 * strengths[best]:.0f}%, transparent)"
            score = fixed(scores[best], 2, signed=True)
            look = "best lit" if best == parts[0] else ""
            return f'class="{look}" style="background:{shade}" title="Passage {best + 1}: {score}"'

        spans = {one: [self._span(bag, one)] for one in parts}
        top = f"Best passage, underlined: {fixed(scores[parts[0]], 2, signed=True)}"
        return _article(self.texts[bag], spans, attributes) + f"<small>{top}</small>"

    def matched(
        self, bags: Sequence[int], lights: Sequence[Lights], pairs: Sequence[Pair], mapped: Bags
    ) -> str:
        shared = [
            shared_words(self.data, (bags[0], pair.first), (bags[1], pair.second)) for pair in pairs
        ]
        of_terms, cards = Lights({n: [n] for n in range(len(pairs))}, lights[0].opening), []
        for end, (bag, own) in enumerate(zip(bags, lights, strict=True)):
            article = _article(
                self.texts[bag],
                {instance: [self._span(bag, instance)] for instance in own.lit_by},
                partial(own.spot, look="passage"),
                {number: both[end] for number, both in enumerate(shared)},
                partial(of_terms.spot, look="term"),
            )
            cards.append(self.card(bag, face=article))
        note = "The terms that the two passages share are bold."
        note += " Instance 1 is the whole text." * self._is_sum(bags[0], 0)
        return f"{row(cards, 2)}<small>{note}</small>"


Spans = Mapping[int, Sequence[Span]]
Attributes = Callable[[list[int]], str]


def _pieces(start: int, end: int, spans: Spans) -> Iterable[tuple[int, int, list[int]]]:
    """The stretches between the spans' edges, each with the keys of the spans that cover it."""
    edges = {edge for own in spans.values() for span in own for edge in span if start < edge < end}
    for first, last in pairwise(sorted({start, end, *edges})):
        yield (
            first,
            last,
            [key for key in sorted(spans) if any(a <= first < b for a, b in spans[key])],
        )


def _article(
    text: str,
    passages: Spans,
    of_passage: Attributes,
    terms: Spans | None = None,
    of_term: Attributes = lambda _: "",
) -> str:
    """Of a long text, what lies far from the passages is left out."""
    parts = []
    for start, end, inside in _pieces(0, len(text), passages):
        longest = _LONGEST_GAP if passages and not inside else _LONGEST_TEXT
        stop = start + longest if len(text) > _LONGEST_TEXT and end - start > longest else end
        words = "".join(
            f"<span {of_term(own)}>{escape(text[a:b])}</span>" if own else escape(text[a:b])
            for a, b, own in _pieces(start, stop, terms or {})
        )
        words += " […] " * (stop < end)
        parts.append(f"<span {of_passage(inside)}>{words}</span>" if inside else words)
    return f'<div class="article" tabindex="0">{"".join(parts)}</div>'
