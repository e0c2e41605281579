"""The few ways in which pages show a heading, a notice, a chart, a table or a download."""

import re
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st
from plotly.graph_objects import Figure

from miml_core.io import spreadsheet_csv
from miml_core.views.blocks import Table
from miml_core.views.cards.attachments import Attachment
from miml_core.views.glossary import meaning
from miml_core.views.writers.latex import latex_table
from miml_core.views.writers.shells import shell_lines
from pages.server.web import new_secret
from pages.ui import address, controls, markup, session
from pages.ui.navigation import ICONS, script
from pages.ui.text import plain, with_controls

_CHART_CONFIG = {"displaylogo": False, "modeBarButtons": [["toImage", "resetScale2d"]]}
Notice = tuple[str, str]
"""The name of the Streamlit function that shows a message, and the message."""


class EndOfPage(Exception):
    """Ends a page early. Unlike `st.stop`, it lets the shell go on to show what is running."""


def error(fault: object) -> None:
    st.error(with_controls(str(fault)), icon=":material/error:")


def waiting(what: str) -> None:
    st.info(plain(f"{what}. It goes on if you look at other pages."), icon=":material/hourglass:")


def caption(text: str) -> None:
    if text:
        st.caption(plain(text))


def caution(text: str) -> None:
    st.caption(f":orange[:material/warning:] {plain(text)}")


def notify(message: str, kind: str = "warning") -> None:
    """Say this at the top of the page, until the visitor's next click."""
    session.current().new_notices.append((kind, message))


def announce(message: str, *, is_fault: bool = False) -> None:
    """Say this at the top of the page, and scroll up to there."""
    notify(message, "error" if is_fault else "success")
    session.current().arrivals += 1


def set_narrow(is_narrow: bool) -> None:
    state = session.current()
    state.is_narrow = bool(is_narrow)
    state.new_notices += state.shown_notices


def show_notices() -> None:
    state = session.current()
    state.shown_notices, state.new_notices = list(dict.fromkeys(state.new_notices)), []
    for kind, message in state.shown_notices:
        getattr(st, kind)(plain(message))


def heading(title: str, sentence: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False, key="heading"):
        st.title(title, anchor=False, width="content")
        st.markdown(sentence, width="stretch")


def section(title: str, caption: str = "") -> None:
    # Without a caption it may stand in a row of controls, where a container would sit too low.
    with st.container(gap="xxsmall") if caption else nullcontext():
        st.subheader(title, anchor=False, width="content")
        if caption:
            st.caption(caption)


def chart(
    figure: Figure, key: str, alt: str, on_click: Callable[[Any], None] | None = None
) -> None:
    """Draw a chart. `on_click` gets the custom data of the point that was clicked."""
    # A chart remembers its selection and ignores the same click again, so each click retires it.
    clicks = session.current().counts
    widget_key = f"plot-{key}-{clicks[key]}"

    def clicked() -> None:
        if widget_key != f"plot-{key}-{clicks[key]}":
            return
        points = [
            point
            for point in st.session_state[widget_key].selection.points
            if "customdata" in point
        ]
        if on_click and points:
            clicks[key] += 1
            address.handle(on_click, points[-1]["customdata"])

    selection: dict[str, Any] = (
        {"on_select": clicked, "selection_mode": "points"} if on_click else {}
    )
    image = {"format": "svg", "filename": _file_name(f"{key}.svg").removesuffix(".svg")}
    config = _CHART_CONFIG | {"toImageButtonOptions": image}
    figure.layout.meta = image  # For shell.js, which saves the chart on white.
    # The frame outlasts its charts, which is what shell.js needs to change them without a blink.
    # If it had a fixed height, Streamlit would draw each chart twice, and hide it the first time.
    with st.container(key=f"chart-{key}"):
        st.plotly_chart(figure, key=widget_key, alt=alt, config=config, **selection)


def table(shown: Table, exports: bool = True, digits: str | None = None) -> None:
    """Draw a table whose columns explain themselves. Cells are plain text, so may be users' own."""
    frame, columns = shown.frame, {}
    texts = frame.head(100).select_dtypes(exclude=["number", "bool"])
    lengths = {name: max(map(len, map(str, cells)), default=0) for name, cells in texts.items()}
    has_sentences = len(frame) <= 8 and max(lengths.values(), default=0) > 55
    make = (
        partial(st.column_config.NumberColumn, format=digits) if digits else st.column_config.Column
    )
    for place, name in enumerate(frame.columns):
        # Left to itself, a table sizes a column for its typical text and cuts off the longest.
        length, width = lengths.get(name, 0), None
        if length > max(12, len(str(name))):
            width = min(290 if has_sentences else 480, round(6.3 * length) + 24)
        term = shown.terms[min(place, len(shown.terms) - 1)] if shown.terms else name
        columns[str(name)] = make(width=width, help=meaning(str(term)))
    with st.container(gap=None):
        st.dataframe(
            frame,
            alt=shown.title,
            placeholder="",
            hide_index=True,
            height="content" if len(frame) <= 24 else 420,
            column_config=columns,
            row_height=62 if has_sentences else None,  # From that height, Streamlit wraps text.
        )
        if exports:
            _table_exports(shown)
        caption(shown.caption)


def _table_exports(shown: Table) -> None:
    origin, stem = session.current().origin[1], shown.title[:50].lower()
    with st.container(horizontal=True, horizontal_alignment="right", key=f"exports-{shown.title}"):
        download(
            ":small[CSV]",
            lambda: spreadsheet_csv(shown.frame),
            f"{stem}.csv",
            type="tertiary",
        )
        download(
            ":small[LaTeX]",
            lambda: latex_table(shown, origin),
            f"{stem}.tex",
            type="tertiary",
        )


def link(page: str, label: str, choices: dict[str, str] | None = None) -> None:
    """Draw a link. With `choices` that name a data set, the page opens in exactly that state."""
    st.page_link(script(page), label=f":primary[{label}]", icon=ICONS[page], query_params=choices)


def command(words: Sequence[str]) -> None:
    for shell, line in shell_lines(words).items():
        caption(shell)
        st.code(line, "bash", wrap_lines=True)


def set_origin(name: str, description: str) -> None:
    """Say what the page's figures are of. Every download carries that in its name or caption."""
    session.current().origin = name, description


def _file_name(ending: str) -> str:
    stem, _, suffix = f"{session.current().origin[0][:100]} {ending}".rpartition(".")
    return re.sub(r"\W+", "-", stem.replace(",", "")).strip("-") + f".{suffix}"


def csv_button(
    label: str, make: Callable[[], pd.DataFrame], ending: str, is_ready: bool = True
) -> None:
    download(label, lambda: spreadsheet_csv(make()), ending, is_ready)


def download(
    label: str,
    make: Callable[[], str | bytes],
    ending: str,
    is_ready: bool = True,
    icon: str = "download",
    **look: Any,
) -> None:
    """Draw a button for a file, whose name has this `ending`. It is made when it is fetched."""
    if is_ready and controls.take_wish(ending):
        attachment = Attachment(new_secret(), "application/octet-stream", make)
        session.current().downloads.append((_file_name(ending), attachment))
    controls.wish_button(label, ending, icon, **look)


def send_downloads() -> None:
    files = [(file.address, name) for name, file in session.current().downloads]
    markup.run_script("downloads.js", {"files": files}, "downloads")
