"""Keeping a file that a visitor has asked for until the browser has fetched it."""

import secrets
import threading
from collections.abc import Callable

from streamlit.runtime import get_instance

_SECONDS_KEPT = 60
_free_slots: list[str] = []


def made_to_last(make: Callable[[], str | bytes], name: str, mime: str) -> bytes:
    """Make a download's content, and keep Streamlit from deleting it too soon.

    Streamlit deletes such a file once any two scripts have ended, which a job's redrawing can bring
    about before the browser's request arrives. A file that also sits in a slot is left alone.
    """
    content = make()
    content = content.encode() if isinstance(content, str) else content
    files = get_instance().media_file_mgr
    try:
        slot = _free_slots.pop()
    except IndexError:
        slot = secrets.token_hex()
    files.add(content, mime, slot, name, is_for_static_download=True)

    def release() -> None:
        files.add(b"", mime, slot, is_for_static_download=True)
        _free_slots.append(slot)

    timer = threading.Timer(_SECONDS_KEPT, release)
    timer.daemon = True
    timer.start()
    return content
