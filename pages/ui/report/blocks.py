"""What a saved view is made of. It is plain JSON, so that a pinned one can be stored.

Text inside an element with a `data-place` is what `miml report --check` compares.
"""

import json
from base64 import b64encode
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import copy_context
from html import escape
from importlib.metadata import version
from platform import python_version
from typing import Any, TypedDict

import pandas as pd
from plotly.graph_objects import Figure

from miml_core import __version__
from miml_core.datasets import Dataset
from miml_core.evaluation import Experiment, cautions
from miml_core.reporting import counted, describe_protocol, meaning
from pages.ui.figures import NARROW
from pages.ui.media.medium import id_tag
from pages.ui.server import attachments

_LIBRARIES = ("numpy", "scipy", "scikit-learn", "pandas")


class Block(TypedDict, total=False):
    """Either `html`, which may open to `more`; or a chart, laid out `wide` and `narrow`."""

    html: str
    more: str
    invitation: str
    wide: dict[str, Any]
    narrow: dict[str, Any]
    alt: str


class SavedView(TypedDict):
    """`facts` is HTML. `sounds` has each attachment's type and base64 content, by its key."""

    title: str
    blocks: list[Block]
    facts: str
    sounds: dict[str, tuple[str, str]]


def heading(title: str) -> Block:
    return {"html": f"<h3>{escape(title)}</h3>"}


def sentences(*parts: str, look: str = "caption-line", place: str = "") -> Block:
    text = escape(" ".join(filter(None, parts)))
    return {"html": placed(f'<p class="{look}">{text}</p>', place) * bool(text)}


def placed(html: str, place: str) -> str:
    return f'<div data-place="{escape(place)}">{html}</div>' if place else html


def table(frame: pd.DataFrame, title: str, keys: int = 1, *, is_checked: bool = True) -> Block:
    """The first `keys` columns name a row."""
    names = list(map(str, frame.columns))
    head = "".join(f'<th title="{escape(meaning(one) or "")}">{escape(one)}</th>' for one in names)
    rows = []
    for row in frame.astype(object).fillna("").itertuples(index=False):
        cells = list(map(str, row))
        own = [f"{n} = {cell}" for n, cell in zip(names, cells[:keys], strict=False)]
        where = f"{title}, {', '.join(own) if keys > 1 else cells[0]}"
        rows.append(
            "".join(f"<th>{escape(cell)}</th>" for cell in cells[:keys])
            + "".join(
                f'<td data-place="{escape(f"{where}, {name}") * is_checked}">{escape(cell)}</td>'
                for name, cell in zip(names[keys:], cells[keys:], strict=True)
            )
        )
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return {
        "html": f'<div class="scrolls"><table class="figures" aria-label="{escape(title)}">'
        f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"
    }


def folded(invitation: str, *blocks: Block) -> Block:
    return {"html": "", "invitation": invitation, "more": "".join(one["html"] for one in blocks)}


def chart(make: Callable[[], Figure], alt: str) -> Block:
    def laid_out(narrow: bool) -> dict[str, Any]:
        NARROW.set(narrow)
        figure: dict[str, Any] = json.loads(make().to_json())
        figure["layout"].pop("template", None)  # Streamlit's, which only its own page understands
        return figure

    wide, narrow = (copy_context().run(laid_out, one) for one in (False, True))
    return {"wide": wide, "narrow": narrow, "alt": alt}


def data_facts(data: Dataset, title: str = "Data") -> dict[str, str]:
    sizes = {"bag": len(data), "feature": data.n_features, "label": len(data.named_labels)}
    about = f"{data.name}: {', '.join(counted(size, thing) for thing, size in sizes.items())}."
    return {
        title: escape(f"{about} {data.credit}"),
        f"{title}, terms": escape(data.terms or "None are stated."),
        f"{title}, digest": placed(f"<code>{data.digest}</code>", f"{title}, digest"),
    }


def experiment_facts(
    experiment: Experiment, parameters: str, swept: Sequence[str] = (), title: str = ""
) -> dict[str, str]:
    protocol = describe_protocol(experiment, swept)
    settings = [f"{protocol[0].upper()}{protocol[1:]}.", parameters, *cautions(experiment)]
    return data_facts(experiment.data, title or "Data") | {
        f"{title}, settings" if title else "Settings": escape(" ".join(settings))
    }


def saved_view(
    title: str, blocks: Iterable[Block], facts: Mapping[str, str], sets: Sequence[Dataset] = ()
) -> SavedView:
    """`facts` are HTML, by their titles. Bags of `sets` that are shown get their credits."""
    blocks = [one for one in blocks if any(one.values())]
    html = "".join(one.get("html", "") + one.get("more", "") for one in blocks)
    credits = {
        f"#{bag}: {credit}": None
        for data in sets
        for bag, credit in data.bag_credits.items()
        if id_tag(bag) in html
    }
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    told = {**facts, "Versions": f"miml {__version__}, Python {python_version()}, {libraries}"}
    if credits:
        told["Credits"] = f"<small>{escape('; '.join(credits))}</small>"
    sounds = {
        key: (found.mime, b64encode(found.make()).decode())
        for key in dict.fromkeys(attachments.ADDRESS.findall(html))
        if (found := attachments.find(key))
    }
    listed = "".join(f"<dt>{escape(name)}</dt><dd>{text}</dd>" for name, text in told.items())
    return {"title": title, "blocks": blocks, "facts": listed, "sounds": sounds}
