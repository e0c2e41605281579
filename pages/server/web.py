"""What the web server does besides serving pages: it tells browsers apart, and cleans up."""

import asyncio
import re
import secrets
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from time import monotonic

from starlette.formparsers import MultiPartParser
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from streamlit.runtime import get_instance

from pages.server import warmup
from pages.server.hosting import Server
from pages.server.jobs import give_back_memory

COOKIE = "miml_browser"
_COOKIE_SECONDS = 400 * 86_400  # the longest that browsers allow
_SECONDS_BETWEEN_CLEANUPS = 3600
_SECONDS_TO_RECONNECT = 60
_SECONDS_BETWEEN_RETRIES = 3


def new_secret() -> str:
    return secrets.token_hex(32)


def is_secret(text: object) -> bool:
    return isinstance(text, str) and re.fullmatch("[0-9a-f]{64}", text) is not None


async def _with_cookie(request: Request, respond: RequestResponseEndpoint) -> Response:
    """Let each HTML page set or renew the secret that a browser's sets and jobs belong to."""
    response, known = await respond(request), request.cookies.get(COOKIE, "")
    if "text/html" in request.headers.get("accept", ""):
        secret = known if is_secret(known) else new_secret()
        response.set_cookie(COOKIE, secret, _COOKIE_SECONDS, httponly=True, samesite="lax")
        response.headers["cache-control"] = "private, no-cache"
    return response


def _attachment(request: Request) -> Response:
    """Serve a sound, the atlas's pictures or a download, each made when it is fetched."""
    warmup.everything()
    from miml_core.views.cards.attachments import find

    if file := find(request.path_params["key"]):
        return Response(file.make(), 200, {"cache-control": "private, no-store"}, file.mime)
    return Response(status_code=404)


MIDDLEWARE = [Middleware(BaseHTTPMiddleware, _with_cookie)]
ROUTES = [Route("/{base:path}attachment/{key}", _attachment)]


def _tidy_storage(server: Server) -> None:
    warmup.everything()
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
