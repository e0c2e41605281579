"""Saved views as one HTML file, with their scripts, pictures and sounds inside."""

import json
import re
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from html import escape

from plotly.offline import get_plotlyjs

from miml_core._runtime.progress import steps
from miml_core.evaluation import Experiment
from miml_core.views import lesson
from miml_core.views.assets import STYLES, source
from miml_core.views.blocks import Text
from miml_core.views.writers.html import SavedBlock, SavedView, paragraph
from miml_core.views.writers.shells import shell_lines
from miml_core.visitors import Pin, VisitorStore

_PICTURE = re.compile(r'(<(?:img|image) [^<>]*?)(src|href)="(data:image/[^"]+)"')


@dataclass(frozen=True)
class Part:
    """`command` has the words after "miml"."""

    note: str
    command: Sequence[str]
    view: SavedView

    def html(self) -> str:
        shells = shell_lines(["miml", *self.command]).items()
        lines = "".join(f"{shell}<pre>{escape(line)}</pre>" for shell, line in shells)
        return (
            f'<section data-command="{escape(json.dumps(list(self.command)))}">'
            f"<h2>{escape(self.view['title'])}</h2>"
            + paragraph(Text(self.note, "info"))
            + "".join(map(_block, self.view["blocks"]))
            + f'<dl class="facts">{self.view["facts"]}<dt>Command</dt><dd>{lines}</dd></dl>'
            + "</section>"
        )


def _json(value: object, attributes: str) -> str:
    """Give a script element of JSON, which no text inside can end."""
    text = json.dumps(value).replace("<", "\\u003c")
    return f'<script type="application/json" {attributes}>{text}</script>'


def _block(block: SavedBlock) -> str:
    if "atlas" in block:
        return f'<div class="miml" data-atlas>{_json(block["atlas"], "")}</div>'
    if "wide" in block:
        layouts = _json({way: block.get(way) for way in ("wide", "narrow")}, "")
        return f'<figure class="chart" aria-label="{escape(block["alt"])}">{layouts}</figure>'
    if "more" not in block:
        return f'<div class="miml">{block["html"]}</div>'
    return (
        f'<details class="miml opens"><summary>{block["html"]}'
        f'<span class="invitation">{escape(block["invitation"])}</span></summary>'
        f"{block['more']}</details>"
    )


def _with_each_picture_once(html: str) -> str:
    """report.js copies a picture to the other places that show it."""
    numbers: dict[str, int] = {}

    def once(found: re.Match[str]) -> str:
        if found[3] in numbers:
            return f'{found[1]}data-same="{numbers[found[3]]}"'
        return f'{found[0]} data-picture="{numbers.setdefault(found[3], len(numbers))}"'

    return _PICTURE.sub(once, html)


def pinned_view(store: VisitorStore, pin: Pin) -> SavedView:
    gone = paragraph(Text("Its figures were deleted with its data set, or are damaged."))
    return store.kept(pin["file"]) or SavedView(
        title=pin["title"], blocks=[{"html": gone}], facts="", sounds={}
    )


def study_page(store: VisitorStore) -> str:
    study = store.study()
    parts = [Part(one["note"], one["command"], pinned_view(store, one)) for one in study["pins"]]
    return web_page(study["title"], parts)


def web_page(title: str, parts: Sequence[Part]) -> str:
    """Without a `title`, the one view's own is the heading."""
    views = [part.view for part in parts]
    has_charts = any("wide" in block for view in views for block in view["blocks"])
    scripts = [get_plotlyjs()] if has_charts else []
    scripts.append(source("player.js", "lights.js", "atlas.js", "report.js"))
    flags = dict.fromkeys(flag for view in views for flag in view.get("own_code", ()))
    check, *_ = shell_lines(["miml", "report", "THIS_FILE.html", "--check", *flags]).values()
    body = _with_each_picture_once("\n".join(part.html() for part in parts))
    main = (
        f'<main class="saved">{title and f"<h1>{escape(title)}</h1>"}\n{body}\n'
        "<footer>Made with MIML Explorer. To compute these figures again, run "
        f"<code>{escape(check)}</code>.</footer></main>\n"
    )
    return _file(title or views[0]["title"], main + _json(_sounds(views), 'id="sounds"'), scripts)


def lesson_page(experiment: Experiment, first_step: str, *, answers: bool, server: str = "") -> str:
    """Compute all of the lesson, with its real data from `experiment`. It may name a `server`."""
    parts = {step: lesson.part(step, experiment) for step in steps(lesson.PARTS, "The lesson")}
    parts["pictures"]["sounds"] = _sounds([parts["pictures"]])
    data = lesson.data(parts) | {"firstStep": first_step}
    title = "Learning from bags of instances"
    link = server and f' Your class has it at <a href="{escape(server)}">{escape(server)}</a>.'
    main = (
        f'<main class="saved"><h1>{title}</h1>{lesson.markup(answers=answers)}'
        f"<footer>Made with MIML Explorer.{link}</footer></main>\n"
    )
    script = source("player.js") + lesson.script("standalone.js")
    return _file(title, main + _json(data, 'id="lesson-data"'), [script])


def _sounds(views: Sequence[SavedView]) -> dict[str, str]:
    return {
        f"attachment/{key}": f"data:{mime};base64,{content}"
        for view in views
        for key, (mime, content) in view["sounds"].items()
    }


def _file(title: str, body: str, scripts: Sequence[str]) -> str:
    # The policy lets only these scripts run, and nothing be fetched.
    allowed = (f"'sha256-{b64encode(sha256(one.encode()).digest()).decode()}'" for one in scripts)
    policy = (
        "default-src 'none'; img-src data: blob:; connect-src data:; style-src 'unsafe-inline'; "
        f"script-src {' '.join(allowed)}"
    )
    elements = "".join(f"<script>{script}</script>" for script in scripts)
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        f"<title>{escape(title)}</title><style>{source(*STYLES, 'document.css')}</style></head>"
        f"<body>{body}{elements}</body></html>\n"
    )
