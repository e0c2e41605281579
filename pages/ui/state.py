"""A visitor's choices. They hold across pages, and the URL always spells them out.

A URL that names a data set is a whole state and replaces ours: a deep link, a lesson's link, the
back button. One that does not, as after a click in the navigation, only adds to it.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

import streamlit as st

T = TypeVar("T")
_CHOICES, _JUST_CHANGED = "_choices", "_just_changed"
_KEPT_FOR_ANY_SET = ("algorithm", "algorithms", "seed", "step")


def _choices() -> dict[str, str]:
    return st.session_state.setdefault(_CHOICES, {})


def begin_run() -> None:
    # After a control's callback, the URL that came with the click is already out of date.
    if not st.session_state.pop(_JUST_CHANGED, False):
        in_url = st.query_params.to_dict()
        st.session_state[_CHOICES] = in_url if "dataset" in in_url else _choices() | in_url


def publish(dataset: str) -> None:
    choices = {"dataset": dataset} | {k: v for k, v in _choices().items() if k != "dataset"}
    st.session_state[_CHOICES] = choices
    st.session_state.pop(_JUST_CHANGED, None)  # the URL is up to date again
    if st.query_params.to_dict() != choices:
        st.query_params.from_dict(choices)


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
    st.session_state[_JUST_CHANGED] = True


def forget(keys: Iterable[str]) -> None:
    """In the middle of a run."""
    for key in keys:
        del _choices()[key], st.query_params[key]


def switch_dataset(name: str) -> None:
    """A new set starts from its own presets."""
    put({key: None for key in _choices() if key not in _KEPT_FOR_ANY_SET} | {"dataset": name})
