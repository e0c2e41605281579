"""The few ways in which pages show a heading, a chart, a table or a download."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st
from plotly.graph_objects import Figure

from miml_core.io import spreadsheet_csv
from miml_core.reporting import latex_table, meaning, shell_lines
from pages.ui.addresses import ICONS, script
from pages.ui.server.downloads import made_to_last
from pages.ui.text import plain, with_controls

_CHART_CONFIG = {"displaylogo": False, "modeBarButtons": [["toImage", "resetScale2d"]]}


class EndOfPage(Exception):
    """Ends a page early. Unlike `st.stop`, it lets the shell go on to show what is running."""


def error(fault: object) -> None:
    st.error(with_controls(str(fault)), icon=":material/error:")


def notify(message: str, kind: str = "warning") -> None:
    """Say this at the top of the page, until the visitor's next click."""
    st.session_state.setdefault("_new_notices", []).append((kind, message))


def announce(message: str, *, is_fault: bool = False) -> None:
    """From a callback: `notify`, and scroll up to there."""
    notify(message, "error" if is_fault else "success")
    st.session_state["_arrivals"] = arrivals() + 1


def arrivals() -> int:
    """Goes up whenever the page should scroll to its top."""
    return st.session_state.get("_arrivals", 0)


def keep_notices() -> None:
    """Before a run that the visitor did not cause."""
    st.session_state.setdefault("_new_notices", []).extend(st.session_state.get("_notices", ()))


def is_narrow() -> bool:
    """Whether the window is as narrow as a phone's."""
    return st.session_state.get("_is_narrow", False)


def set_narrow(narrow: bool) -> None:
    st.session_state["_is_narrow"] = bool(narrow)
    keep_notices()


def show_notices() -> None:
    st.session_state["_notices"] = list(dict.fromkeys(st.session_state.pop("_new_notices", ())))
    for kind, message in st.session_state["_notices"]:
        getattr(st, kind)(plain(message))


def heading(title: str, sentence: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False, key="heading"):
        st.title(title, anchor=False, width="content")
        st.markdown(sentence, width="stretch")


def section(title: str, caption: str = "") -> None:
    with st.container(gap="xxsmall"):
        st.subheader(title, anchor=False)
        if caption:
            st.caption(caption)


def chart(
    figure: Figure, key: str, alt: str, on_click: Callable[[Any], None] | None = None
) -> None:
    """`on_click` gets the custom data of the point that was clicked."""
    # A chart remembers its selection and ignores the same click again, so each click retires it.
    clicks = st.session_state.setdefault("_chart_clicks", Counter())
    widget_key = f"plot-{key}-{clicks[key]}"

    def clicked() -> None:
        if widget_key != f"plot-{key}-{clicks[key]}":
            return
        points = [p for p in st.session_state[widget_key].selection.points if "customdata" in p]
        if on_click and points:
            clicks[key] += 1
            on_click(points[-1]["customdata"])

    selection: dict[str, Any] = (
        {"on_select": clicked, "selection_mode": "points"} if on_click else {}
    )
    image = {"format": "svg", "filename": file_name(f"{key}.svg").removesuffix(".svg")}
    config = _CHART_CONFIG | {"toImageButtonOptions": image}
    figure.layout.meta = image  # for shell.js, which saves the chart on white
    # The frame outlasts its charts, which is what shell.js needs to change them without a blink.
    # If it had a fixed height, Streamlit would draw each chart twice, and hide it the first time.
    with st.container(key=f"chart-{key}"):
        st.plotly_chart(figure, key=widget_key, alt=alt, config=config, **selection)


def table(
    frame: pd.DataFrame,
    alt: str,
    *,
    terms: Sequence[str] = (),
    exports: bool = True,
    digits: str | None = None,
    **options: Any,
) -> None:
    """Cells are shown as plain text, so they may be users' own.

    Columns explain themselves from the glossary. Where users have named them, `terms` says what
    each is; the last stands for all further ones.
    """
    defaults: dict[str, Any] = {
        "hide_index": True,
        "height": "content" if len(frame) <= 24 else 420,
        "column_config": _columns(frame, terms, digits),
    }
    if _has_sentences(frame):
        defaults["row_height"] = 62  # from which height on Streamlit wraps a cell's text
    with st.container(gap=None):
        st.dataframe(frame, alt=alt, placeholder="", **(defaults | options))
        if exports:
            table_exports(frame, alt)


def _longest_texts(frame: pd.DataFrame) -> dict[Any, int]:
    texts = frame.head(100).select_dtypes(exclude=["number", "bool"])
    return {name: max(map(len, map(str, own)), default=0) for name, own in texts.items()}


def _has_sentences(frame: pd.DataFrame) -> bool:
    return len(frame) <= 8 and max(_longest_texts(frame).values(), default=0) > 55


def _columns(frame: pd.DataFrame, terms: Sequence[str], digits: str | None) -> dict[str, Any]:
    # Left to itself, a table sizes a column for its typical text and cuts off the longest.
    lengths, widest = _longest_texts(frame), 290 if _has_sentences(frame) else 480
    make = (
        partial(st.column_config.NumberColumn, format=digits) if digits else st.column_config.Column
    )
    columns = {}
    for place, name in enumerate(frame.columns):
        length, term = lengths.get(name, 0), terms[min(place, len(terms) - 1)] if terms else name
        width = min(widest, round(6.3 * length) + 24) if length > max(12, len(str(name))) else None
        columns[str(name)] = make(width=width, help=meaning(str(term)))
    return columns


def table_exports(frame: pd.DataFrame, title: str) -> None:
    caption = f"{title}. {st.session_state['_origin'][1]}."
    forms = {
        "CSV": ("csv", "text/csv", lambda: spreadsheet_csv(frame)),
        "LaTeX": ("tex", "text/plain", lambda: latex_table(frame, caption)),
    }
    with st.container(horizontal=True, horizontal_alignment="right", key=f"exports-{title}"):
        for label, (suffix, mime, make) in forms.items():
            name, look = file_name(f"{title[:50].lower()}.{suffix}"), f":small[{label}]"
            download(look, make, name, mime, key=f"{label}-{title}", type="tertiary")


def link(page: str, label: str, choices: dict[str, str] | None = None) -> None:
    """With `choices` that name a data set, the page opens in exactly that state."""
    st.page_link(script(page), label=f":primary[{label}]", icon=ICONS[page], query_params=choices)


def commands(words: Sequence[Sequence[str]]) -> None:
    for shell, lines in shell_lines(words).items():
        if shell:
            st.caption(shell)
        st.code(lines, "bash", wrap_lines=True)


def set_origin(name: str, description: str) -> None:
    """What the page's figures are of. Every download carries it in its name or its caption."""
    st.session_state["_origin"] = name, description


def add_to_origin(sentence: str) -> None:
    """Name more of what the page's figures come from, such as the parameters in force."""
    name, description = st.session_state["_origin"]
    set_origin(name, f"{description}. {sentence}".rstrip(". "))


def file_name(ending: str) -> str:
    stem, _, suffix = f"{st.session_state['_origin'][0][:100]} {ending}".rpartition(".")
    return re.sub(r"\W+", "-", stem.replace(",", "")).strip("-") + f".{suffix}"


def csv_button(label: str, make: Callable[[], pd.DataFrame], name: str) -> None:
    download(label, lambda: spreadsheet_csv(make()), name, "text/csv")


def download(
    label: str, make: Callable[[], str | bytes], name: str, mime: str, **look: Any
) -> None:
    """The file is made only when asked for."""
    look = {"icon": ":material/download:"} | look
    st.download_button(
        label, partial(made_to_last, make, name, mime), name, mime, on_click="ignore", **look
    )
