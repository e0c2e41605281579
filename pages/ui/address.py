"""A visitor's choices. They hold across pages, and the URL always spells them out.

A URL that names a data set is a whole state and replaces ours: a deep link, a lesson's link, the
back button. One that does not, as after a click in the navigation, only adds to it.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NoReturn, TypeVar

import streamlit as st

from miml_core import MIMLError
from pages.ui.session import current

T = TypeVar("T")
_KEPT_FOR_ANY_SET = (
    *("algorithm", "algorithms", "seed", "step"),
    *("exercise", "scope", "sets", "question"),
)


def begin_run() -> None:
    session, in_url = current(), st.query_params.to_dict()
    if in_url != session.outdated_url:
        session.choices = in_url if "dataset" in in_url else session.choices | in_url
        session.wanted = ""


def handle(action: Callable[..., object], *arguments: object) -> None:
    """Do what a visitor's click asks for. Every widget's callback goes through here.

    A click brings the URL from before it, which the run that follows must therefore not read.
    """
    session = current()
    if session.outdated_url is None:  # The visitor has turned to something else.
        session.wanted = ""
    session.outdated_url = st.query_params.to_dict()
    try:
        action(*arguments)
    except MIMLError as error:  # As `display.announce` does, which imports this module.
        session.new_notices.append(("error", str(error)))
        session.arrivals += 1


def rerun() -> NoReturn:
    """Draw the page again without a click, keeping the choices and the notices."""
    session = current()
    session.outdated_url = st.query_params.to_dict()
    session.new_notices += session.shown_notices
    st.rerun()


def publish(dataset: str) -> None:
    """Write the choices to the URL, which from then on is to be believed again."""
    session = current()
    session.choices = {"dataset": dataset} | session.choices | {"dataset": dataset}
    if st.query_params.to_dict() != session.choices:
        st.query_params.from_dict(session.choices)
    session.outdated_url = None


def get(key: str, default: T, parse: Callable[[str], T]) -> T:
    """Read a choice. `default` also stands in for text that `parse` rejects."""
    try:
        return parse(current().choices[key])
    except (LookupError, ValueError):
        return default


def text(key: str, default: str = "") -> str:
    return get(key, default, str)


def put(changes: Mapping[str, object]) -> None:
    """Change choices from a callback, or just before `rerun`. None forgets a choice."""
    merged = {**current().choices, **changes}
    current().choices = {key: str(value) for key, value in merged.items() if value is not None}


def correct(changes: Mapping[str, object]) -> None:
    """Change choices in the middle of a run, after the URL has been published."""
    put(changes)
    publish(text("dataset"))


def drop_misspelled(keys: Sequence[str], reason: str = "") -> None:
    """Take out, with a notice, choices that would otherwise be ignored without a sign."""
    if keys:
        words = ", ".join(f"{key} {text(key)!r}" for key in keys)
        notice = f"Not understood, and left at the default: {words}. {reason}"
        current().new_notices.append(("warning", notice))
        correct(dict.fromkeys(keys))


def switch_dataset(name: str) -> None:
    """Open another set, which starts from its own presets."""
    stale = (key for key in current().choices if key not in _KEPT_FOR_ANY_SET)
    put(dict.fromkeys(stale) | {"dataset": name})


def with_changes(changes: Mapping[str, str]) -> dict[str, str]:
    """Give all choices, for a link to a page that is to open with some of them changed."""
    return {**current().choices, **changes}
