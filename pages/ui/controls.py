"""Widgets that show a value from the address, and write a visitor's pick to it.

A Streamlit widget remembers a value of its own. It sends that again with every click, even when it
is out of sight, and its callback may then fire. So every widget goes through `showing`, which never
reads that value unless the visitor has just changed it. `resets` names the choices that a change
makes stale.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import streamlit as st

from miml_core.datasets import Dataset
from miml_core.reporting import meaning
from pages.ui import state
from pages.ui.text import numbered_apart, plain

T = TypeVar("T")


def _listed(value: Any) -> Any:
    return list(value) if isinstance(value, tuple) else value


@dataclass
class _OnScreen:
    """The widget that now stands for a key: what it shows, and how many came before it."""

    value: Any
    titles: Any
    number: int


def showing(
    key: str, value: Any, on_pick: Callable[[Any], None], titles: Any = ""
) -> dict[str, Any]:
    """Give the arguments that keep a widget at `value`, which must also be its default.

    Whenever `value` has changed by other means than the widget, a new widget replaces it. A widget
    with options remembers the `titles` of those chosen, so the same goes for them.
    """
    on_screen: dict[str, _OnScreen] = st.session_state.setdefault("_on_screen", {})
    widget = on_screen.setdefault(key, _OnScreen(_listed(value), titles, 0))
    if widget.value != _listed(value) or widget.titles not in (titles, None):
        widget = on_screen[key] = _OnScreen(_listed(value), titles, widget.number + 1)
    widget.titles, widget_key = titles, f"{key}--{widget.number}" if widget.number else key

    def picked() -> None:
        sent = st.session_state.get(widget_key, widget.value)
        if on_screen[key] is widget and _listed(sent) != widget.value:
            widget.value, widget.titles = _listed(sent), None
            on_pick(sent)

    return {"key": widget_key, "on_change": picked}


def bound(key: str, value: Any, resets: Sequence[str] = ()) -> dict[str, Any]:
    """Give the arguments that make a widget show `value`, and store what the visitor picks."""
    return showing(key, value, partial(_store, key, resets)) | {"value": value}


def _store(key: str, resets: Sequence[str], picked: Any) -> None:
    if isinstance(picked, list | tuple):
        picked = ",".join(map(str, picked))
    state.put({key: picked} | dict.fromkeys(resets))


def explained(term: str, look: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """A widget's `look`, with the glossary's sentence as its help unless it brings its own."""
    return {"help": meaning(term), **(look or {})}


def chosen(key: str, options: Collection[T], default: T | None = None) -> T:
    by_text = {str(option): option for option in options}
    return state.get(key, next(iter(options)) if default is None else default, by_text.__getitem__)


def drop_down(
    label: str,
    key: str,
    options: Mapping[T, str],
    value: T | None,
    on_pick: Callable[[Any], None],
    **look: Any,
) -> None:
    """Its options are shown as plain text, so they may be users' own."""
    keys, titles = list(options), numbered_apart(options)
    index, title = (None, "") if value is None else (keys.index(value), titles[value])
    st.selectbox(
        label,
        keys,
        index,
        lambda one: titles.get(one, str(one)),
        **showing(key, value, on_pick, title),
        **look,
    )


def check_list(
    label: str,
    key: str,
    options: Mapping[T, str],
    value: Sequence[T],
    on_pick: Callable[[Any], None],
    **look: Any,
) -> None:
    """As `drop_down`, for any number of options at once."""
    titles = numbered_apart(options)
    binding = showing(key, list(value), on_pick, [titles[one] for one in value])
    st.multiselect(label, list(options), value, titles.__getitem__, **binding, **look)


def select(
    label: str,
    key: str,
    options: Mapping[T, str],
    default: T | None = None,
    resets: Sequence[str] = (),
    **look: Any,
) -> T:
    """A drop-down whose choice is stored under `key`."""
    value = chosen(key, options, default)
    drop_down(label, key, options, value, partial(_store, key, resets), **explained(label, look))
    return value


def segments(
    label: str,
    key: str,
    options: Mapping[T, str],
    default: T | None = None,
    resets: Sequence[str] = (),
    **look: Any,
) -> T:
    value = chosen(key, options, default)
    binding = showing(key, value, partial(_store, key, resets), options[value])
    binding |= explained(label, {"wrap": True, "default": value} | look)
    st.segmented_control(
        label, list(options), format_func=options.__getitem__, required=True, **binding
    )
    return value


def tabs(key: str, options: Mapping[str, str], default: str | None = None) -> str:
    """Views of a page, of which only the open one is computed."""
    return segments("View", key, options, default, label_visibility="collapsed")


def several(
    label: str, key: str, options: Mapping[str, str], default: Sequence[str], **look: Any
) -> list[str]:
    typed = [one.strip() for one in state.text(key, ",".join(default)).split(",") if one.strip()]
    given = [one if one in options else one.lower() for one in typed]
    value = [option for option in dict.fromkeys(given) if option in options]
    if unknown := [option for option in given if option not in options]:
        st.warning(plain(f"Not among the choices: {', '.join(unknown)}."))
    check_list(label, key, options, value, partial(_store, key, ()), **explained(label, look))
    return value


def number(key: str, default: Any, low: Any, high: Any) -> Any:
    """The stored number, held within its bounds. It is a float if `low` is."""
    return max(low, min(high, state.get(key, default, type(low))))


def slider(
    label: str, key: str, default: Any, low: Any, high: Any, resets: Sequence[str] = (), **look: Any
) -> Any:
    value = number(key, default, low, high)
    if low < high:
        st.slider(label, low, high, **bound(key, value, resets), **explained(label, look))
    return value


def span(
    label: str, key: str, default: tuple[int, int], low: int, high: int, **look: Any
) -> tuple[int, int]:
    def parse(text: str) -> tuple[int, int]:
        first, last = sorted(map(int, text.split(",")))
        return first, last

    first, last = (max(low, min(high, end)) for end in state.get(key, default, parse))
    if low < high:
        st.slider(label, low, high, **bound(key, (first, last)), **explained(label, look))
    return first, last


def flag(key: str, default: bool = False) -> bool:
    return state.text(key, str(default)).lower() in ("true", "1")


def toggle(label: str, key: str, default: bool = False, **look: Any) -> bool:
    st.toggle(label, **bound(key, flag(key, default)), **explained(label, look))
    return flag(key, default)


def label_choice(
    title: str, key: str, data: Dataset, anything: str | None = None, **look: Any
) -> int | None:
    """A searchable choice among the labels. The option titled `anything` gives None."""
    titles = dict(zip(data.label_names, data.shown_labels, strict=True))
    label = chosen_label(key, data)
    default = None if label is None else data.label_names[label]
    name = select(title, key, ({"": anything} if anything else {}) | titles, default, **look)
    return data.label_names.index(name) if name in titles else None


def chosen_label(key: str, data: Dataset) -> int | None:
    """By its name, or by the title that pages show for it."""
    by_title = state.get(key, None, data.shown_labels.index)
    return state.get(key, by_title, data.label_names.index)


def typed(label: str, key: str, shown: str, resets: Sequence[str] = (), **look: Any) -> None:
    st.text_input(label, **bound(key, shown, resets), **explained(label, look))


def file_box(
    label: str,
    key: str,
    kinds: Sequence[str],
    on_files: Callable[[Any], None],
    several: bool = False,
) -> bool:
    """An uploader that calls `on_files` when the visitor changes its files. Tells if it has any."""
    changed = partial(_tell_of_files, key, on_files)
    return bool(st.file_uploader(label, kinds, several, key, on_change=changed, **explained(label)))


def recorder(label: str, key: str, on_files: Callable[[Any], None]) -> None:
    changed = partial(_tell_of_files, key, on_files)
    st.audio_input(label, sample_rate=44_100, key=key, on_change=changed, **explained(label))


def _tell_of_files(key: str, on_files: Callable[[Any], None]) -> None:
    heard: dict[str, list[str]] = st.session_state.setdefault("_files_heard", {})
    sent = st.session_state.get(key) or []
    files = sent if isinstance(sent, list) else [sent]
    if key in st.session_state and heard.get(key) != (ids := [one.file_id for one in files]):
        heard[key] = ids
        on_files(files)


def row_under(key: str) -> Any:
    """A row for a `pager`, whose clicks scroll back to the start of the element with this key."""
    return st.container(horizontal=True, vertical_alignment="center", key=f"under-{key}")


def pager(key: str, count: int, size: int) -> slice:
    """Previous and next buttons over `count` items; returns the slice in view."""
    last = max(0, (count - 1) // size)
    page = number(key, 0, 0, last)
    for label, icon, target in (("Previous", "left", page - 1), ("Next", "right", page + 1)):
        st.button(
            label,
            key=f"{key}-{icon}",
            icon=f":material/chevron_{icon}:",
            disabled=not 0 <= target <= last,
            on_click=state.put,
            args=({key: target},),
        )
    return slice(page * size, min(count, (page + 1) * size))
