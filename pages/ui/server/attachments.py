"""Files that a page refers to, which are made and sent only when the browser asks for one."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from weakref import WeakValueDictionary

from starlette.concurrency import run_in_threadpool
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

ADDRESS = re.compile(r"attachment/([0-9a-f]{64})")


@dataclass(frozen=True, eq=False)
class Attachment:
    """It can be fetched for as long as someone keeps it. `key` must not be guessable."""

    key: str
    mime: str
    make: Callable[[], bytes]

    def __post_init__(self) -> None:
        _kept[self.key] = self

    @property
    def address(self) -> str:
        return f"attachment/{self.key}"


_kept: WeakValueDictionary[str, Attachment] = WeakValueDictionary()


def find(key: str) -> Attachment | None:
    return _kept.get(key)


def with_attachments(app: ASGIApp) -> ASGIApp:
    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not (asked := ADDRESS.search(scope["path"])):
            return await app(scope, receive, send)
        response = Response(status_code=404)
        if found := find(asked[1]):
            content = await run_in_threadpool(found.make)
            response = Response(content, 200, {"cache-control": "private, no-store"}, found.mime)
        await response(scope, receive, send)

    return serve
