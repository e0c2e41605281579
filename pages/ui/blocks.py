"""Draws a view's blocks in Streamlit."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import Any, cast

import streamlit as st

from miml_core.views.blocks import Block, Cards, Chart, Heading, Map, Table, Text
from miml_core.views.glossary import meaning
from pages.ui import address, controls, display, markup
from pages.ui.text import plain, with_controls


def draw(blocks: Iterable[Block], on_click: Callable[[Any], None] | None = None) -> None:
    """Draw blocks, with charts that follow each other abreast. `on_click` is the charts'."""
    for _, run in groupby(
        blocks, lambda block: block.key if isinstance(block, Cards) else type(block)
    ):
        alike = list(run)
        if isinstance(alike[0], Cards):
            _cards(cast(list[Cards], alike))
        elif isinstance(alike[0], Chart):
            for column, chart in zip(st.columns(len(alike)), cast(list[Chart], alike), strict=True):
                with column:
                    display.chart(chart.make(), chart.key, chart.alt, on_click)
                    display.caption(chart.caption)
        else:
            for block in alike:
                _draw(block)


def _cards(alike: Sequence[Cards]) -> None:
    if html := "".join(cards.make() for cards in alike):
        markup.show(html, alike[0].key)
    display.caption(alike[-1].caption)


def _draw(block: Block) -> None:
    match block:
        case Heading(title, caption):
            display.section(plain(title), plain(caption))
        case Text(text, tone, place, lead, action) if text:
            words = f"**{plain(lead)}** {plain(text)}" if lead else with_controls(text)
            if action:
                with st.container(horizontal=True, vertical_alignment="center"):
                    st.markdown(words, width="content")
                    controls.button(
                        action[0],
                        address.put,
                        action[1],
                        key=place,
                        type="tertiary",
                        icon="play_arrow",
                    )
            elif tone == "caution":
                st.caption(f":orange[:material/warning:] {words}")
            elif tone == "finding":
                st.markdown(words, help=meaning(place))
            else:
                getattr(st, tone)(words)
        case Table(is_folded=False):
            display.table(block)
        case Map(drawing, caption):
            markup.show_atlas(drawing, "atlas")
            display.caption(caption)
