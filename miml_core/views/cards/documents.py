"""Bags that have a text."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from itertools import pairwise

import numpy as np

from miml_core._runtime.wording import fixed
from miml_core.datasets import Floats, covers_whole_text, headline
from miml_core.explain import Span, shared_words
from miml_core.views.cards.lights import Lights
from miml_core.views.cards.medium import Medium, OwnQuery, grid, id_tag
from miml_core.views.cards.pairs import Matched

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

    def opened(self, bag: int) -> str:
        return self.whole(bag)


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

    def opened(self, bag: int) -> str:
        instances = range(min(_MOST_PASSAGES, self.data.sizes[bag]))
        cards = (self.instance_card(bag, n, f"<b>{n + 1}</b>") for n in instances)
        return f'<div class="opened"><div>{super().opened(bag)}</div>{grid(cards, 190)}</div>'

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

    def matched(self, match: Matched) -> str:
        first, second = match.bags
        shared = [
            shared_words(self.data, (first, pair.first), (second, pair.second))
            for pair in match.pairs
        ]
        columns = []
        for end, bag in enumerate(match.bags):
            spans = {n: [self._span(bag, one)] for n, one in enumerate(match.ends(end))}
            article = _article(
                self.texts[bag],
                spans,
                lambda inside: match.part(inside, "passage"),
                {number: both[end] for number, both in enumerate(shared)},
                lambda inside: match.part(inside, "term"),
            )
            columns.append(f"<div>{id_tag(self.data.bag_ids[bag])}{article}</div>")
        note = "<small>The pair's passages are lit, and the terms that they share are bold."
        if self._is_sum(first, 0):
            note += " Instance 1 is the whole text."
        note += "</small>"
        return f'<div class="articles">{"".join(columns)}</div>{note}'


Spans = Mapping[int, Sequence[Span]]
Attributes = Callable[[list[int]], str]


def _pieces(start: int, end: int, spans: Spans) -> Iterable[tuple[int, int, list[int]]]:
    """The stretches between the spans' edges, each with the keys of the spans that cover it."""
    changes: dict[int, list[tuple[int, int]]] = defaultdict(list, {start: [], end: []})
    for key, own in spans.items():
        for first, last in own:
            if max(first, start) < min(last, end):
                changes[max(first, start)].append((key, 1))
                changes[min(last, end)].append((key, -1))
    depth: dict[int, int] = defaultdict(int)
    for first, last in pairwise(sorted(changes)):
        for key, step in changes[first]:
            depth[key] += step
        yield first, last, sorted(key for key, count in depth.items() if count)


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
