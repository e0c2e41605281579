"""One running server: what `miml app` was told, and what its visitors share."""

from dataclasses import dataclass, field
from functools import cached_property
from time import monotonic
from typing import Any

from miml_core._runtime.limits import UPLOAD_QUOTA_MB
from miml_core.datasets import Dataset
from miml_core.visitors import Storage
from pages.server.jobs import JobBoard


@dataclass(frozen=True)
class Tab:
    """A browser's tab. `uploads` holds its files that are not yet stored as a set."""

    browser: str
    id: str
    uploads: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Server:
    """A server has the settings of `miml app`, and the jobs and the storage of all its visitors.

    `start` is the set to open first: a catalog name, or a Dataset that every visitor gets.
    `algorithms` join those that Compare opens on, and `distance` stands in for each set's own.
    `closed` has, by Streamlit's session, each tab that has lost its connection, and when.
    """

    start: "str | Dataset | None" = None
    algorithms: tuple[str, ...] = ()
    distance: str | None = None
    upload_quota_mb: float = UPLOAD_QUOTA_MB
    upload_days: int | None = None
    uploads_in_memory: bool = False
    shows_answers: bool = True
    board: JobBoard = field(default_factory=JobBoard)
    closed: dict[str, tuple[Tab, float]] = field(default_factory=dict)

    @cached_property
    def storage(self) -> Storage:
        return Storage(self.upload_quota_mb, self.upload_days, self.uploads_in_memory)

    def open_tab(self, session: str, tab: Tab) -> None:
        self.board.open_tab(tab.browser, tab.id)
        self.closed.pop(session, None)

    def close_tab(self, session: str, tab: Tab) -> None:
        self.board.close_tab(tab.browser, tab.id)
        self.closed[session] = tab, monotonic()
