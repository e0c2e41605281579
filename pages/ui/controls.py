"""Widgets that show a value from the address, and write a visitor's pick to it.

A Streamlit widget remembers a value of its own. It sends that again with every click, even when it
is out of sight, and its callback may then fire. So every widget goes through `showing`, which never
reads that value unless the visitor has just changed it.

In all of these, `resets` names the choices that a change makes stale, and `look` goes to Streamlit.
A widget's help is the glossary's sentence for its label, or for a `term` in its `look`.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.runtime.uploaded_file_manager import UploadedFile

from miml_core.datasets import Dataset
from miml_core.views.blocks import page_of
from miml_core.views.glossary import meaning
from miml_core.views.names import numbered_apart
from miml_core.views.options import switch
from pages.ui import address, session
from pages.ui.text import plain

T = TypeVar("T")
Number = TypeVar("Number", int, float)
OnFiles = Callable[[Sequence[UploadedFile]], None]
UNTITLED: dict[str, Any] = {"label_visibility": "collapsed"}


def _listed(value: object) -> object:
    return list(value) if isinstance(value, tuple) else value


@dataclass
class OnScreen:
    """The widget that now stands for a key: what it shows, and how many came before it."""

    value: object
    titles: object
    number: int


def showing(
    label: str,
    key: str,
    value: object,
    on_pick: Callable[[Any], None],
    titles: object = "",
    **look: Any,
) -> dict[str, Any]:
    """Give the arguments that keep a widget at `value`, which must also be its default.

    Whenever `value` has changed by other means than the widget, a new widget replaces it. A widget
    with options remembers the `titles` of those chosen, so the same goes for them.
    """
    widgets = session.current().widgets
    widget = widgets.setdefault(key, OnScreen(_listed(value), titles, 0))
    if widget.value != _listed(value) or widget.titles not in (titles, None):
        widget = widgets[key] = OnScreen(_listed(value), titles, widget.number + 1)
    widget.titles, widget_key = titles, f"{key}--{widget.number}" if widget.number else key

    def picked() -> None:
        sent = st.session_state.get(widget_key, widget.value)
        if widgets[key] is widget and _listed(sent) != widget.value:
            widget.value, widget.titles = _listed(sent), None
            address.handle(on_pick, sent)

    about = meaning(look.pop("term", label))
    return {"label": label, "key": widget_key, "on_change": picked, "help": about} | look


def bound(
    label: str, key: str, value: object, resets: Sequence[str] = (), **look: Any
) -> dict[str, Any]:
    """Give the arguments that make a widget show `value`, and store what the visitor picks."""
    return showing(label, key, value, partial(_store, key, resets), **look) | {"value": value}


def _store(key: str, resets: Sequence[str], picked: object) -> None:
    if isinstance(picked, list | tuple):
        picked = ",".join(map(str, picked))
    address.put({key: picked} | dict.fromkeys(resets))


def button(
    label: str, action: Callable[..., object], *arguments: object, icon: str = "", **look: Any
) -> None:
    """Draw a button that calls `action`. `icon` is the name of a Material symbol."""
    st.button(
        label,
        on_click=address.handle,
        args=(action, *arguments),
        icon=f":material/{icon}:" if icon else None,
        **look,
    )


def wish_button(label: str, key: str, icon: str, **look: Any) -> None:
    """Draw a button whose click is answered by `take_wish` in a later run, not by a callback.

    By then the page has taken in what was typed just before the click, and computed its results.
    """
    state = session.current()
    button(
        label,
        setattr,
        state,
        "wanted",
        key,
        key=f"wish-{key}",
        icon="hourglass" if state.wanted == key else icon,
        **look,
    )


def take_wish(key: str) -> bool:
    """Tell whether this button has been clicked and not yet answered, and count it as answered."""
    is_wanted = session.current().wanted == key
    if is_wanted:
        session.current().wanted = ""
    return is_wanted


def chosen(key: str, options: Collection[T], default: T | None = None) -> T:
    by_text = {str(option): option for option in options}
    return address.get(
        key, next(iter(options)) if default is None else default, by_text.__getitem__
    )


def drop_down(
    label: str,
    key: str,
    options: Mapping[T, str],
    value: T | None,
    on_pick: Callable[[Any], None],
    **look: Any,
) -> None:
    """Draw a drop-down. Its options are shown as plain text, so they may be users' own."""
    keys, titles = list(options), numbered_apart(options)
    index, title = (None, "") if value is None else (keys.index(value), titles[value])
    binding = showing(label, key, value, on_pick, title, **look)
    st.selectbox(
        options=keys,
        index=index,
        format_func=lambda option: titles.get(option, str(option)),
        **binding,
    )


def check_list(
    label: str,
    key: str,
    options: Mapping[T, str],
    value: Sequence[T],
    on_pick: Callable[[Any], None],
    **look: Any,
) -> None:
    """Draw a drop-down from which any number of options can be picked."""
    titles = numbered_apart(options)
    binding = showing(
        label, key, list(value), on_pick, [titles[option] for option in value], **look
    )
    st.multiselect(options=list(options), default=value, format_func=titles.__getitem__, **binding)


def select(
    label: str,
    key: str,
    options: Mapping[T, str],
    default: T | None = None,
    resets: Sequence[str] = (),
    **look: Any,
) -> T:
    """Draw a drop-down whose choice is stored under `key`."""
    value = chosen(key, options, default)
    drop_down(label, key, options, value, partial(_store, key, resets), **look)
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
    binding = showing(label, key, value, partial(_store, key, resets), options[value], **look)
    st.segmented_control(
        options=list(options),
        default=value,
        format_func=options.__getitem__,
        required=True,
        wrap=True,
        **binding,
    )
    return value


def tabs(key: str, options: Mapping[str, str], default: str | None = None) -> str:
    """Draw the choice among a page's views, of which only the open one is computed."""
    return segments("View", key, options, default, **UNTITLED)


def several(
    label: str, key: str, options: Mapping[str, str], default: Sequence[str], **look: Any
) -> list[str]:
    typed = filter(None, map(str.strip, address.text(key, ",".join(default)).split(",")))
    given = [option if option in options else option.lower() for option in typed]
    value = [option for option in dict.fromkeys(given) if option in options]
    if unknown := [option for option in given if option not in options]:
        st.warning(plain(f"Not among the choices: {', '.join(unknown)}."))
    check_list(label, key, options, value, partial(_store, key, ()), **look)
    return value


def number(key: str, default: Number, low: Number, high: Number) -> Number:
    """Give the stored number, held within its bounds. It is a float if `low` is."""
    return max(low, min(high, address.get(key, default, type(low))))


def whole_number(
    label: str, key: str, value: int, low: int, high: int, resets: Sequence[str] = (), **look: Any
) -> None:
    st.number_input(min_value=low, max_value=high, **bound(label, key, value, resets, **look))


def slider(
    label: str,
    key: str,
    default: Number,
    low: Number,
    high: Number,
    resets: Sequence[str] = (),
    **look: Any,
) -> Number:
    value = number(key, default, low, high)
    if low < high:
        st.slider(min_value=low, max_value=high, **bound(label, key, value, resets, **look))
    return value


def span(
    label: str, key: str, default: tuple[int, int], low: int, high: int, **look: Any
) -> tuple[int, int]:
    def parse(text: str) -> tuple[int, int]:
        first, last = sorted(map(int, text.split(",")))
        return first, last

    first, last = (max(low, min(high, end)) for end in address.get(key, default, parse))
    if low < high:
        st.slider(min_value=low, max_value=high, **bound(label, key, (first, last), **look))
    return first, last


def toggle(label: str, key: str, default: bool = False, **look: Any) -> bool:
    value = address.get(key, default, switch)
    st.toggle(**bound(label, key, value, **look))
    return value


def label_choice(
    title: str, key: str, data: Dataset, anything: str | None = None, **look: Any
) -> int | None:
    """Draw a searchable choice among the labels. The option titled `anything` gives None."""
    titles = dict(zip(data.label_names, data.shown_labels, strict=True))
    by_title = address.get(key, None, dict(zip(titles.values(), titles, strict=True)).__getitem__)
    name = select(title, key, ({"": anything} if anything else {}) | titles, by_title, **look)
    return data.label_names.index(name) if name in titles else None


def typed(label: str, key: str, shown: str, resets: Sequence[str] = (), **look: Any) -> None:
    st.text_input(**bound(label, key, shown, resets, **look))


def text_box(label: str, key: str, shown: str, on_text: Callable[[str], None], **look: Any) -> None:
    """Draw a box whose text goes to `on_text`, and not into the address."""
    st.text_input(value=shown, **showing(label, key, shown, on_text, **look))


def file_box(
    label: str, key: str, kinds: Sequence[str], on_files: OnFiles, several: bool = False
) -> bool:
    """Draw an uploader, and tell whether it holds any files."""
    changed = partial(_tell_of_files, key, on_files)
    return bool(st.file_uploader(label, kinds, several, key, meaning(label), changed))


def recorder(label: str, key: str, on_files: OnFiles) -> None:
    changed = partial(_tell_of_files, key, on_files)
    st.audio_input(label, sample_rate=44_100, key=key, on_change=changed, help=meaning(label))


def _tell_of_files(key: str, on_files: OnFiles) -> None:
    sent, heard = st.session_state.get(key) or [], session.current().uploaded
    files = sent if isinstance(sent, list) else [sent]
    ids = [file.file_id for file in files]
    if key in st.session_state and heard.get(key) != ids:
        heard[key] = ids
        address.handle(on_files, files)


def row_under(key: str) -> DeltaGenerator:
    """Open a row for a `pager`, whose clicks scroll back to the element with this key."""
    return st.container(horizontal=True, vertical_alignment="center", key=f"under-{key}")


def pager(key: str, count: int, size: int) -> slice:
    """Draw Previous and Next for `count` items, and give the slice in view."""
    visible = page_of(max(0, address.get(key, 0, int)), count, size)
    page = visible.start // size
    for label, icon, target in (("Previous", "left", page - 1), ("Next", "right", page + 1)):
        is_there = 0 <= target * size < count
        button(
            label,
            address.put,
            {key: target},
            key=f"{key}-{icon}",
            icon=f"chevron_{icon}",
            disabled=not is_there,
        )
    return visible
