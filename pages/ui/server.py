"""What the web server does besides serving pages: it tells browsers apart, and cleans up."""

import asyncio
import logging
import re
import secrets
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from time import monotonic

from starlette.datastructures import MutableHeaders
from starlette.formparsers import MultiPartParser
from starlette.middleware import Middleware
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.runtime import get_instance
from streamlit.runtime.state import SessionState

from miml_core._runtime import give_back_memory
from pages.ui import warmup
from pages.ui.addresses import ICONS

COOKIE = "miml_browser"
_COOKIE_SECONDS = 400 * 86_400  # the longest that browsers allow
_SECONDS_BETWEEN_CLEANUPS = 3600
_SECONDS_TO_RECONNECT = 60
DISCONNECTED: dict[str, float] = {}
"""When each session lost its connection."""


def new_secret() -> str:
    return secrets.token_hex(32)


def is_secret(text: object) -> bool:
    return isinstance(text, str) and re.fullmatch("[0-9a-f]{64}", text) is not None


def _with_cookie(app: ASGIApp) -> ASGIApp:
    """Each HTML page sets or renews the secret that a browser's sets and jobs belong to."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or "text/html" not in HTTPConnection(scope).headers.get(
            "accept", ""
        ):
            return await app(scope, receive, send)
        if scope["path"].rpartition("/")[2] in ICONS:  # a deep link, past the home page
            warmup.start(warmup.everything)
        known = HTTPConnection(scope).cookies.get(COOKIE)
        cookie = (
            f"{COOKIE}={known if is_secret(known) else new_secret()}; Max-Age={_COOKIE_SECONDS}; "
            "Path=/; HttpOnly; SameSite=Lax"
        )

        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.append("set-cookie", cookie)
                headers["cache-control"] = "private, no-cache"
            await send(message)

        await app(scope, receive, send_with_cookie)

    return serve


MIDDLEWARE = [Middleware(_with_cookie)]


def _delete_expired_sets() -> None:
    warmup.first_screen()
    from miml_core.io import delete_expired

    delete_expired()


async def _clean_up_now_and_then() -> None:
    while True:
        await asyncio.to_thread(_delete_expired_sets)
        await asyncio.sleep(_SECONDS_BETWEEN_CLEANUPS)


def _end_session(session: str) -> None:
    runtime = get_instance()
    if (known := runtime._session_mgr.get_session_info(session)) and not known.is_active():
        runtime.close_session(session)
        # Streamlit's main loop goes on holding the last session that it has served.
        # Its `clear` would leave the buttons' arguments, among them an upload.
        SessionState.__init__(known.session.session_state)


async def _end_abandoned_sessions() -> None:
    """Streamlit itself only forgets them, and keeps their uploads for as long as it runs."""
    while True:
        await asyncio.sleep(_SECONDS_TO_RECONNECT / 12)
        since = monotonic() - _SECONDS_TO_RECONNECT
        abandoned = [session for session, when in list(DISCONNECTED.items()) if when < since]
        for session in abandoned:
            DISCONNECTED.pop(session, None)
            _end_session(session)
        if abandoned:
            await asyncio.sleep(1)  # a session ends in the next turns of the event loop
            await asyncio.to_thread(give_back_memory)


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    # Streamlit holds an upload in memory anyway; on the way there it must not touch the disk.
    MultiPartParser.spool_max_size = sys.maxsize
    # The timer of the progress bar often fires once more after the work has ended.
    session_log = logging.getLogger("streamlit.runtime.app_session")
    session_log.addFilter(lambda record: "The fragment with id" not in str(record.msg))
    chores = list(map(asyncio.create_task, (_clean_up_now_and_then(), _end_abandoned_sessions())))
    yield
    for chore in chores:
        chore.cancel()
    if visitor := sys.modules.get("pages.ui.visitor"):
        visitor.BOARD.abandon()  # or the process would wait for them to finish
