"""Folds that a visitor has uploaded. The address names them by a digest of their file."""

from base64 import b64decode, b64encode
from typing import Any

import streamlit as st

from miml_core import Dataset, MIMLError
from miml_core.io import read_folds, uploaded
from miml_core.work import key_of
from pages.ui import controls, display, state
from pages.ui.server import visitor

_PREFIX = "file-"
_KINDS = ("csv", "tsv", "txt", "xlsx", "ods", "parquet")
_MOST_BYTES = 20_000_000
_NOT_HERE = "A file of folds opens only in the browser that brought it, until it is deleted."


def _file_in_address() -> str:
    name = state.text("folds")
    return name * (name.startswith(_PREFIX) and name.removeprefix(_PREFIX).isalnum())


def chosen(data: Dataset) -> Any:
    """The folds that the address names, if it names a file and that suits these bags."""
    if not (name := _file_in_address()):
        return None
    about = name, data.digest, data.name
    if st.session_state.get("_own_folds", [None])[0] != about:
        try:
            if (kept := visitor.store().kept(name)) is None:
                raise MIMLError(_NOT_HERE)
            folds = read_folds(uploaded(kept["name"], b64decode(kept["content"])), data)
        except MIMLError as error:
            display.notify(f"{error} These are the usual folds.")
            state.correct({"folds": None})
            return None
        st.session_state["_own_folds"] = about, folds
    return st.session_state["_own_folds"][1]


def file_box(data: Dataset) -> None:
    def keep(files: Any) -> None:
        for file in files:
            content = file.getvalue()
            try:
                if len(content) > _MOST_BYTES:
                    raise MIMLError(f"A file of folds may have {_MOST_BYTES / 1e6:.0f} MB at most.")
                read_folds(uploaded(file.name, content), data)
                name = _PREFIX + key_of(file.name, content)[:12]
                visitor.store().keep(
                    name, {"name": file.name, "content": b64encode(content).decode()}
                )
                state.put({"folds": name} | dict.fromkeys(("fold", "page", "split", "repeats")))
            except MIMLError as error:
                display.announce(str(error), is_fault=True)

    # A box can be emptied only by giving it a new key.
    key = "folds-file" + "+" * st.session_state.get("_folds_deleted", 0)
    controls.file_box("A file of folds", key, _KINDS, keep)
    if _file_in_address():
        st.button("Delete these folds", icon=":material/delete:", type="tertiary", on_click=_delete)


def _delete() -> None:
    if name := _file_in_address():
        visitor.store().forget(name)
    st.session_state.pop("_own_folds", None)
    st.session_state["_folds_deleted"] = st.session_state.get("_folds_deleted", 0) + 1
    state.put(dict.fromkeys(("folds", "fold", "page")))
