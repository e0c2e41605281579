"""A visitor's choices. They hold across pages, and the URL always spells them out.

A URL that names a data set is a whole state and replaces ours: a deep link, a lesson's link, the
back button. One that does not, as after a click in the navigation, only adds to it.
"""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import streamlit as st

T = TypeVar("T")
_CHOICES, _OUTDATED_URL = "_choices", "_outdated_url"
_KEPT_FOR_ANY_SET = (
    "algorithm",
    "algorithms",
    "seed",
    "step",
    "exercise",
    "scope",
    "sets",
    "question",
)


def _choices() -> dict[str, str]:
    return st.session_state.setdefault(_CHOICES, {})


def begin_run() -> None:
    in_url = st.query_params.to_dict()
    if in_url != st.session_state.get(_OUTDATED_URL):
        st.session_state[_CHOICES] = in_url if "dataset" in in_url else _choices() | in_url


def outrank_url() -> None:
    """Make the next run keep our choices, and not read them from the URL as it is now.

    A click brings the URL from before the click, and so may a timer.
    """
    st.session_state[_OUTDATED_URL] = st.query_params.to_dict()


def publish(dataset: str) -> None:
    """Write the choices to the URL, which from then on is to be believed again."""
    choices = {"dataset": dataset} | {k: v for k, v in _choices().items() if k != "dataset"}
    st.session_state[_CHOICES] = choices
    if st.query_params.to_dict() != choices:
        st.query_params.from_dict(choices)
    st.session_state.pop(_OUTDATED_URL, None)


def get(key: str, default: T, parse: Callable[[str], T]) -> T:
    """`default` also stands in for text that `parse` rejects: anyone can edit a URL."""
    try:
        return parse(_choices()[key])
    except (LookupError, ValueError):
        return default


def text(key: str, default: str = "") -> str:
    return get(key, default, str)


def put(changes: Mapping[str, Any]) -> None:
    """From a callback, or just before `st.rerun`. None forgets a choice."""
    merged = {**_choices(), **changes}
    st.session_state[_CHOICES] = {k: str(v) for k, v in merged.items() if v is not None}
    outrank_url()


def correct(changes: Mapping[str, Any]) -> None:
    """As `put`, for the middle of a run, after the URL has been published."""
    put(changes)
    publish(text("dataset"))


def switch_dataset(name: str) -> None:
    """A new set starts from its own presets."""
    put({key: None for key in _choices() if key not in _KEPT_FOR_ANY_SET} | {"dataset": name})


def with_changes(changes: Mapping[str, str]) -> dict[str, str]:
    """The whole state, for a link to a page that is to open with some of it changed."""
    return {**_choices(), **changes}
