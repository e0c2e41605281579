"""A view as HTML and charts in plain JSON, which is how a pin is stored.

The text inside an element with a `data-place` is what `miml report --check` compares.
"""

import json
from base64 import b64encode
from collections.abc import Iterable, Iterator
from contextvars import copy_context
from html import escape
from importlib.metadata import version
from platform import python_version
from typing import Any, NotRequired, TypedDict, cast

from miml_core import __version__
from miml_core.io import spreadsheet_csv
from miml_core.views.base import View
from miml_core.views.blocks import Block, Cards, Chart, Heading, Map, Table, Text
from miml_core.views.cards import attachments
from miml_core.views.cards.medium import id_tag
from miml_core.views.charts.figures import NARROW
from miml_core.views.glossary import meaning
from miml_core.views.options import own_code_named
from miml_core.views.writers.latex import latex_table

_LIBRARIES = ("numpy", "scipy", "scikit-learn", "pandas")
_LONGEST_FOR_LATEX = 200


class SavedBlock(TypedDict, total=False):
    """Either `html`, which may open to `more`; a chart, `wide` and `narrow`; or an `atlas`."""

    html: str
    more: str
    invitation: str
    wide: dict[str, Any]
    narrow: dict[str, Any]
    alt: str
    atlas: dict[str, object]


class SavedView(TypedDict):
    """`facts` is HTML. `sounds` has each attachment's type and base64 content, by its key.

    `own_code` has the flags by which a check may load the user's code that the view needs.
    """

    title: str
    blocks: list[SavedBlock]
    facts: str
    sounds: dict[str, tuple[str, str]]
    own_code: NotRequired[list[str]]


def saved_view(view: View[Any]) -> SavedView:
    blocks = [block for block in _saved_blocks(view.blocks(), view.origin) if any(block.values())]
    html = "".join(
        f"{block.get('html')}{block.get('more')}{block.get('atlas')}" for block in blocks
    )
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    facts = view.facts() | {
        "Versions": f"miml {__version__}, Python {python_version()}, {libraries}"
    }
    credits = {
        f"#{bag}: {credit}": None
        for data in view.sets
        for bag, credit in data.bag_credits.items()
        if id_tag(bag) in html
    }
    if credits:
        facts["Credits"] = "; ".join(credits)
    code = own_code_named(view.request.texts())
    algorithms = [*code.algorithms, *(f"miml-knn+{learner}" for learner in code.learners)]
    return {
        "title": view.title,
        "blocks": blocks,
        "facts": "".join(map(_fact, facts, facts.values())),
        "sounds": {
            key: (attachment.mime, b64encode(cast(bytes, attachment.make())).decode())
            for key in dict.fromkeys(attachments.ADDRESS.findall(html))
            if (attachment := attachments.find(key))
        },
        "own_code": [f"--algorithms={name}" for name in algorithms]
        + [f"--distance={name}" for name in code.distances]
        + [f"--generator={name}" for name in code.generators],
    }


def _fact(title: str, text: str) -> str:
    place = title if title.endswith("digest") else ""
    return f"<dt>{escape(title)}</dt><dd>{_placed(escape(text), place)}</dd>"


def _saved_blocks(blocks: Iterable[Block], origin: str) -> Iterator[SavedBlock]:
    for block in blocks:
        caption = paragraph(Text(getattr(block, "caption", "")))
        match block:
            case Heading(title):
                yield {"html": f"<h3>{escape(title)}</h3>{caption}"}
            case Text():
                yield {"html": paragraph(block)}
            case Table(is_folded=True):
                yield {
                    "html": "",
                    "invitation": f"{block.title}, as a table",
                    "more": _table(block, origin) + caption,
                }
            case Table():
                yield {"html": _table(block, origin) + caption}
            case Chart(_, alt):
                wide, narrow = (copy_context().run(_laid_out, block, way) for way in (False, True))
                yield {"wide": wide, "narrow": narrow, "alt": alt}
                yield {"html": caption}
            case Map(drawing):
                yield {"html": "", "atlas": drawing}
                yield {"html": caption}
            case Cards(more=None):
                yield {"html": _placed(block.make(), block.place) + caption}
            case Cards() if block.more:
                more = "".join(part["html"] for part in _saved_blocks(block.more(), origin))
                yield {
                    "html": _placed(block.make(), block.place),
                    "more": more,
                    "invitation": block.invitation,
                }


def paragraph(text: Text) -> str:
    if not text.text:
        return ""
    look = {"caption": "caption-line", "finding": "finding"}.get(text.tone, "remark")
    lead = text.lead and f"<b>{escape(text.lead)}</b> "
    return _placed(f'<p class="{look}">{lead}{escape(text.text)}</p>', text.place)


def _placed(html: str, place: str) -> str:
    return f'<div data-place="{escape(place)}">{html}</div>' if place else html


def _laid_out(chart: Chart, is_narrow: bool) -> dict[str, Any]:
    NARROW.set(is_narrow)
    figure: dict[str, Any] = json.loads(chart.make().to_json())
    figure["layout"].pop("template", None)  # Streamlit's, which only its own page understands.
    return figure


def _table(table: Table, origin: str) -> str:
    names, keys, body = list(map(str, table.frame.columns)), table.keys, ""
    for row in table.frame.astype(object).fillna("").astype(str).itertuples(index=False):
        cells = list(zip(names, row, strict=True))
        where = ", ".join(map(" = ".join, cells[:keys])) if keys > 1 else row[0]
        body += "<tr>" + "".join(f"<th>{escape(cell)}</th>" for cell in row[:keys])
        for name, cell in cells[keys:]:
            place = f"{table.title}, {where}, {name}" if table.is_checked else ""
            body += f'<td data-place="{escape(place)}">{escape(cell)}</td>'
        body += "</tr>"
    head = "".join(
        f'<th title="{escape(meaning(name) or "")}">{escape(name)}</th>' for name in names
    )
    files = {("CSV", "csv"): spreadsheet_csv(table.frame).encode("utf-8-sig")}
    if len(table.frame) <= _LONGEST_FOR_LATEX:
        files["LaTeX", "tex"] = latex_table(table, origin).encode()
    links = "".join(
        f'<a download="{escape(table.title)}.{suffix}" '
        f'href="data:application/octet-stream;base64,{b64encode(content).decode()}">{form}</a>'
        for (form, suffix), content in files.items()
    )
    return (
        f'<div class="scrolls"><table class="figures" aria-label="{escape(table.title)}"><thead>'
        f"<tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"
        f'<p class="downloads">{links}</p>'
    )
