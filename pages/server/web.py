"""What the web server does besides serving pages: it tells browsers apart, and cleans up."""

import asyncio
import re
import secrets
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import cache, partial
from pathlib import Path
from time import monotonic

import streamlit
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.formparsers import MultiPartParser
from starlette.middleware import Middleware
from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.runtime import get_instance

from pages.server import warmup
from pages.server.hosting import Server
from pages.server.jobs import give_back_memory
from pages.ui.navigation import ICONS

COOKIE = "miml_browser"
_COOKIE_SECONDS = 400 * 86_400  # the longest that browsers allow
_SECONDS_BETWEEN_CLEANUPS = 3600
_SECONDS_TO_RECONNECT = 60
_SECONDS_BETWEEN_RETRIES = 3


def new_secret() -> str:
    return secrets.token_hex(32)


def is_secret(text: object) -> bool:
    return isinstance(text, str) and re.fullmatch("[0-9a-f]{64}", text) is not None


@cache
def late_scripts() -> list[str]:
    """List the addresses of large scripts that Streamlit would fetch only when they are needed."""
    static = Path(streamlit.__file__).with_name("static")
    names = "PlotlyChart", "DataFrame", "StreamlitSyntaxHighlighter"
    files = (file for name in names for file in static.glob(f"static/js/{name}.*.js"))
    return [file.relative_to(static).as_posix() for file in files]


def _with_cookie(app: ASGIApp) -> ASGIApp:
    """Let each HTML page set or renew the secret that a browser's sets and jobs belong to."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        request = HTTPConnection(scope) if scope["type"] == "http" else None
        if request is None or "text/html" not in request.headers.get("accept", ""):
            return await app(scope, receive, send)
        # The home page needs neither scikit-learn nor charts, which would only hold it up.
        is_deep_link = scope["path"].rpartition("/")[2] in ICONS
        if is_deep_link:
            warmup.start(partial(warmup.open_set, dict(request.query_params)))
        known = request.cookies.get(COOKIE)
        cookie = (
            f"{COOKIE}={known if is_secret(known) else new_secret()}; Max-Age={_COOKIE_SECONDS}; "
            "Path=/; HttpOnly; SameSite=Lax"
        )

        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.append("set-cookie", cookie)
                headers["cache-control"] = "private, no-cache"
                # So the browser fetches and compiles the chart library beside Streamlit itself.
                for script in late_scripts()[:1] if is_deep_link else ():
                    headers.append("link", f"<{script}>; rel=modulepreload")
            await send(message)

        await app(scope, receive, send_with_cookie)

    return serve


def _with_attachments(app: ASGIApp) -> ASGIApp:
    """Serve sounds, the atlas's pictures and downloads, each made when it is fetched."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or "/attachment/" not in scope["path"]:
            return await app(scope, receive, send)
        await run_in_threadpool(warmup.first_screen)
        from miml_core.views.cards.attachments import find

        response = Response(status_code=404)
        if attachment := find(scope["path"].rpartition("/")[2]):
            content = await run_in_threadpool(attachment.make)
            response = Response(
                content, 200, {"cache-control": "private, no-store"}, attachment.mime
            )
        await response(scope, receive, send)

    return serve


MIDDLEWARE = [Middleware(_with_attachments), Middleware(_with_cookie)]


def _tidy_storage(server: Server) -> None:
    warmup.first_screen()
    from miml_core.visitors import delete_expired

    server.storage.move_from_cache()
    delete_expired(server.storage)


async def _repeat(chore: Callable[[], object], seconds: float) -> None:
    while True:
        await asyncio.to_thread(chore)
        await asyncio.sleep(seconds)


async def _end_abandoned_sessions(server: Server) -> None:
    """End the sessions that nobody came back to. Streamlit would keep their uploads for good."""
    while True:
        await asyncio.sleep(_SECONDS_TO_RECONNECT / 12)
        since, runtime = monotonic() - _SECONDS_TO_RECONNECT, get_instance()
        abandoned = {key: tab for key, (tab, when) in server.closed.copy().items() if when < since}
        for session, tab in abandoned.items():
            server.closed.pop(session, None)
            if not runtime.is_active_session(session):
                tab.uploads.clear()
                runtime.close_session(session)
        if abandoned:
            await asyncio.sleep(1)  # a session ends in the next turns of the event loop
            await asyncio.to_thread(give_back_memory)


@asynccontextmanager
async def lifespan(server: Server, _: object) -> AsyncIterator[None]:
    # Streamlit holds an upload in memory anyway; on the way there it must not touch the disk.
    MultiPartParser.spool_max_size = sys.maxsize
    chores = [
        asyncio.create_task(_repeat(partial(_tidy_storage, server), _SECONDS_BETWEEN_CLEANUPS)),
        # What a full disk refused is so saved when room returns, even if its owner has left.
        asyncio.create_task(_repeat(server.storage.flush, _SECONDS_BETWEEN_RETRIES)),
        asyncio.create_task(_end_abandoned_sessions(server)),
    ]
    yield
    for chore in chores:
        chore.cancel()
    server.storage.flush()
    server.board.close()  # or the process would wait for its jobs to finish
