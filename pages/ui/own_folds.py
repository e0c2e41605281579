"""Folds that a visitor has uploaded. The address names them by a digest of their file."""

from base64 import b64decode, b64encode
from collections.abc import Sequence

from streamlit.runtime.uploaded_file_manager import UploadedFile

from miml_core import Dataset, MIMLError
from miml_core._runtime.keys import key_of
from miml_core.datasets import ListedFolds
from miml_core.io import read_folds, uploaded
from pages.ui import address, controls, display, session

_PREFIX = "file-"
_KINDS = ("csv", "tsv", "txt", "xlsx", "ods", "parquet")
_MOST_BYTES = 20_000_000
_NOT_HERE = "A file of folds opens only in the browser that brought it, until it is deleted."


def _file_in_address() -> str:
    name = address.text("folds")
    return name if name.startswith(_PREFIX) and name.removeprefix(_PREFIX).isalnum() else ""


def chosen(data: Dataset) -> ListedFolds | None:
    """Give the folds that the address names, if it names a file and that suits these bags."""
    name = _file_in_address()
    if not name:
        return None
    try:
        kept = session.store().kept(name)
        if kept is None:
            raise MIMLError(_NOT_HERE)
        # Reading may take seconds.
        return session.current().selection.workspace.cached(
            key_of(name, data.digest, data.name, data.bag_ids),
            lambda: read_folds(uploaded(kept["name"], b64decode(kept["content"])), data),
        )
    except MIMLError as error:
        display.notify(f"{error} These are the usual folds.")
        address.correct({"folds": None})
        return None


def file_box(data: Dataset) -> None:
    def keep(files: Sequence[UploadedFile]) -> None:
        for file in files:
            content = file.getvalue()
            if len(content) > _MOST_BYTES:
                raise MIMLError(f"A file of folds may have {_MOST_BYTES / 1e6:.0f} MB at most.")
            read_folds(uploaded(file.name, content), data)
            name = _PREFIX + key_of(file.name, content)[:12]
            session.store().keep(name, {"name": file.name, "content": b64encode(content).decode()})
            address.put({"folds": name, "fold": None, "page": None})

    # A box can be emptied only by giving it a new key.
    key = f"folds-file-{session.current().counts[_PREFIX]}"
    controls.file_box("A file of folds", key, _KINDS, keep)
    if name := _file_in_address():
        controls.button("Delete these folds", _delete, name, icon="delete", type="tertiary")


def _delete(name: str) -> None:
    session.store().forget(name)
    session.current().counts[_PREFIX] += 1
    address.put(dict.fromkeys(("folds", "fold", "page")))
