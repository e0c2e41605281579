"""The few ways in which pages show a heading, a chart, a table or a download."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st
from plotly.graph_objects import Figure

from miml_core.io import spreadsheet_csv
from pages.ui.addresses import ICONS, script

_CHART_CONFIG = {"displaylogo": False, "modeBarButtons": [["toImage", "resetScale2d"]]}


def heading(title: str, sentence: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="medium", wrap=False):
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

    def clicked() -> None:
        points = [p for p in st.session_state[key].selection.points if "customdata" in p]
        if on_click and points:
            on_click(points[-1]["customdata"])

    if on_click:
        selection: dict[str, Any] = {"on_select": clicked, "selection_mode": "points"}
    else:
        selection = {}
    st.plotly_chart(figure, key=key, alt=alt, config=_CHART_CONFIG, **selection)


def table(frame: pd.DataFrame, alt: str, **options: Any) -> None:
    """Cells are shown as plain text, so they may be users' own."""
    defaults: dict[str, Any] = {
        "hide_index": True,
        "height": "content" if len(frame) <= 24 else 420,
    }
    st.dataframe(frame, alt=alt, placeholder="", **(defaults | options))


def link(page: str, label: str, choices: dict[str, str] | None = None) -> None:
    """With `choices` that name a data set, the page opens in exactly that state."""
    st.page_link(script(page), label=f":primary[{label}]", icon=ICONS[page], query_params=choices)


def csv_button(label: str, make: Callable[[], pd.DataFrame], file_name: str) -> None:
    download(label, lambda: spreadsheet_csv(make()), file_name, "text/csv")


def download(label: str, make: Callable[[], str | bytes], file_name: str, mime: str) -> None:
    """The file is made only when asked for."""
    st.download_button(label, make, file_name, mime, icon=":material/download:", on_click="ignore")
